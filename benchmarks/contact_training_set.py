"""Link the structures that a contact network may learn from: none related to a held-out chain.

    python benchmarks/contact_training_set.py DATA STRUCTURES OUT

DATA is the data folder of docs/benchmarks.md. An entry is dropped when one of its chains has 80%
identity, a BLAST hit or an Rfam family in common with a chain of VL, TS1, TS2 or TS3. A family is
assigned by a BLAST hit to one of its seed's members, or a hit of the seed's profile. Needs BLAST
and HMMER. OUT gets `structures/`, and `families/` with the seeds of the other families.
"""

import gzip
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from drfold_lib.training.clusters import ALIGNER

IDENTITY, CHAIN_E_VALUE, FAMILY_E_VALUE = 0.8, 0.01, 0.001


def write_fasta(path: Path, records: list[tuple[str, str]]) -> Path:
    path.write_text("".join(f">{name}\n{re.sub('[^ACGU]', 'N', text)}\n" for name, text in records))
    return path


def run(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def blast(query: Path, subject: Path, e_value: float) -> set[tuple[str, str]]:
    run("makeblastdb", "-in", subject, "-dbtype", "nucl")
    options = ["-task", "blastn", "-strand", "plus", "-dust", "no", "-max_target_seqs", 100_000]
    table = run(
        "blastn", "-query", query, "-db", subject, "-evalue", e_value, "-outfmt", 6, *options
    )
    return {(row[0], row[1]) for row in map(str.split, table.splitlines())}


def members(family: str, seed: str) -> list[tuple[str, str]]:
    rows = [line.split() for line in seed.splitlines() if line.strip() and line[0] not in "#/"]
    return [(family, re.sub("[^A-Z]", "", row[1].upper())) for row in rows]


def main(data: Path, structures: Path, out: Path, work: Path) -> None:
    chains = pd.read_csv(data / "contacts/chains.tsv", sep="\t").query("split != 'TR'")
    held = list(zip(chains["id"], chains["sequence"], strict=True))
    units = pd.read_csv(data / "structures/index.tsv", sep="\t").query("split == 'train'")
    own = [(u.pdb_id, chain) for u in units.itertuples() for chain in u.sequence.split("&")]
    seeds = {
        re.findall(r"#=GF AC\s+(\S+)", seed)[0]: seed + "\n//\n"
        for path in sorted((data / "alignments/rfam14.2_seed").glob("*.sto.gz"))
        for seed in gzip.decompress(path.read_bytes()).decode("latin-1").split("\n//\n")[:-1]
    }
    held_file, own_file = write_fasta(work / "held.fa", held), write_fasta(work / "own.fa", own)
    every = [member for family, seed in seeds.items() for member in members(family, seed)]
    families = {f for _, f in blast(held_file, write_fasta(work / "all.fa", every), FAMILY_E_VALUE)}
    related = write_fasta(work / "related.fa", [row for row in every if row[0] in families])
    (work / "related.sto").write_text("".join(seeds[f] for f in sorted(families)), "latin-1")
    run("hmmbuild", "--rna", work / "related.hmm", work / "related.sto")
    profiles = ["--rna", "--watson", "-E", FAMILY_E_VALUE, "--tblout", work / "hits"]
    run("nhmmer", *profiles, work / "related.hmm", own_file)

    dropped = {row.split()[0] for row in (work / "hits").read_text().splitlines() if row[0] != "#"}
    dropped |= {entry for _, entry in blast(held_file, own_file, CHAIN_E_VALUE)}
    dropped |= {entry for _, entry in blast(related, own_file, FAMILY_E_VALUE / 100)}
    dropped |= {name[:4].lower() for name, _ in held}
    dropped |= {
        entry
        for entry, chain in own
        for _, other in held
        if entry not in dropped
        and len(other) / 2 <= len(chain) <= 2 * len(other)
        and ALIGNER.score(chain, other) >= IDENTITY * min(len(chain), len(other))
    }
    for folder in ("structures", "families"):
        (out / folder).mkdir(parents=True)
    kept = [path for path in structures.iterdir() if path.name.split(".")[0] not in dropped]
    for path in kept:
        (out / "structures" / path.name).symlink_to(path.resolve())
    others = "".join(seed for family, seed in seeds.items() if family not in families)
    (out / "families/seeds.sto").write_text(others, "latin-1")
    print(f"{len(kept)} entries kept; {len(dropped)} and {len(families)} families dropped")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(*map(Path, sys.argv[1:]), Path(scratch))
