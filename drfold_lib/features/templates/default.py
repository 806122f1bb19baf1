"""The library that `drfold library fetch` fills, and that predictions use, unless told another."""

from pathlib import Path

import platformdirs


def default_folder() -> Path:
    """In the user's data folder, which `XDG_DATA_HOME` moves."""
    return platformdirs.user_data_path("drfold", appauthor=False) / "library"
