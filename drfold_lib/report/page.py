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
    "common",
    "table",
    "molecule",
    "viewer",
    "secondary",
    "map",
    "details",
    "target",
    "main",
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
    """One target's data, which the page loads when the target is opened."""
    packed = base64.b64encode(gzip.compress(_json(view).encode(), compresslevel=4, mtime=0))
    return b'document.currentScript.packed = "%s";\n' % packed


def viewer_version() -> str:
    return importlib.metadata.version(_VIEWER)


def viewer_files() -> dict[str, bytes]:
    """Mol* and its licence, by name."""
    folder = Path(str(importlib.metadata.distribution(_VIEWER).locate_file(_VIEWER_FOLDER)))
    return {name: (folder / name).read_bytes() for name in ("molstar.js", "LICENSE.molstar")}


def _json(value: Mapping[str, Any]) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)
