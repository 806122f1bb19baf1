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
from drfold_lib.pipeline.stages import NETWORK_STAGES, STAGES

_PACKAGE = Path(__file__).parents[1]
#: The settings that each stage's result depends on, apart from the contents of files.
_SETTINGS = {
    "templates": ("max_template_date",),
    "e2e": ("threads", "withhold"),
    "geometry": ("threads", "withhold"),
    "fold": ("fold", "models", "seed"),
    "minimise": ("minimise_steps", "threads"),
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
    sources = [_PACKAGE / "pipeline" / "steps.py"]
    for package in ("structure", *STAGES[stage].code):
        sources += sorted(path for path in (_PACKAGE / package).glob("[!.]*") if path.is_file())
    return digest(*map(file_digest, sources))


@cache
def code_version(stage: str) -> str:
    """Changes with every upgrade that could change the stage's results."""
    releases = map(importlib.metadata.version, STAGES[stage].libraries)
    return digest(str(store.FORMAT), source_version(stage), *releases)


def stage_salts(settings: Mapping[str, Any], contents: Mapping[str, str]) -> Keys:
    """What every target of a run has in common, for each stage and member.

    `contents` holds a digest of the library and of each weights file, by path.
    """
    files = {stage: settings[f"{stage}_weights"] for stage in NETWORK_STAGES}
    files["templates"] = [settings["library"]] if settings["library"] else []
    salts = {}
    for stage in STAGES:
        chosen = json.dumps([settings[name] for name in _SETTINGS.get(stage, ())], sort_keys=True)
        members = [contents[path] for path in files[stage]] if stage in files else [""]
        salts[stage] = [digest(stage, code_version(stage), chosen, member) for member in members]
    return salts


def molecule_keys(salts: Keys, chains: tuple[str, ...], known: tuple[int, ...] | None) -> Keys:
    """Keys follow from one another, so they are all known before any result exists."""
    keys: Keys = {}
    molecule = digest(repr(chains), repr(known))
    for name, stage in STAGES.items():
        upstream = [key for need in stage.needs for key in keys[need]]
        keys[name] = [digest(salt, molecule, *upstream) for salt in salts[name]]
    return keys
