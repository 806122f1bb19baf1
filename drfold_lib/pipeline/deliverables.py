"""The contents of each of a target's published files, and its notes in the summary."""

import io
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.features.alignments.alignment import Alignment
from drfold_lib.features.templates.hits import Hit
from drfold_lib.pipeline.model import Model
from drfold_lib.pipeline.tables import table_text
from drfold_lib.structure.nucleotides import HELD_UNPAIRED
from drfold_lib.targets.restraints import UNBOUNDED, residue_labels
from drfold_lib.targets.target import Restraint

_NAMED_IN_SUMMARY = 3
Files = dict[str, bytes]


def model_files(models: list[Model], restraints: Sequence[Restraint], hits: list[Hit]) -> Files:
    ranked = list(enumerate(models, start=1))
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        for rank, model in ranked:
            for name in (f"model_{rank}.pdb", f"model_{rank}.cif"):
                model.save(Path(folder, name))
                files[name] = Path(folder, name).read_bytes()
    tables: dict[str, list[Sequence[object]]] = {
        "models.tsv": [
            ("rank", "confidence", "energy", "origin", "templates"),
            *((rank, m.confidence, m.energy, m.origin, m.templates) for rank, m in ranked),
        ],
        "templates.tsv": [
            ("name", "score", "identity", "coverage"),
            *((h.name, h.score, h.identity, float(np.mean(h.mapping >= 0))) for h in hits),
        ],
        "restraints.tsv": _restraint_rows(restraints, models),
    }
    return files | {name: table_text(rows).encode() for name, rows in tables.items() if rows[1:]}


def _restraint_rows(restraints: Sequence[Restraint], models: list[Model]) -> list[Sequence[object]]:
    labels, best = residue_labels(models[0].structure.chains), models[0]
    ends = ("residue1", "atom1", "residue2", "atom2")
    rows: list[Sequence[object]] = [(*ends, "min", "max", "measured", "met", "met_in", "note")]
    for index, each in enumerate(restraints):
        ranks = [str(rank) for rank, model in enumerate(models, start=1) if model.met[index]]
        rows.append(
            (
                *(labels[each.first], each.first_atom, labels[each.second], each.second_atom),
                *(each.low, None if each.high == UNBOUNDED else each.high),
                *(float(best.distances[index]), "yes" if best.met[index] else "no"),
                *(" ".join(ranks), each.impossible and f"impossible: {each.impossible}"),
            )
        )
    return rows


def pair_notes(known: Int[np.ndarray, " res"] | None, best: Model) -> list[str]:
    if known is None:
        return []
    opening = np.flatnonzero(known > np.arange(len(known)))
    unformed = opening[best.partners[opening] != known[opening]]
    if not len(unformed):
        return []
    labels, letters = residue_labels(best.structure.chains), best.structure.sequence
    named = [
        f"{labels[i]} to {labels[known[i]]} ({letters[i]}-{letters[known[i]]})" for i in unformed
    ]
    formed = len(opening) - len(unformed)
    return [f"{formed} of {len(opening)} given pairs are formed, not {_first_few(named)}"]


def unpaired_notes(known: Int[np.ndarray, " res"] | None, best: Model) -> list[str]:
    paired = np.flatnonzero((known == HELD_UNPAIRED) & (best.partners >= 0))
    named = [residue_labels(best.structure.chains)[i] for i in paired]
    return [f"held unpaired, but paired in the model: {_first_few(named)}"] if named else []


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:_NAMED_IN_SUMMARY]) + " and more" * (len(names) > _NAMED_IN_SUMMARY)


def restraint_notes(restraints: Sequence[Restraint], best: Model) -> list[str]:
    labels = residue_labels(best.structure.chains)
    named = [f"{labels[r.first]} to {labels[r.second]}" for r in restraints if r.impossible]
    notes = [] if best.met.all() else [f"{best.met.sum()} of {len(restraints)} restraints are met"]
    if named:
        notes.append(f"impossible and left out: {_first_few(named)}")
    return notes


def contact_files(
    name: str, chains: tuple[str, ...], contacts: Float[np.ndarray, "res res"], pictured: bool
) -> Files:
    """The map; if `pictured`, also its ranked list and its picture."""
    array = io.BytesIO()
    np.save(array, contacts)
    files = {"contacts.npy": array.getvalue()}
    if pictured:
        from drfold_lib.report.contact_list import rr_text
        from drfold_lib.report.contact_picture import contact_picture

        files["contacts.rr"] = rr_text(name, chains, contacts).encode()
        files["contacts.png"] = contact_picture(name, chains, contacts)
    return files


def homologue_files(found: list[Alignment]) -> Files:
    if not found:
        return {}
    from drfold_lib.features.alignments.reading import a3m_text

    return {"homologues.a3m": a3m_text(found[0]).encode()}
