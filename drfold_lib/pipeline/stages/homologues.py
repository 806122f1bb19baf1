"""An alignment from the user's database, by BLAST and then Infernal."""

from pathlib import Path
from typing import TYPE_CHECKING

from drfold_lib.features.alignments.alignment import Alignment
from drfold_lib.pipeline.declaration import Cost, Output, Stage
from drfold_lib.pipeline.results.store import Arrays, pack
from drfold_lib.pipeline.task import Task, unchanged

if TYPE_CHECKING:
    from drfold_lib.pipeline.planning.plan import Plan


def database_index(plan: "Plan") -> Path:
    """The folder of the database's index, which is made unless an earlier job has."""
    from drfold_lib.features.alignments.search import index_database

    path = plan.settings["database"]
    folder = plan.results.work / "databases" / plan.contents[path]
    if not (folder / "complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        index_database(unchanged(path, plan.contents[path]), folder)
        (folder / "complete").touch()
    return folder


def search_database(task: Task) -> Arrays:
    from drfold_lib.features.alignments.search import search_homologues
    from drfold_lib.features.secondary import predict_pairs

    database, index = Path(task.setting("database")), database_index(task.plan)
    pairs = predict_pairs(task.chains, task.known)
    found = search_homologues(task.chains, pairs, database, index, task.setting("threads"))
    return pack([] if found is None else [found])


def homologue_files(task: Task) -> dict[str, bytes]:
    files = {}
    for found in task.records("homologues", Alignment):
        from drfold_lib.features.alignments.reading import a3m_text

        files["homologues.a3m"] = a3m_text(found).encode()
    return files


STAGE = Stage(
    name="homologues",
    given=("known",),
    settings=("database",),
    run_settings=("threads",),
    runs_if=lambda has: "database" in has and "msa" not in has,
    compute=search_database,
    outputs=(Output.intermediate("homologues", r"homologues\.a3m", homologue_files),),
    cost=Cost(seconds=(5, 20, 20), megabytes=(4000, 0, 40)),
    libraries=("viennarna",),
)
