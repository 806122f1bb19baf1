"""PDB ids, in their classic form (1l2x) and their extended one (pdb_00001l2x)."""

import re

_PADDING = "pdb_0000"
#: At the start of a name, as in `7EQJ_A`, `pdb1ehz` or `pdb_00001l2x_A`.
_LEADING_ID = re.compile(r"(pdb_[a-z0-9]{8})(?![a-z0-9])|(?:pdb)?([1-9][a-z0-9]{3})(?![a-z0-9])")


def short_id(name: str) -> str:
    """In lower case, and classic if it has that form. Two ids of one entry give the same."""
    return name.strip().lower().removeprefix(_PADDING)


def extended_id(name: str) -> str:
    """Extended ids sort roughly by date of deposition."""
    short = short_id(name)
    return _PADDING + short if len(short) == 4 else short


def leading_id(name: str) -> str | None:
    """The short id that a file's or a target's name starts with, if any."""
    found = _LEADING_ID.match(name.lower())
    return short_id(found[1] or found[2]) if found else None
