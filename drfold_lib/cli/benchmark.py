"""`drfold benchmark`: compare methods on targets with known structures."""

import functools
from pathlib import Path
from typing import Annotated, Any

import typer

from drfold_lib.errors import InputError


def benchmark(
    output: Annotated[Path, typer.Option("--output", "-o", help="The results folder.")],
    targets: Annotated[
        Path | None, typer.Argument(help="A FASTA file, or a TSV or CSV sheet.")
    ] = None,
    natives: Annotated[Path | None, typer.Option(help="A folder of natives named by id.")] = None,
    labels: Annotated[
        Path | None, typer.Option(help="A table with cluster, pdb_id or sequence_in_train.")
    ] = None,
    longest: Annotated[
        int | None, typer.Option(min=1, help="Only the targets of at most this many nt.")
    ] = None,
    runs: Annotated[
        str, typer.Option(metavar="NAMES", help="Only these runs of ours, or none.")
    ] = "",
    ablations: Annotated[bool, typer.Option("--ablations", help="Add every ablation.")] = False,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FOLDER", help="Another method's models.")
    ] = None,
    peers: Annotated[
        list[Path] | None, typer.Option(help="A folder of models as ID/METHOD.pdb.")
    ] = None,
    scores: Annotated[
        list[Path] | None, typer.Option(help="A table of other methods' scores.")
    ] = None,
    training: Annotated[
        Path | None, typer.Option(help="The training structures: a folder, data set or library.")
    ] = None,
    metrics: Annotated[str, typer.Option(help="These scores beside tm, such as rmsd,mcq.")] = "",
    models: Annotated[int | None, typer.Option(help="Models for each target [5].")] = None,
    library: Annotated[Path | None, typer.Option(help="Add a run with this library.")] = None,
    max_template_date: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="Use no template released later.")
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="latest|2020", help="The set of shipped networks [2020].")
    ] = None,
    alignments: Annotated[
        Path | None, typer.Option(help="Add a run with this folder's alignments, named by id.")
    ] = None,
    contacts: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Score contact maps on these labelled chains."),
    ] = None,
    families: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Rfam's seeds: add the chains of unseen families."),
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A YAML file of settings.")] = None,
    repeat: Annotated[
        Path | None, typer.Option(metavar="RECORD", help="Repeat the run of a record.json.")
    ] = None,
    share: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Share the work of this results folder.")
    ] = None,
    cores: Annotated[
        int | None, typer.Option("--cores", "-c", min=1, help="Cores to use [1].")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(help="local, slurm, or a Snakemake profile's folder.")
    ] = None,
) -> None:
    """Compare our predictions, their ablations and other methods. Run it again to resume."""
    given = _given(
        targets=targets,
        models=models,
        library=library,
        max_template_date=max_template_date,
        weights=weights,
    )
    chosen = _given(
        natives=natives,
        labels=labels,
        longest=longest,
        alignments=alignments,
        methods=method and list(map(_named_folder, method)),
        peers=peers or None,
        scores=scores or None,
        training=training,
        metrics=_words(metrics) or None,
        contacts=contacts,
        families=families,
    )
    if contacts and not (targets or repeat):
        if (
            given
            or chosen.keys() - {"contacts", "families"}
            or runs
            or ablations
            or share
            or profile
        ):
            raise InputError("with no targets, --contacts takes only -o, --families and --config")
        typer.echo(_contact_scores(contacts, families, config, output))
        return
    if repeat and (given or chosen or runs or ablations or config):
        raise InputError(
            "--repeat takes all from the record; add only -o, --share, --cores and --profile"
        )
    if not (repeat or targets):
        raise InputError("no targets; give a FASTA file or a sheet, or --repeat and a record")

    from drfold_lib.benchmark.options import DEFAULT_SETTINGS, Options
    from drfold_lib.benchmark.our_runs import ABLATIONS, FULL, WITH_ALIGNMENTS, WITH_TEMPLATES
    from drfold_lib.benchmark.record import read_record
    from drfold_lib.benchmark.run import run_benchmark
    from drfold_lib.pipeline.configuration import load_settings

    if repeat:
        options, record = read_record(repeat, output)
    else:
        settings = load_settings(config, given | {"output": output}, DEFAULT_SETTINGS)
        implied = {FULL: True, WITH_TEMPLATES: settings.library, WITH_ALIGNMENTS: alignments}
        names = _words(runs) or [name for name, wanted in implied.items() if wanted]
        names = [name for name in names if name != "none"] + list(ABLATIONS if ablations else ())
        options, record = Options(settings=settings, runs=tuple(names), **chosen), None
    say = functools.partial(typer.echo, err=True)
    page = run_benchmark(options, cores, profile, record, share, say)
    typer.echo(page.read_text(encoding="utf-8"), nl=False)


def _contact_scores(folder: Path, families: Path | None, config: Path | None, output: Path) -> str:
    from drfold_lib.benchmark.contact_sets import run_contact_sets
    from drfold_lib.benchmark.labelled_chains import CHAINS_FILE
    from drfold_lib.benchmark.options import DEFAULT_SETTINGS
    from drfold_lib.pipeline.configuration import load_settings

    places = {"targets": folder / CHAINS_FILE, "output": output}
    settings = load_settings(config, places, DEFAULT_SETTINGS)
    table = run_contact_sets(folder, output, settings.contacts_weights, families)
    return table.round(3).to_string(index=False, na_rep="-")


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _words(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _named_folder(text: str) -> tuple[str, Path]:
    """`NAME=FOLDER`, or a folder that gives the method its name."""
    name, sign, folder = text.partition("=")
    if not sign or Path(text).is_dir():
        return Path(text).resolve().name, Path(text)
    if not (name.strip() and folder):
        raise InputError(f"--method {text!r} lacks a name or a folder; write NAME=FOLDER")
    return name.strip(), Path(folder)
