"""`python -m drfold_lib.training`: train on a packed data set where `drfold` is not installed."""

import argparse
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.training.options import HELP, Options
from drfold_lib.training.trainer import train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m drfold_lib.training")
    parser.add_argument(
        "data", type=Path, nargs="+", help="Data sets from `drfold train --pack-only`."
    )
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--validation", type=Path)
    parser.add_argument("--cores", type=int, default=1)
    for name, default in vars(Options()).items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(default, bool):
            parser.add_argument(flag, action="store_true", help=HELP[name])
        else:
            kind = Path if default is None else type(default)
            parser.add_argument(flag, type=kind, default=default, help=HELP[name])
    given = parser.parse_args()
    try:
        options = Options(**{name: getattr(given, name) for name in HELP})
        print(train(given.data, given.out, options, given.validation, given.cores))
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
