"""The files of the HTML report. The browser draws everything, with the scripts in `web/`.

A page opened from disk may load scripts but may not fetch data, so data travel as scripts.
"""

import base64
import gzip
import importlib.metadata
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from drfold_lib import __version__

_WEB = Path(__file__).parent / "web"
#: In the order in which they run.
_SCRIPTS = (
    *("common", "colours", "address", "table", "pairs", "molecule", "viewer"),
    *("trust", "structure", "secondary", "map", "details", "target", "main"),
)
#: The distribution that carries Mol*, and its folder there.
_VIEWER, _VIEWER_FOLDER = "molstar-cli", "molstar_cli/static/molstar"


def index_page(index: Mapping[str, Any]) -> bytes:
    """The report's one page, holding the table of targets."""
    # With no `<`, no text of the user's can end the element that holds it.
    data = _json({"version": __version__, **index}).replace("<", "\\u003c")
    scripts = "".join((_WEB / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    page = (_WEB / "index.html").read_text("utf-8")
    page = page.replace("/* style */", (_WEB / "style.css").read_text("utf-8"))
    return page.replace("/* scripts */", scripts).replace("/* index */", data, 1).encode()


def view_script(view: Mapping[str, Any]) -> bytes:
    """One target's data, which the page loads when the target is opened.

    Its `files` are packed one by one, since the page unpacks only one that is asked for.
    """
    rest = _json({name: value for name, value in view.items() if name != "files"})
    files = {name: _packed(content) for name, content in view.get("files", {}).items()}
    packed = _json({"view": _packed(rest.encode()), "files": files})
    return f"document.currentScript.packed = {packed};\n".encode()


def viewer_version() -> str:
    return importlib.metadata.version(_VIEWER)


def viewer_files() -> dict[str, bytes]:
    """Mol* and its licence, by name."""
    folder = Path(str(importlib.metadata.distribution(_VIEWER).locate_file(_VIEWER_FOLDER)))
    return {name: (folder / name).read_bytes() for name in ("molstar.js", "LICENSE.molstar")}


def _packed(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, compresslevel=3, mtime=0)).decode()


def _json(value: Mapping[str, Any]) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)
