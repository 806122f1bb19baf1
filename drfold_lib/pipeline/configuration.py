"""Settings from a YAML file and the command line, refused with their line and a fix."""

import dataclasses
import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from drfold_lib.errors import InputError
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.pipeline.settings import Settings
from drfold_lib.targets.text import read_text

#: A setting's name, after those of the sections around it.
_Name = tuple[str, ...]


def load_settings(
    path: Path | None, overrides: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> Settings:
    """The settings in the file at `path`, if any, under `overrides` and over `defaults`."""
    values, places = _read(path) if path else ({}, {})
    places = {name: place for name, place in places.items() if name[0] not in overrides}
    return check_settings({**(defaults or {}), **values, **overrides}, places)


def check_settings(values: Mapping[str, Any], places: Mapping[_Name, str]) -> Settings:
    """Validate `values`. `places` says where each stands, for the message."""
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = tuple(part for part in fault["loc"] if isinstance(part, str))
        place = places.get(name) or places.get(name[:1], "settings")
        raise InputError(f"{place}: {_explained(name, fault)}") from None
    if settings.max_template_date and not settings.library:
        place = places.get(("max_template_date",), "settings")
        raise InputError(f"{place}: max_template_date needs a library; give one or drop the date")
    return settings


def setting_places(path: Path) -> dict[_Name, str]:
    """The file and line of each setting in a YAML file."""
    return _read(path)[1]


def schema_text() -> str:
    """The JSON schema of the settings, as YAML."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schema |= Settings.model_json_schema()
    # The command line supplies these two.
    del schema["required"]
    return "# Written by `drfold schema`.\n" + yaml.safe_dump(schema, sort_keys=False, width=100)


def _read(path: Path) -> tuple[dict[str, Any], dict[_Name, str]]:
    text = read_text(path)
    try:
        values, root = yaml.safe_load(text), yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        cause = " ".join(str(getattr(error, "problem", error)).split())
        raise InputError(f"{place}: {cause}; write YAML, as `name: value`, with no tabs") from None
    if values is None:
        return {}, {}
    if not isinstance(values, dict):
        raise InputError(f"{path}: no settings here; write one on each line, as `name: value`")
    return {str(name): value for name, value in values.items()}, _places(path, root, ())


def _places(path: Path, node: yaml.Node, section: _Name) -> dict[_Name, str]:
    places: dict[_Name, str] = {}
    for key, value in node.value:
        name, place = (*section, str(key.value)), f"{path}, line {key.start_mark.line + 1}"
        if name in places:
            raise InputError(f"{place}: {'.'.join(name)} is set twice; keep one")
        places[name] = place
        if isinstance(value, yaml.MappingNode) and not section:
            places |= _places(path, value, name)
    return places


def _explained(name: _Name, fault: Mapping[str, Any]) -> str:
    dotted = ".".join(name)
    if fault["type"] == "missing":
        return f"{dotted} is not set; add it"
    if fault["type"] not in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{dotted} is {fault['input']!r}: {fault['msg'].removeprefix('Value error, ')}"
    known = [*Settings.model_fields, *(f"fold.{f.name}" for f in dataclasses.fields(FoldSettings))]
    near = difflib.get_close_matches(dotted.lower(), known, 1)
    fix = f"did you mean {near[0]!r}?" if near else "`drfold schema` lists the settings"
    return f"unknown setting {dotted!r}; {fix}"
