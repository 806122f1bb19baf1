"""Models as PDB files, or as mmCIF files that follow the ModelCIF dictionary."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
from jaxtyping import Float

from drfold_lib import __version__
from drfold_lib.errors import InputError
from drfold_lib.files import atomic_path
from drfold_lib.structure.model import CHAIN_NAMES, Structure, spare_names
from drfold_lib.structure.nucleotides import ATOM_INDEX, BACKBONE_ATOMS, BASE_ATOMS

_PDB_SUFFIXES = (".pdb", ".ent")
_CIF_SUFFIXES = (".cif", ".mmcif")
#: What the PDB format's eight columns hold, in Å.
_PDB_RANGE = (-999.999, 9999.999)
_ENTRY = "model"
#: A residue of unknown type may hold the atoms of any base.
_ATOM_ORDER = {letter: BACKBONE_ATOMS + base for letter, base in BASE_ATOMS.items()} | {
    "N": tuple(ATOM_INDEX)
}


def check_suffix(path: Path) -> None:
    """Refuse a name that says neither PDB nor mmCIF, so that no work is spent on it."""
    if path.suffix.lower() not in _PDB_SUFFIXES + _CIF_SUFFIXES:
        raise InputError(f"{path}: unknown structure format; end the name in .pdb or .cif")


def write_structure(
    structure: Structure,
    path: Path,
    b_factors: Float[np.ndarray, " res"] | None = None,
    predicted_tm: float | None = None,
) -> None:
    """Write PDB or mmCIF, by suffix and atomically. The same input gives the same bytes.

    `b_factors` is each residue's predicted lDDT, from 0 to 100. An mmCIF file also lists it, and
    `predicted_tm`, as ModelCIF quality metrics.
    """
    check_suffix(path)
    confidence = np.zeros(len(structure)) if b_factors is None else np.round(b_factors, 2)
    built = _to_gemmi(_named(structure), confidence)
    if path.suffix.lower() in _PDB_SUFFIXES:
        _check_fits_pdb(structure, path)
        text = built.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False))
    else:
        text = _model_cif(built, b_factors is not None, predicted_tm).as_string()
    with atomic_path(path) as scratch:
        scratch.write_bytes(text.encode())


def _named(structure: Structure) -> Structure:
    """Each chain without a name gets one. The pieces of a named chain stay together, with gaps."""
    spare, chain = spare_names(set(structure.chain_names)), structure.chain_index
    names = structure.chain_names[np.flatnonzero(np.diff(chain, prepend=-1))]
    filled = np.array([name.strip() or next(spare) for name in names.tolist()])
    return replace(structure, chain_names=filled[chain], pieces=None)


def _check_fits_pdb(structure: Structure, path: Path) -> None:
    if max(map(len, structure.chain_names)) > 2:
        raise InputError(f"{path}: a chain name is too long for the PDB format; write a .cif file")
    if ((structure.coordinates < _PDB_RANGE[0]) | (structure.coordinates > _PDB_RANGE[1])).any():
        raise InputError(f"{path}: a coordinate is too large for the PDB format; write a .cif file")


def _to_gemmi(structure: Structure, confidence: Float[np.ndarray, " res"]) -> gemmi.Structure:
    built, model = gemmi.Structure(), gemmi.Model(1)
    built.name = _ENTRY
    entities: dict[str, gemmi.Entity] = {}
    chain_index = structure.chain_index
    for index, sequence in enumerate(structure.chains):
        residues = np.flatnonzero(chain_index == index)
        chain = gemmi.Chain(str(structure.chain_names[residues[0]]))
        label = _chain_label(index)
        entity = entities.setdefault(sequence, gemmi.Entity(str(len(entities) + 1)))
        entity.entity_type, entity.polymer_type = gemmi.EntityType.Polymer, gemmi.PolymerType.Rna
        entity.full_sequence, entity.subchains = list(sequence), [*entity.subchains, label]
        for place, row in enumerate(residues.tolist(), start=1):
            residue = _residue(structure, row, confidence[row])
            residue.subchain, residue.entity_id, residue.label_seq = label, entity.name, place
            chain.add_residue(residue)
        model.add_chain(chain)
    built.add_model(model)
    if structure.is_circular:
        built.connections.append(_ring_bond(built[0][0]))
    built.entities = gemmi.EntityList(list(entities.values()))
    return built


def _ring_bond(chain: gemmi.Chain) -> gemmi.Connection:
    bond = gemmi.Connection()
    bond.name, bond.type, bond.asu = "covale1", gemmi.ConnectionType.Covale, gemmi.Asu.Same
    bond.partner1 = gemmi.make_address(chain, chain[-1], chain[-1].sole_atom("O3'"))
    bond.partner2 = gemmi.make_address(chain, chain[0], chain[0].sole_atom("P"))
    return bond


def _chain_label(index: int) -> str:
    """A, B, ... Z, AA, AB, ..."""
    return (_chain_label(index // 26 - 1) if index >= 26 else "") + CHAIN_NAMES[index % 26]


def _residue(structure: Structure, row: int, confidence: float) -> gemmi.Residue:
    residue = gemmi.Residue()
    residue.name, residue.het_flag = structure.sequence[row], "A"
    residue.entity_type = gemmi.EntityType.Polymer
    code = str(structure.insertion_codes[row]) or " "
    residue.seqid = gemmi.SeqId(int(structure.numbers[row]), code)
    # Adding zero turns a rounded -0.0 into 0.0.
    positions = (np.round(structure.coordinates[row], 3) + 0.0).tolist()
    atom = gemmi.Atom()
    atom.occ, atom.b_iso = 1.0, confidence
    for name in _ATOM_ORDER[residue.name]:
        x, y, z = positions[ATOM_INDEX[name]]
        if not np.isnan(x):
            atom.name, atom.element = name, gemmi.Element(name[0])
            atom.pos = gemmi.Position(x, y, z)
            residue.add_atom(atom)
    return residue


def _model_cif(
    built: gemmi.Structure, has_confidence: bool, predicted_tm: float | None
) -> gemmi.cif.Document:
    document = gemmi.cif.Document()
    block = document.add_new_block(_ENTRY)
    _table(block, "entry", "id", [(_ENTRY,)])
    _table(block, "audit_conform", "dict_name dict_version", [("mmcif_ma.dic", "1.4.9")])
    software = (1, "drfold", __version__, "model building")
    _table(block, "software", "pdbx_ordinal name version classification", [software])
    _describe_target(block, built)
    _describe_model(block, built)
    _describe_quality(block, built, has_confidence, predicted_tm)
    groups = gemmi.MmcifOutputGroups(False, atoms=True, group_pdb=True, auth_all=True)
    groups.atom_type = groups.conn = True
    built.update_mmcif_block(block, groups)
    return document


def _table(
    block: gemmi.cif.Block, category: str, tags: str, rows: Sequence[Sequence[object]]
) -> None:
    """Add a category. A value of False is written as not applicable."""
    if rows:
        columns = map(list, zip(*rows, strict=True))
        block.set_mmcif_category(f"_{category}", dict(zip(tags.split(), columns, strict=True)))


def _describe_target(block: gemmi.cif.Block, built: gemmi.Structure) -> None:
    sequences = {entity.name: "".join(entity.full_sequence) for entity in built.entities}
    names = {chain[0].subchain: chain.name for chain in built[0]}
    letters = sorted(set("".join(sequences.values())))
    _table(block, "chem_comp", "id type", [(letter, "RNA linking") for letter in letters])
    _table(
        block,
        "entity",
        "id type src_method pdbx_description",
        [(entity, "polymer", "syn", "RNA") for entity in sequences],
    )
    _table(
        block,
        "entity_poly",
        "entity_id type pdbx_strand_id pdbx_seq_one_letter_code pdbx_seq_one_letter_code_can",
        [
            (e.name, "polyribonucleotide", ",".join(map(names.__getitem__, e.subchains)))
            + (sequences[e.name],) * 2
            for e in built.entities
        ],
    )
    _table(
        block,
        "entity_poly_seq",
        "entity_id num mon_id hetero",
        [
            (entity, place, letter, "n")
            for entity, sequence in sequences.items()
            for place, letter in enumerate(sequence, start=1)
        ],
    )
    instances = [(chain[0].subchain, chain[0].entity_id) for chain in built[0]]
    _table(block, "struct_asym", "id entity_id", instances)
    _table(
        block,
        "pdbx_poly_seq_scheme",
        "asym_id entity_id seq_id mon_id pdb_seq_num pdb_strand_id pdb_ins_code",
        [
            (r.subchain, r.entity_id, r.label_seq, r.name, r.seqid.num, chain.name)
            + (r.seqid.icode.strip() or False,)
            for chain in built[0]
            for r in chain
        ],
    )
    _table(
        block,
        "ma_target_entity",
        "entity_id data_id origin",
        [(entity, 1, "designed") for entity in sequences],
    )
    _table(block, "ma_target_entity_instance", "asym_id entity_id", instances)


def _describe_model(block: gemmi.cif.Block, built: gemmi.Structure) -> None:
    data = [(1, "Sequence", "target"), (2, "Model", "model coordinates")]
    _table(block, "ma_data", "id name content_type", data)
    _table(block, "ma_software_group", "ordinal_id group_id software_id", [(1, 1, 1)])
    _table(
        block,
        "ma_protocol_step",
        "ordinal_id protocol_id step_id method_type software_group_id",
        [(1, 1, 1, "modeling", 1)],
    )
    _table(
        block,
        "ma_model_list",
        "ordinal_id model_id model_group_id model_name data_id model_type",
        [(1, 1, 1, built.name, 2, "Ab initio model")],
    )
    # Since version 1.4.7 these replace the two ids above, which older readers still need.
    _table(block, "ma_model_group", "id name", [(1, "Prediction")])
    _table(block, "ma_model_group_link", "group_id model_id", [(1, 1)])


def _describe_quality(
    block: gemmi.cif.Block, built: gemmi.Structure, has_confidence: bool, predicted_tm: float | None
) -> None:
    metrics, overall, local = [], [], []
    if has_confidence:
        residues = [residue for chain in built[0] for residue in chain if len(residue)]
        metrics += [(1, "pLDDT", "pLDDT", "local", 1), (2, "pLDDT", "pLDDT", "global", 1)]
        overall.append((1, 1, 2, f"{np.mean([r[0].b_iso for r in residues]):.2f}"))
        local = [
            (ordinal, 1, r.subchain, r.label_seq, r.name, 1, f"{r[0].b_iso:.2f}")
            for ordinal, r in enumerate(residues, start=1)
        ]
    if predicted_tm is not None:
        metrics.append((3, "pTM", "pTM", "global", 1))
        overall.append((len(overall) + 1, 1, 3, f"{predicted_tm:.3f}"))
    _table(block, "ma_qa_metric", "id name type mode software_group_id", metrics)
    _table(block, "ma_qa_metric_global", "ordinal_id model_id metric_id metric_value", overall)
    _table(
        block,
        "ma_qa_metric_local",
        "ordinal_id model_id label_asym_id label_seq_id label_comp_id metric_id metric_value",
        local,
    )
