"""RNAcmap's search for homologues: BLAST, a covariance model of its hits, then Infernal."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from jaxtyping import Int, UInt8

from drfold_lib.errors import InputError
from drfold_lib.features.alignments.alignment import GAP, Alignment, encode_rows
from drfold_lib.features.alignments.reading import MAX_ROWS, stockholm_rows
from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.structure.nucleotides import chain_index, decode

#: The programs, and the Debian package of each.
PROGRAMS = dict.fromkeys(("makeblastdb", "blastn"), "ncbi-blast+") | dict.fromkeys(
    ("cmbuild", "cmsearch"), "infernal"
)
#: RNAcmap's BLAST threshold. Its E-value of 10 for Infernal suits NCBI's nt; in a smaller database
#: ten chance hits would swamp the homologues, so ours is Infernal's default.
_BLAST_E_VALUE, _MODEL_E_VALUE = 0.001, 0.01
_MAX_SEEDS = 2000
#: In place of `cmcalibrate`, which is either slow or noisy, every model has the same tail of chance
#: scores: 2 ** -(bits + 4) hits for each nucleotide searched. The fields are the slope, two
#: locations, the nucleotides and hits of the sample, and the share of them in the tail.
_TAILS = "".join(
    f"ECM{mode} 0.69315 -4 6 1000000 1000000 0.001\n" for mode in ("LC", "GC", "LI", "GI")
)
#: Neither program finds a shorter chain above chance, and a longer one is slow to align.
MIN_LENGTH, MAX_LENGTH = 20, 1000
_INDEX, _HEAD_BYTES = "homologues", 1 << 16


def check_search(database: Path) -> None:
    """Refuse a search that could not finish."""
    if missing := [program for program in PROGRAMS if shutil.which(program) is None]:
        packages = " ".join(sorted({PROGRAMS[program] for program in missing}))
        raise InputError(
            f"the homologue search needs {', '.join(missing)} on the PATH; "
            f"on Debian or Ubuntu, run: apt-get install {packages}"
        )
    try:
        with database.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"{database}: {error.strerror}; name a FASTA database") from None
    if not head.lstrip().startswith(b">"):
        raise InputError(
            f"{database}: does not start with '>'; "
            "give uncompressed FASTA with no title or byte-order mark"
        )
    letters = b"".join(line.strip() for line in head.upper().splitlines() if b">" not in line)
    if b"-" in letters or b"." in letters:
        raise InputError(f"{database}: has gaps; a database holds unaligned sequences")
    if sum(map(letters.count, b"ACGTUN")) <= 0.8 * len(letters):
        raise InputError(f"{database}: does not hold nucleotide sequences; give RNA or DNA")


def index_database(database: Path, folder: Path) -> None:
    """Write BLAST's index into `folder`, and nothing beside the database."""
    check_search(database)
    folder.mkdir(parents=True, exist_ok=True)
    # BLAST splits paths at spaces, so it gets none.
    options = ["-in", "-", "-dbtype", "nucl", "-title", _INDEX, "-out", _INDEX]
    _run(folder, "makeblastdb", *options, source=database)


def search_homologues(
    chains: tuple[str, ...], predicted: PairChannels, database: Path, folder: Path, cores: int = 1
) -> Alignment | None:
    """The query and its homologues in `database`, indexed in `folder`; None if there is none.

    Each chain is searched alone, so a row covers one chain.
    """
    query, chain = encode_rows(["".join(chains)]), chain_index(chains)
    blocks = [query]
    for index, sequence in enumerate(chains):
        if MIN_LENGTH <= len(sequence) <= MAX_LENGTH:
            residues = np.flatnonzero(chain == index)
            partners = predicted.select(residues).partners(len(residues))
            with tempfile.TemporaryDirectory() as scratch:
                hits = _search_chain(sequence, partners, database, folder, Path(scratch), cores)
            blocks.append(np.full((len(hits), len(chain)), GAP, dtype=np.uint8))
            blocks[-1][:, residues] = hits
    rows = np.concatenate(blocks)
    distinct = np.sort(np.unique(rows, axis=0, return_index=True)[1])
    return Alignment(rows[distinct]) if len(distinct) > 1 else None


def best_hits(sequences: list[str], folder: Path) -> list[str]:
    """The name of each sequence's best BLAST hit in the database indexed in `folder`, or ""."""
    query = folder / "queries.fa"
    query.write_text("".join(f">{k}\n{sequence}\n" for k, sequence in enumerate(sequences)))
    options = ["-task", "blastn", "-strand", "plus", "-evalue", _BLAST_E_VALUE]
    options += ["-outfmt", "6 qseqid sseqid"]
    table = _run(folder, "blastn", "-db", _INDEX, *options, source=query)
    best = dict(map(str.split, reversed(table.splitlines())))
    return [best.get(str(k), "") for k in range(len(sequences))]


def _search_chain(
    sequence: str,
    partners: Int[np.ndarray, " res"],
    database: Path,
    folder: Path,
    work: Path,
    cores: int,
) -> UInt8[np.ndarray, "row res"]:
    (work / "query.fa").write_text(f">query\n{sequence}\n")
    seeds = _blast(work / "query.fa", len(sequence), folder, cores)
    (work / "seeds.sto").write_text(_stockholm([sequence, *seeds], partners))
    threads = ("--cpu", cores if cores > 1 else 0)
    _run(work, "cmbuild", "--hand", "model.cm", "seeds.sto")
    model = work / "model.cm"
    model.write_text(model.read_text("latin-1").replace("\nCM\n", f"\n{_TAILS}CM\n", 1), "latin-1")
    options = ["--noali", "--incE", _MODEL_E_VALUE, "-o", "report.txt", "-A", "hits.sto"]
    # Debian's wrappers of these programs split arguments at spaces.
    (work / "database.fa").symlink_to(database.resolve())
    _run(work, "cmsearch", *threads, *options, "--tformat", "fasta", "model.cm", "database.fa")
    lines = (work / "hits.sto").read_text("latin-1").splitlines()
    # The RF line marks inserted columns with a dot, and those of a local end with ~.
    marks = "".join(line.split()[-1] for line in lines if line.startswith("#=GC RF"))
    rows = [text for found in stockholm_rows(lines) for _, text in found][:MAX_ROWS]
    if not rows:
        return np.zeros((0, len(sequence)), dtype=np.uint8)
    return encode_rows(rows)[:, [mark not in ".~" for mark in marks]]


def _blast(query: Path, length: int, folder: Path, cores: int) -> list[str]:
    """The distinct hits, in the query's columns."""
    options = ["-task", "blastn", "-evalue", _BLAST_E_VALUE, "-max_target_seqs", _MAX_SEEDS]
    options += ["-max_hsps", 1, "-num_threads", cores, "-outfmt", "6 qstart qseq sseq"]
    table = _run(folder, "blastn", "-db", _INDEX, *options, source=query)
    rows = []
    for start, own, other in map(str.split, table.splitlines()):
        matched = "".join(b for a, b in zip(own, other, strict=True) if a != "-")
        rows.append(("-" * (int(start) - 1) + matched).ljust(length, "-"))
    return list(dict.fromkeys(decode(row).replace("N", "-") for row in encode_rows(rows)))


def _stockholm(rows: list[str], partners: Int[np.ndarray, " res"]) -> str:
    """With every column a match column."""
    own = np.arange(len(partners))
    brackets = "".join(np.where(partners < 0, ".", np.where(partners > own, "<", ">")))
    lines = [f"row{number} {row}" for number, row in enumerate(rows)]
    lines += [f"#=GC SS_cons {brackets}", f"#=GC RF {'x' * len(own)}", "//\n"]
    return "\n".join(["# STOCKHOLM 1.0", *lines])


def _run(folder: Path, program: str, *arguments: object, source: Path = Path(os.devnull)) -> str:
    """The output of `program`, run in `folder` with `source` as its input."""
    with source.open("rb") as given:
        done = subprocess.run(
            [program, *map(str, arguments)],
            cwd=folder,
            stdin=given,
            capture_output=True,
            encoding="latin-1",
            # BLAST would otherwise report its use over the network.
            env=os.environ | {"BLAST_USAGE_REPORT": "false"},
        )
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())[:300]
        raise InputError(f"{program} failed with status {done.returncode}: {said}")
    return done.stdout
