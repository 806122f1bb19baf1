"""RDAT, the format of the RNA Mapping Database (Cordero et al. 2012)."""

import re

from drfold_lib.errors import InputError
from drfold_lib.targets.sequences import find_part, parse_chains, same_letters

_REAGENTS = {"DMS": "DMS", "SHAPE": "SHAPE|1M[67]|NMIA|NAI(-?N3)?|FAI|2A3|BzCN|5NIA"}
_VALUES = re.compile(r"(?:REACTIVITY|DATA|AREA_PEAK)(:\d+)?")


def is_rdat(lines: list[str]) -> bool:
    return any(re.match(r"\s*(RDAT_VERSION|SEQPOS\s+\w?-?\d)", line) for line in lines[:100])


def rdat_values(lines: list[str], sequence: str, kind: str) -> dict[int, str]:
    """By index in `sequence`, the one profile that probes it with a reagent of this `kind`.

    The construct may have flanks that the target lacks, or be a part of it.
    """
    fields: dict[str, list[str]] = {}
    for key, *words in filter(None, map(str.split, lines)):
        fields.setdefault(key, []).extend(words)
    profiles = [found for key in fields if (found := _VALUES.fullmatch(key))]
    chosen = [
        (profile[0], annotations)
        for profile in profiles
        if _probes(annotations := _annotations(fields, profile[1] or ":1"), kind)
    ]
    if len(chosen) != 1:
        raise InputError(
            f"{len(chosen)} of its {len(profiles)} profiles probe the unmutated RNA with {kind}; "
            "keep one REACTIVITY line, and name the file under shape or dms to suit it"
        )
    key, annotations = chosen[0]
    construct = "".join(parse_chains(annotations["sequence"]))
    longer = len(construct) > len(sequence)
    shift = -find_part(sequence, construct) if longer else find_part(construct, sequence)
    indices = _indices(fields, construct)
    if len(indices) != len(fields[key]):
        raise InputError(f"{key} has {len(fields[key])} values for {len(indices)} positions")
    pairs = zip((index + shift for index in indices), fields[key], strict=True)
    return {index: value for index, value in pairs if 0 <= index < len(sequence)}


def _annotations(fields: dict[str, list[str]], row: str) -> dict[str, str]:
    own = (fields.get(name + row, []) for name in ("ANNOTATION_DATA", "DATA_ANNOTATION"))
    words = [word.partition(":") for each in (fields.get("ANNOTATION", []), *own) for word in each]
    sequence = "".join(fields.get("SEQUENCE" + row, fields.get("SEQUENCE", [])))
    return {"sequence": sequence} | {name: value for name, _, value in words}


def _probes(annotations: dict[str, str], kind: str) -> bool:
    reagent = re.fullmatch(_REAGENTS[kind], annotations.get("modifier", kind), re.IGNORECASE)
    return reagent is not None and annotations.get("mutation", "WT").upper() == "WT"


def _indices(fields: dict[str, list[str]], construct: str) -> list[int]:
    """Where each value belongs in the construct, whose first nucleotide is number OFFSET + 1."""
    if not re.fullmatch(r"-?\d{1,9}", offset := " ".join(fields.get("OFFSET", ["0"]))):
        raise InputError(f"OFFSET is {offset!r}; give one whole number")
    indices: dict[int, None] = {}
    for word in fields.get("SEQPOS", []):
        place = re.fullmatch(r"([A-Z]?)(-?\d{1,9})", word.upper())
        index = int(place[2]) - int(offset) - 1 if place else -1
        letter = parse_chains(place[1] or "N")[0] if place else ""
        if index < 0 or index in indices or not same_letters(letter, construct[index : index + 1]):
            raise InputError(f"SEQPOS {word!r} does not fit SEQUENCE and OFFSET; mend one of them")
        indices[index] = None
    return list(indices or range(len(construct)))
