"""Link the structures that a contact network may learn from: none related to a held-out chain.

    python benchmarks/contact_training_set.py DATA STRUCTURES OUT

DATA is the data folder of docs/benchmarks.md. An entry is dropped when one of its chains has 80%
identity, a BLAST hit or an Rfam family in common with a chain of VL, TS1, TS2 or TS3. Needs BLAST,
HMMER and Infernal. OUT gets `structures/`, and `families/` with the seeds and deep alignments of
the other families that those structures may belong to.
"""

import gzip
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

from drfold_lib.training.clusters import ALIGNER

Records = list[tuple[str, str]]

IDENTITY, CHAIN_E_VALUE, FAMILY_E_VALUE, CANDIDATE_E_VALUE = 0.8, 0.01, 0.001, 0.1
#: Below every Rfam gathering threshold. Profiles alone miss archaeal and mitochondrial tRNAs.
FAMILY_BITS = 20
#: Longer families (the rRNAs) and shorter chains are left to their profiles.
MAX_MODELLED, MIN_MODELLED = 400, 25
#: cmsearch wants a calibration even when it judges by bits. These are a tRNA model's, rounded.
NOMINAL_CALIBRATION = "".join(
    f"{mode} {slope} -6.0 2.0 1600000 500000 0.002\n"
    for mode, slope in (("ECMLC", 0.7), ("ECMGC", 0.45), ("ECMLI", 0.6), ("ECMGI", 0.45))
)


def write_fasta(path: Path, records: Records) -> Path:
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


def members(family: str, seed: str) -> Records:
    rows = [line.split() for line in seed.splitlines() if line.strip() and line[0] not in "#/"]
    return [(family, re.sub("[^A-Z]", "", row[1].upper())) for row in rows]


def hits(table: Path) -> set[tuple[str, str]]:
    """The sequence and the family of each row of a HMMER or Infernal table."""
    rows = [row.split() for row in table.read_text().splitlines() if row[0] != "#"]
    return {(row[0], row[3]) for row in rows}


def profile_hits(seeds: list[str], chains: Path, work: Path) -> set[tuple[str, str]]:
    (work / "seeds.sto").write_text("".join(seeds), "latin-1")
    run("hmmbuild", "--cpu", 0, "--rna", work / "seeds.hmm", work / "seeds.sto")
    options = ["--cpu", 0, "--rna", "--watson", "-E", FAMILY_E_VALUE, "--tblout", work / "hits"]
    run("nhmmer", *options, work / "seeds.hmm", chains)
    return hits(work / "hits")


def model_hits(seeds: list[str], chains: Path, work: Path) -> set[tuple[str, str]]:
    (work / "seeds.sto").write_text("".join(seeds), "latin-1")
    model, samples = work / "seeds.cm", ["--EmN", 50, "--EvN", 50, "--ElfN", 50, "--EgfN", 50]
    run("cmbuild", "-F", *samples, model, work / "seeds.sto")
    model.write_text(model.read_text("latin-1").replace("\nCM\n", f"\n{NOMINAL_CALIBRATION}CM\n"))
    options = ["--cpu", 0, "--toponly", "--noali", "-Z", 100, "-T", FAMILY_BITS]
    run("cmsearch", *options, "--tblout", work / "hits", model, chains)
    return hits(work / "hits")


def similar_entries(own: Records, held: Records) -> set[str]:
    return {
        entry
        for entry, chain in own
        for _, other in held
        if len(other) / 2 <= len(chain) <= 2 * len(other)
        and ALIGNER.score(chain, other) >= IDENTITY * min(len(chain), len(other))
    }


def deep_alignments(archive: Path, families: set[str]) -> str:
    """Those of `families`, as Stockholm."""
    blocks = []
    with tarfile.open(archive) as files:
        for file in files:
            if file.name.endswith(".faclean") and Path(file.name).name[:7] in families:
                records = files.extractfile(file).read().decode().split(">")[1:]
                rows = ("".join(record.splitlines()[1:]) for record in records)
                lines = "".join(f"{number} {row}\n" for number, row in enumerate(rows))
                blocks.append(f"# STOCKHOLM 1.0\n{lines}//\n")
    return "".join(blocks)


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
    every = {family: members(family, seed) for family, seed in seeds.items()}
    held_file = write_fasta(work / "held.fa", held)
    every_file = write_fasta(work / "every.fa", [row for rows in every.values() for row in rows])
    dropped = {name[:4].lower() for name, _ in held}

    def remaining(least: int = 0) -> Path:
        kept = [(entry, chain) for entry, chain in own if entry not in dropped]
        return write_fasta(work / "own.fa", [row for row in kept if len(row[1]) >= least])

    related = {family for _, family in blast(held_file, every_file, FAMILY_E_VALUE)}
    relatives = write_fasta(work / "related.fa", [row for f in sorted(related) for row in every[f]])
    dropped |= {entry for _, entry in blast(held_file, remaining(), CHAIN_E_VALUE)}
    dropped |= {entry for _, entry in blast(relatives, remaining(), FAMILY_E_VALUE / 100)}
    dropped |= similar_entries([row for row in own if row[0] not in dropped], held)

    # A held-out chain may be far from every member of its family's seed.
    candidates = {f for _, f in blast(held_file, every_file, CANDIDATE_E_VALUE)}
    candidates |= {f for _, f in blast(remaining(MIN_MODELLED), every_file, FAMILY_E_VALUE)}
    unsure = [seeds[f] for f in sorted(candidates - related)]
    related |= {family for _, family in profile_hits(unsure, held_file, work)}

    found = profile_hits([seeds[f] for f in sorted(related)], remaining(), work)
    dropped |= {entry for entry, _ in found}
    short = [seeds[f] for f in sorted(related) if len(every[f][0][1]) <= MAX_MODELLED]
    dropped |= {entry for entry, _ in model_hits(short, remaining(MIN_MODELLED), work)}

    for folder in ("structures", "families"):
        (out / folder).mkdir(parents=True)
    kept = [path for path in structures.iterdir() if path.name.split(".")[0] not in dropped]
    for path in kept:
        (out / "structures" / path.name).symlink_to(path.resolve())
    others = candidates - related
    (out / "families/seeds.sto").write_text("".join(seeds[f] for f in sorted(others)), "latin-1")
    deep = deep_alignments(data / "alignments/coconet.tar.xz", others)
    (out / "families/deep.sto").write_text(deep)
    print(f"{len(kept)} entries kept; dropped with the families {' '.join(sorted(related))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(*map(Path, sys.argv[1:]), Path(scratch))
