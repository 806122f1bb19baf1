"""Run a prediction script of DRfold's with networks that keep their random first weights.

Usage: python without_weights.py MEMBERS SCRIPT [ARGUMENTS]
"""

import os
import runpy
import sys
from pathlib import Path
from unittest.mock import patch

import torch


def main() -> None:
    members, script = int(sys.argv[1]), Path(sys.argv[2])
    sys.argv, sys.path[0] = sys.argv[2:], str(script.parent)
    listdir = os.listdir

    def with_weights(folder: str = ".") -> list[str]:
        if folder == str(script.with_name("model")):
            return [f"model_{index}" for index in range(members)]
        return listdir(folder)

    with (
        patch.object(os, "listdir", with_weights),
        patch.object(torch, "load"),
        patch.object(torch.nn.Module, "load_state_dict"),
    ):
        runpy.run_path(str(script), run_name="__main__")


if __name__ == "__main__":
    main()
