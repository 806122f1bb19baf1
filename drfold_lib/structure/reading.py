"""RNA out of PDB and mmCIF files, as archives and other programs write them."""

import contextlib
import datetime
import functools
import gzip
import io
import itertools
import math
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import gemmi
import numpy as np
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_MASK, ATOM_NAMES, encode

SUFFIXES = tuple(
    kind + zipped for kind in (".pdb", ".ent", ".cif", ".mmcif") for zipped in ("", ".gz")
)
#: Residue names of the archive, of AMBER (with its terminal forms) and of CHARMM.
_STANDARD = {
    name: letter
    for letter, long in zip("ACGUN", ("ADE", "CYT", "GUA", "URA", "N"), strict=True)
    for name in (long, *(f"{r}{letter}{end}" for r in ("", "R") for end in ("", "5", "3")))
} | {"URI": "U"}
_OLD_ATOM_NAMES = {"O1P": "OP1", "O2P": "OP2"}
#: Pseudouridine hangs from C5, so its ring lies on uridine's turned over about N3-C6.
_PSEUDOURIDINE = {"C5": "N1", "N1": "C5", "C4": "C2", "C2": "C4", "O4": "O2", "O2": "O4"}
#: Longest O3'-P distance in Å that makes a hetero residue part of the chain, not a ligand.
_MAX_LINK = 2.5

_GZIP_MAGIC = b"\x1f\x8b"
#: How gemmi says where an error is.
_CIF_PLACE = re.compile(r"^string:(\d+)\S*")
_FIRST_REVISION = re.compile(r"^REVDAT   1.{3}(.{9})", re.MULTILINE)

#: Each atom's row in `_Points`, by name.
_Atoms = dict[str, int]
_Points = Float[np.ndarray, "atom 3"]


@dataclass(frozen=True)
class Entry:
    """A structure file's RNA and the date on which it was first released, if it says."""

    structure: Structure
    release_date: datetime.date | None


def structure_files(folder: Path) -> list[Path]:
    """Every PDB or mmCIF file in or below `folder`, sorted."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give a folder of PDB or mmCIF files")
    return sorted(p for p in folder.rglob("*") if p.name.lower().endswith(SUFFIXES) and p.is_file())


def read_structure(path: Path) -> Structure:
    """The RNA of the file's first model. Modified residues become their parents."""
    return read_models(path, limit=1)[0]


def read_models(path: Path, limit: int | None = None) -> list[Structure]:
    """The RNA of each model in the file, such as an NMR ensemble."""
    parsed = _parse(path, _text(path), gemmi.cif.Document())
    return [_extract(path, parsed, index) for index in range(len(parsed))[:limit]]


def read_entry(path: Path) -> Entry:
    """The first model with its release date."""
    text, document = _text(path), gemmi.cif.Document()
    parsed = _parse(path, text, document)
    return Entry(_extract(path, parsed, 0), _release_date(text, document))


def _unreadable(path: Path, reason: object) -> InputError:
    return InputError(f"{path}: not a readable PDB or mmCIF file ({' '.join(str(reason).split())})")


def _text(path: Path) -> str:
    """Without a byte-order mark and with plain line ends, neither of which gemmi sees to."""
    try:
        data = path.read_bytes()
        data = gzip.decompress(data) if data.startswith(_GZIP_MAGIC) else data
    except (OSError, EOFError, zlib.error) as error:
        raise _unreadable(path, error) from error
    if not data:
        raise _unreadable(path, "it is empty")
    if b"\0" in data.rstrip(b"\0"):
        raise _unreadable(path, "it is binary or UTF-16; save it as plain UTF-8 text")
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read()


def _parse(path: Path, text: str, document: gemmi.cif.Document) -> gemmi.Structure:
    try:
        parsed = gemmi.read_structure_string(
            text, format=gemmi.CoorFormat.Detect, save_doc=document
        )
    except (RuntimeError, ValueError, IndexError) as error:
        raise _unreadable(path, _CIF_PLACE.sub(r"line \1:", str(error))) from error
    if len(parsed) == 0:
        raise InputError(f"{path}: holds no atoms; give a PDB or mmCIF file with coordinates")
    parsed.remove_alternative_conformations()
    return parsed


def _release_date(text: str, document: gemmi.cif.Document) -> datetime.date | None:
    """The earliest revision. A PDB file's HEADER gives the deposition, which is earlier."""
    if len(document):
        tags = ("_pdbx_audit_revision_history.revision_date", "_database_PDB_rev.date")
        stated = [value for tag in tags for value in document[0].find_values(tag)]
        layout = "%Y-%m-%d"
    else:
        stated, layout = _FIRST_REVISION.findall(text), "%d-%b-%y"
    dates = []
    for value in stated:
        with contextlib.suppress(ValueError):
            dates.append(datetime.datetime.strptime(value.strip("'\""), layout).date())
    return min(dates, default=None)


def _extract(path: Path, parsed: gemmi.Structure, model: int) -> Structure:
    parents = {modified.res_id.name: modified.parent_comp_id for modified in parsed.mod_residues}
    names, points = _atom_table(path, parsed[model])
    rows = zip(names, itertools.count())
    kept = [
        (chain.name, residue.seqid, letter, atoms)
        for chain in parsed[model]
        for residue, letter, atoms in _nucleotides(
            [(residue, dict(itertools.islice(rows, len(residue)))) for residue in chain],
            points,
            parents,
        )
    ]
    if not kept:
        raise InputError(f"{path}: holds no RNA residues; give a structure with an RNA chain")
    sequence = "".join(letter for _, _, letter, _ in kept)
    slots = [list(map(atoms.get, ATOM_NAMES, itertools.repeat(-1))) for _, _, _, atoms in kept]
    coordinates = np.r_[points, np.full((1, 3), np.nan)][slots]
    allowed = ATOM_MASK[encode(sequence)]
    allowed[np.array(list(sequence)) == "N"] = True
    coordinates[~allowed] = np.nan
    return Structure(
        sequence=sequence,
        coordinates=coordinates,
        chain_names=np.array([name for name, _, _, _ in kept]),
        numbers=np.array([seqid.num or 0 for _, seqid, _, _ in kept]),
        insertion_codes=np.array([seqid.icode for _, seqid, _, _ in kept]),
    )


def _atom_table(path: Path, model: gemmi.Model) -> tuple[list[str], _Points]:
    """Every atom's name and position, without a Python object for each."""
    alone = gemmi.Structure()
    alone.add_model(model)
    try:
        table = gemmi.FlatStructure(alone)
    except RuntimeError as error:
        raise InputError(f"{path}: has a name of over 7 characters ({error})") from error
    table.strings_as_numbers = False
    return list(map(_atom_name, np.asarray(table.atom_names).tolist())), table.pos.copy()


def _nucleotides(
    chain: list[tuple[gemmi.Residue, _Atoms]], points: _Points, parents: dict[str, str]
) -> list[tuple[gemmi.Residue, str, _Atoms]]:
    """The chain's nucleotides without its ligands; none if it has no ribonucleotide."""
    found = []
    for residue, atoms in chain:
        if gemmi.find_tabulated_residue(residue.name).is_amino_acid():
            continue
        if residue.name.upper() in _STANDARD or {"C4'", "C3'", "C1'"} <= atoms.keys():
            if _hangs_from_carbon(points, atoms):
                atoms = {_PSEUDOURIDINE.get(name, name): row for name, row in atoms.items()}
            found.append((residue, _letter(residue.name.upper(), atoms, parents), atoms))
    links = [_joined(points, a[2], b[2]) for a, b in zip(found, found[1:], strict=False)]
    polymer = [
        entry
        for entry, before, after in zip(found, [False, *links], [*links, False], strict=False)
        if before or after or (entry[0].name.upper() in _STANDARD and entry[0].het_flag != "H")
    ]
    is_rna = any(
        residue.name.upper() in _STANDARD or "O2'" in atoms for residue, _, atoms in polymer
    )
    return polymer if is_rna else []


@functools.cache
def _atom_name(raw: bytes) -> str:
    name = raw.decode("latin-1")
    return _OLD_ATOM_NAMES.get(name, name.replace("*", "'"))


def _within(points: _Points, first: int | None, second: int | None, limit: float) -> bool:
    if first is None or second is None:
        return False
    return math.dist(points[first].tolist(), points[second].tolist()) < limit


def _joined(points: _Points, first: _Atoms, second: _Atoms) -> bool:
    return _within(points, first.get("O3'"), second.get("P"), _MAX_LINK)


def _hangs_from_carbon(points: _Points, atoms: _Atoms) -> bool:
    sugar = atoms.get("C1'")
    return (
        "O4" in atoms
        and _within(points, sugar, atoms.get("C5"), 1.8)
        and not _within(points, sugar, atoms.get("N1"), 2.5)
    )


def _letter(name: str, atoms: _Atoms, parents: dict[str, str]) -> str:
    """The residue's own or its parent's letter; for an unlisted residue, what its base shows."""
    for candidate in (name, parents.get(name, "")):
        if candidate in _STANDARD:
            return _STANDARD[candidate]
    listed = gemmi.find_tabulated_residue(name)
    if listed.is_nucleic_acid() and (code := listed.one_letter_code.upper()) in "ACGUT":
        return code.replace("T", "U")
    marks = {"N6": "A", "O6": "G"} if "N9" in atoms else {"N4": "C", "O4": "U", "S4": "U"}
    return next((letter for atom, letter in marks.items() if atom in atoms), "N")
