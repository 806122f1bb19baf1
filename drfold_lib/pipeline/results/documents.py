"""The workflow's own small files: JSON with a format version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from drfold_lib.files import atomic_path

FORMAT = 1


def write_document(path: Path, content: Mapping[str, Any]) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps({"format": FORMAT, "content": content}, default=_plain))


def read_document(path: Path) -> dict[str, Any]:
    """The content; empty if the file is absent, cut short or of another format."""
    try:
        document = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return document["content"] if document.get("format") == FORMAT else {}


def _plain(value: Any) -> Any:
    return vars(value)
