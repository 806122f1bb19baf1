"""Which template library a prediction uses when its settings name none."""

import os
from pathlib import Path

from drfold_lib.features.templates.default import default_folder
from drfold_lib.features.templates.library import LIBRARY_FILE, Library
from drfold_lib.pipeline.results.documents import read_document
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.settings import Settings


def default_library(output: object) -> Path | None:
    """The one that `drfold library fetch` filled, unless the result folder was made without it."""
    folder = default_folder()
    if not (folder / LIBRARY_FILE).is_file():
        return None
    results = ResultFolder(Path(os.path.expanduser(str(output))))  # noqa: PTH111
    if run := results.current_run():
        earlier = read_document(run / "plan.json").get("settings", {}).get("library")
        return folder if earlier == str(folder) else None
    return None if results.predictions.exists() else folder


def library_note(settings: Settings) -> str | None:
    """One line for a user who may not know which library is used, or that none is."""
    folder = default_folder()
    if settings.library == folder:
        library = Library.open(folder)
        return (
            f"library: {folder} ({len(library):,} templates, hash {library.fingerprint[:12]}); "
            "--no-library turns it off"
        )
    if settings.library:
        return None
    if (folder / LIBRARY_FILE).is_file():
        return f"library: none; to use your default one, add --library {folder}"
    return "library: none; run `drfold library fetch` once for more accurate models"
