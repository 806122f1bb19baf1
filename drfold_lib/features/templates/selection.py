"""Which of wwPDB's entries are worth downloading, judged from their sequences alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from drfold_lib.structure.ids import extended_id

#: In bytes, by estimate: the most that is chosen.
BUDGET = 800_000_000
MAX_RIBOSOMES = 6
#: An entry with an RNA chain of this length counts as a ribosome.
_RIBOSOMAL = 1_000
#: Two rRNAs are alike when they share this part of their words of this length.
_ALIKE, _WORD = 0.4, 12
#: An RNA is worth its length up to this, and this share of that in any entry but its oldest.
_FULL_WORTH, _LATER_WORTH = 200, 0.25
#: Bytes of a gzipped mmCIF file: its header, a nucleotide and an amino acid.
_HEADER, _NUCLEOTIDE, _AMINO_ACID = 30_000, 700, 250


@dataclass
class ListedEntry:
    """An entry as the archive's lists describe it."""

    #: The short form.
    id: str
    #: The distinct sequences of its RNA chains.
    rnas: set[str] = field(default_factory=set)
    #: In all chains, with DNA's.
    nucleotides: int = 0
    amino_acids: int = 0
    #: When it last changed, in seconds since 1970; 0 if the archive does not say.
    revised: int = 0

    @property
    def size(self) -> int:
        """An estimate of its download, in bytes."""
        return _HEADER + _NUCLEOTIDE * self.nucleotides + _AMINO_ACID * self.amino_acids

    @property
    def is_ribosome(self) -> bool:
        return max(map(len, self.rnas)) >= _RIBOSOMAL


def worth_having(entries: Iterable[ListedEntry]) -> list[ListedEntry]:
    """A few ribosomes, and up to three entries for each other RNA, while the budget lasts.

    The lists give no release dates. An RNA's oldest entry is taken to have the lowest id or the
    earliest last revision, so both are chosen, with the newest. The budget goes first to entries
    with the most RNA for their size, and runs out on short strands bound to large proteins.
    """
    by_age = sorted(entries, key=lambda entry: extended_id(entry.id))
    worth: dict[str, float] = defaultdict(float)
    for rna, holders in _holders(each for each in by_age if not each.is_ribosome).items():
        unrevised = min(holders, key=lambda entry: entry.revised)
        shares = {holders[-1].id: _LATER_WORTH, unrevised.id: _LATER_WORTH} | {holders[0].id: 1.0}
        for entry, share in shares.items():
            worth[entry] += share * min(len(rna), _FULL_WORTH)
    others = sorted((e for e in by_age if e.id in worth), key=lambda e: -worth[e.id] / e.size)
    chosen, spent = [], 0
    for each in _ribosomes([each for each in by_age if each.is_ribosome]) + others:
        if spent + each.size <= BUDGET:
            chosen.append(each)
            spent += each.size
    return chosen


def _holders(entries: Iterable[ListedEntry]) -> dict[str, list[ListedEntry]]:
    holders = defaultdict(list)
    for entry in entries:
        for rna in sorted(entry.rnas):
            holders[rna].append(entry)
    return holders


def _ribosomes(by_age: list[ListedEntry]) -> list[ListedEntry]:
    """The oldest entry of each of the most studied rRNAs that differ from each other."""
    chosen: list[ListedEntry] = []
    known: set[str] = set()
    for rna, holders in sorted(_holders(by_age).items(), key=lambda item: -len(item[1])):
        if len(rna) >= _RIBOSOMAL and len(chosen) < MAX_RIBOSOMES:
            words = _words(rna)
            if len(words & known) < _ALIKE * len(words):
                chosen.append(holders[0])
                known.update(*map(_words, holders[0].rnas))
    return chosen


def _words(rna: str) -> set[str]:
    return {rna[start : start + _WORD] for start in range(len(rna) - _WORD + 1)}
