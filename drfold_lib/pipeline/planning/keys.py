"""The key of each result: a hash of its inputs, its settings, and the code that makes it."""

import importlib.metadata
import json
import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from drfold_lib.hashes import digest, file_digest
from drfold_lib.pipeline import PACKAGE, WORKFLOW
from drfold_lib.pipeline.results import store
from drfold_lib.pipeline.stages import STAGES, upstream

_IMPORT = re.compile(
    r"^\s*from drfold_lib(?!\.pipeline\.planning)([\w.]*) import (\([^)]*\)|.*)", re.M
)
_STAGE_FOLDER = PACKAGE / "pipeline" / "stages"
#: For each stage, the keys of its results for one molecule: one for each ensemble member.
Keys = dict[str, list[str]]


def source_files(stage: str) -> set[Path]:
    """The stage's file, all the modules that it imports, and the tables that they read.

    What another stage imports is in that stage's key, and the planner's code is in none.
    """
    own = _STAGE_FOLDER / f"{stage}.py"
    found, waiting = {own}, [own]
    while waiting:
        for module in _imports(waiting.pop()) - found:
            found.add(module)
            is_stage = module.parent == _STAGE_FOLDER and module.stem in STAGES
            if not (is_stage or module.parent == _STAGE_FOLDER.parent):
                waiting.append(module)
    return found


@cache
def _imports(module: Path) -> frozenset[Path]:
    if module.suffix != ".py":
        return frozenset()
    text, candidates = module.read_text(encoding="utf-8"), []
    for package, names in _IMPORT.findall(text):
        place = PACKAGE.joinpath(*package.split("."))
        candidates += [place, *(place / name for name in re.findall(r"\b[a-z_]\w*", names))]
    beside = [path for path in module.parent.iterdir() if path.suffix not in ("", ".py")]
    tables = [path for path in beside if f'{path.suffix}"' in text]
    return frozenset(filter(Path.is_file, [*(p.with_suffix(".py") for p in candidates), *tables]))


@cache
def source_version(stage: str) -> str:
    return digest(*map(file_digest, sorted(source_files(stage))))


@cache
def code_version(stage: str) -> str:
    """Changes with every upgrade that could change the stage's results."""
    declared = STAGES[stage]
    releases = map(importlib.metadata.version, ("numpy", *declared.libraries))
    pins = file_digest(WORKFLOW / "envs" / f"{declared.environment}.yaml")
    return digest(str(store.FORMAT), source_version(stage), pins, *releases)


class KeyMaker:
    """The keys of one run. They follow from one another, so all are known before any result is."""

    def __init__(self, settings: Mapping[str, Any], contents: Mapping[str, str]) -> None:
        """`contents` holds a digest of each file that is named, by path."""
        self._contents = contents
        self._given = {name: stage.given_names for name, stage in STAGES.items()}
        #: What all targets have in common, for each stage and member.
        self._common: Keys = {}
        for name, stage in STAGES.items():
            chosen = self.digest_of([settings[setting] for setting in stage.settings])
            self._common[name] = [
                digest(name, code_version(name), chosen, self.digest_of(member))
                for member in (settings[stage.members] if stage.members else [None])
            ]

    def digest_of(self, value: Any) -> str:
        """Of JSON values, in which a file counts by its contents."""
        return digest(json.dumps(self._by_contents(value), sort_keys=True))

    def keys(self, chains: tuple[str, ...], given: Mapping[str, str], has: Collection[str]) -> Keys:
        """`given` holds a digest of each thing that the target was given."""
        keys, sequence = Keys(), repr(chains)
        for name, stage in STAGES.items():
            keys[name] = []
            if stage.runs_if(has):
                own = [given.get(each, "") for each in self._given[name]]
                read = [key for earlier in stage.reads_with(has) for key in keys[earlier]]
                keys[name] = [digest(each, sequence, *own, *read) for each in self._common[name]]
        return keys

    def _by_contents(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(self._by_contents, value))
        return self._contents.get(value, value) if isinstance(value, str) else value


def inputs_digest(stage: str, given: Mapping[str, str]) -> str:
    """Of what the user gave with a target, as far as it can reach this stage's result."""
    return digest(*(f"{name} {given[name]}" for name in _reaching(stage) if name in given))


@cache
def _reaching(stage: str) -> list[str]:
    return sorted({name for earlier in upstream(stage) for name in STAGES[earlier].given_names})
