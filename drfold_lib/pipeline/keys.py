"""The key of each result: a hash of its inputs, its settings, and the code that makes it."""

import hashlib
import importlib.metadata
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from drfold_lib.errors import InputError
from drfold_lib.pipeline import store
from drfold_lib.pipeline.stages import MEMBER_STAGES, STAGES

_PACKAGE = Path(__file__).parents[1]
#: The settings that each stage's result depends on, apart from the contents of files.
_SETTINGS = {
    "templates": ("max_template_date",),
    "e2e": ("threads", "float32", "withhold"),
    "geometry": ("threads", "float32", "withhold"),
    "contacts": ("threads", "float32"),
    "fold": ("fold", "models", "seed"),
    "minimise": ("minimise_steps", "threads"),
    "rank": ("work_folder",),
    "evaluate": ("metrics",),
}
#: For each stage, the keys of its results for one molecule: one for each ensemble member.
Keys = dict[str, list[str]]


def digest(*parts: str) -> str:
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=16).hexdigest()


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def source_version(stage: str) -> str:
    """A hash of our code for the stage, and of the tables that lie beside it."""
    sources = [_PACKAGE / "pipeline" / name for name in ("step.py", "steps.py")]
    for name in ("structure", *STAGES[stage].code):
        place = _PACKAGE / name
        sources += [place] if place.suffix else sorted(filter(Path.is_file, place.glob("[!.]*")))
    return digest(*map(file_digest, sources))


@cache
def code_version(stage: str) -> str:
    """Changes with every upgrade that could change the stage's results."""
    releases = map(importlib.metadata.version, STAGES[stage].libraries)
    return digest(str(store.FORMAT), source_version(stage), *releases)


def stage_salts(settings: Mapping[str, Any], contents: Mapping[str, str]) -> Keys:
    """What every target of a run has in common, for each stage and member.

    `contents` holds a digest of the library, the database and each weights file, by path. A stage
    that the settings leave out has no member.
    """
    files = {stage: [[path] for path in settings[f"{stage}_weights"]] for stage in MEMBER_STAGES}
    for stage, paths in (
        ("homologues", [settings["database"]]),
        ("templates", [settings["library"]]),
        ("contacts", settings["contacts_weights"]),
    ):
        files[stage] = [paths] if any(paths) else []
    salts = {}
    for stage in STAGES:
        chosen = json.dumps([settings[name] for name in _SETTINGS.get(stage, ())], sort_keys=True)
        salts[stage] = [
            digest(stage, code_version(stage), chosen, *(contents[path] for path in member))
            for member in files.get(stage, [[]])
        ]
    return salts


def molecule_keys(
    salts: Keys,
    chains: tuple[str, ...],
    known: tuple[int, ...] | None,
    given: Mapping[str, str] | None = None,
) -> Keys:
    """Keys follow from one another, so they are all known before any result exists.

    `given` holds, by stage, a digest of what else the user gave that stage to read.
    """
    given, keys = given or {}, Keys()
    sequence, pairs = repr(chains), repr(known)
    for name in STAGES:
        own = (sequence, given.get(name, ""), "" if name == "alignment" else pairs)
        upstream = [key for need in needs(name, keys) for key in keys[need]]
        if name == "homologues":
            wanted = "alignment" not in given
        else:
            wanted = name != "alignment" or name in given or bool(upstream)
        keys[name] = [digest(salt, *own, *upstream) for salt in salts[name] if wanted]
    return keys


def needs(stage: str, keys: Keys, work_folder: bool = False) -> tuple[str, ...]:
    """The stages that `stage` reads for the molecule with these keys."""
    more = keys["alignment"] if stage == "fold" else work_folder
    return STAGES[stage].waits_for if more else STAGES[stage].needs
