"""The target sheet of each run: the user's, without the natives, and with what the run adds."""

import string
from dataclasses import dataclass
from pathlib import Path

from drfold_lib.benchmark.cases import Case
from drfold_lib.benchmark.entrants import Entrant
from drfold_lib.benchmark.truth import native_partners, true_contacts
from drfold_lib.benchmark.variants import (
    NATIVE_SECONDARY,
    WITH_ALIGNMENTS,
    WITH_CONTACTS,
    WITH_PEERS,
)
from drfold_lib.errors import InputError
from drfold_lib.files import atomic_path
from drfold_lib.pipeline.keys import digest
from drfold_lib.pipeline.tables import table_text
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR

_BRACKETS = (
    "()",
    "[]",
    "{}",
    "<>",
    *(letter + letter.lower() for letter in string.ascii_uppercase),
)


@dataclass(frozen=True)
class Sheets:
    cases: list[Case]
    #: By target id.
    alignments: dict[str, Path]
    others: list[Entrant]
    seed: int

    def write(self, run: str, folder: Path) -> Path:
        """A target to which the run adds nothing has the full method's row, and so its results."""
        rows = [_given(case) | self._added(run, case, folder) for case in self.cases]
        columns = list(dict.fromkeys(name for row in rows for name in row))
        cells = ([row.get(name, "") for name in columns] for row in rows)
        return _write(folder / "targets.tsv", table_text([columns, *cells]))

    def _added(self, run: str, case: Case, folder: Path) -> dict[str, str]:
        target = case.target
        if run == NATIVE_SECONDARY:
            return {"structure": brackets(tuple(native_partners(case.match).tolist()))}
        if run == WITH_ALIGNMENTS and target.id in self.alignments:
            return {"msa": str(self.alignments[target.id])}
        if run == WITH_CONTACTS:
            seed = int(digest(str(self.seed), *target.chains), 16)
            if contacts := (true_contacts(case.match, seed) + 1).tolist():
                table = table_text([("residue1", "residue2"), *contacts])
                return {
                    "restraints": str(_write(folder / "contacts" / f"{target.folder}.tsv", table))
                }
        if run == WITH_PEERS:
            entries = (other.entries.get(target.id) for other in self.others)
            if models := [entry.models[0] for entry in entries if entry and entry.models]:
                return {"models": ";".join(map(str, models))}
        return {}


def _given(case: Case) -> dict[str, str]:
    target = case.target
    return {
        "id": target.folder,
        "sequence": CHAIN_SEPARATOR.join(target.chains),
        "structure": brackets(target.known or ()),
    }


def _write(path: Path, text: str) -> Path:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return path


def brackets(partners: tuple[int, ...]) -> str:
    """Dot-bracket notation. Each pair takes the first kind of bracket in which it crosses none."""
    marks = ["."] * len(partners)
    closing: list[list[int]] = [[] for _ in _BRACKETS]
    for first, second in enumerate(partners):
        if second <= first:
            continue
        for kind, waiting in zip(_BRACKETS, closing, strict=True):
            while waiting and waiting[-1] < first:
                waiting.pop()
            if not waiting or second < waiting[-1]:
                waiting.append(second)
                marks[first], marks[second] = kind[0], kind[1]
                break
        else:
            raise InputError(
                f"over {len(_BRACKETS)} pairs cross each other; dot-bracket cannot say so"
            )
    return "".join(marks)
