"""`record.json`: what a benchmark was made from, enough to make it again."""

import importlib.metadata
import json
import platform
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from drfold_lib import __version__
from drfold_lib.benchmark.cases import Case
from drfold_lib.benchmark.families import seed_files
from drfold_lib.benchmark.labelled_chains import input_files
from drfold_lib.benchmark.methods import Method
from drfold_lib.benchmark.options import DEFAULT_SETTINGS, Options
from drfold_lib.benchmark.our_runs import run_settings
from drfold_lib.benchmark.overlap import KnownChains
from drfold_lib.errors import InputError
from drfold_lib.features.templates.library import Library
from drfold_lib.hashes import digest, file_digest
from drfold_lib.networks.contact_weights import SHIPPED_CONTACT_WEIGHTS
from drfold_lib.networks.predictions import shipped_weights
from drfold_lib.pipeline.planning.keys import source_version
from drfold_lib.pipeline.stages import STAGES
from drfold_lib.targets.target import Target
from drfold_lib.targets.text import read_text

FORMAT = 1
_LIBRARIES = ("biopython", "gemmi", "numpy", "pandas", "scipy", "snakemake")
Record = dict[str, Any]


def make_record(
    options: Options,
    cases: list[Case],
    alignments: dict[str, Path],
    others: list[Method],
    training: KnownChains | None,
) -> Record:
    settings = options.settings
    # Shipped weights lie elsewhere in another installation. Their checksums identify them.
    shipped = dict.fromkeys(("e2e_weights", "geometry_weights"), shipped_weights(settings.weights))
    shipped["contacts_weights"] = SHIPPED_CONTACT_WEIGHTS
    left_out = {"output", *(key for key in shipped if getattr(settings, key) == shipped[key])}
    return {
        "format": FORMAT,
        "options": options.model_dump(mode="json", exclude={"settings": left_out}),
        "runs": {
            name: run_settings(name, settings).model_dump(
                mode="json", exclude={"targets", "output"}
            )
            for name in options.runs
        },
        "seed": settings.seed,
        "versions": _versions(),
        "checksums": _checksums(options, cases, alignments, others, training),
    }


def read_record(path: Path, output: Path) -> tuple[Options, Record]:
    """The recorded options, for a run into `output`, and the whole record."""
    text = read_text(path)
    try:
        record = json.loads(text)
        if record["format"] != FORMAT:
            raise InputError(f"{path}: record format {record['format']} needs another drfold")
        record |= {name: dict(record[name]) for name in ("checksums", "versions")}
        settings = DEFAULT_SETTINGS | record["options"]["settings"] | {"output": output}
        return Options.model_validate(record["options"] | {"settings": settings}), record
    except InputError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: not a benchmark's record; give its record.json") from None


def differences(earlier: Record, record: Record, part: str) -> list[str]:
    """The names under `part` whose values are not the same in both."""
    old, new = earlier[part], record[part]
    return [name for name in old | new if old.get(name) != new.get(name)]


def _knowledge(target: Target) -> str:
    """A digest of what the sheet's cells and the files that they name say of a target."""
    files = (*filter(None, [target.msa]), *target.models, *target.distances)
    values = (target.known, target.reactivities, target.restraints)
    return digest(*map(repr, values), *map(file_digest, files))


def _versions() -> dict[str, str]:
    libraries = {*_LIBRARIES, *(name for stage in STAGES.values() for name in stage.libraries)}
    return {
        "drfold": __version__,
        "drfold source": digest(*map(source_version, STAGES)),
        "python": platform.python_version(),
        "platform": platform.platform(),
    } | {name: importlib.metadata.version(name) for name in sorted(libraries)}


def _checksums(
    options: Options,
    cases: list[Case],
    alignments: dict[str, Path],
    others: list[Method],
    training: KnownChains | None,
) -> dict[str, str]:
    """By what each input is, so that inputs may move."""
    settings = options.settings
    files = {"targets": settings.targets, "labels": options.labels, "database": settings.database}
    for stage in ("e2e", "geometry", "contacts") if options.runs or options.contacts else ():
        for member, path in enumerate(getattr(settings, f"{stage}_weights"), start=1):
            files[f"{stage} weights {member}"] = path
    files |= {f"table of scores {index}": path for index, path in enumerate(options.scores, 1)}
    files |= {f"native of {case.target.id}": case.native for case in cases}
    files |= {f"alignment of {name}": path for name, path in alignments.items()}
    contact_files = input_files(options.contacts) if options.contacts else []
    contact_files += seed_files(options.families) if options.families else []
    files |= {f"{path.name} of the contact sets": path for path in contact_files}
    for other in others:
        files |= {
            f"{other.name}'s model {rank} of {name}": model
            for name, prediction in other.predictions.items()
            for rank, model in enumerate(prediction.models, start=1)
        }
    checksums = {name: file_digest(path) for name, path in files.items() if path}
    checksums |= {f"knowledge of {case.target.id}": _knowledge(case.target) for case in cases}
    if settings.library:
        checksums["library"] = Library.open(settings.library).fingerprint
    return checksums | ({"training chains": training.checksum} if training else {})
