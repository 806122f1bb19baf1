"""The defaults that depend on what a result folder was made with."""

import os
from pathlib import Path

from drfold_lib.features.templates.default import default_folder
from drfold_lib.features.templates.library import LIBRARY_FILE, Library
from drfold_lib.networks.contact_weights import SHIPPED_CONTACT_WEIGHTS
from drfold_lib.pipeline.results.documents import read_document
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.settings import Settings


def folder_defaults(output: object) -> dict[str, object]:
    """The library that `drfold library fetch` filled, unless the folder was made without it; and
    the whole contact ensemble if the folder has its maps, which one member's must not replace."""
    results = ResultFolder(Path(os.path.expanduser(str(output))))  # noqa: PTH111
    run, library = results.current_run(), default_folder()
    earlier = read_document(run / "plan.json").get("settings", {}) if run else {}
    fits = earlier.get("library") == str(library) if run else not results.predictions.exists()
    found: dict[str, object] = {}
    if fits and (library / LIBRARY_FILE).is_file():
        found["library"] = library
    if earlier.get("contacts_weights") == list(map(str, SHIPPED_CONTACT_WEIGHTS)):
        found["contacts_weights"] = SHIPPED_CONTACT_WEIGHTS
    return found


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
