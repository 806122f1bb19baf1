"""Every setting of the workflow, with its default and its limits."""

import datetime
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from drfold_lib.devices import Device
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.networks.contact_weights import SHIPPED_CONTACT_WEIGHTS
from drfold_lib.networks.predictions import shipped_weights
from drfold_lib.targets.reading import MAX_LENGTH


def _absolute(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold a null character")
    # As in a shell, ~ before a name that is no user's is part of the file's name.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def _of_set(settings: dict[str, Any]) -> tuple[Path, ...]:
    return shipped_weights(settings.get("weights", "latest"))


Location = Annotated[Path, AfterValidator(_absolute)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Ensemble = Annotated[tuple[Location, ...], Field(min_length=1)]


class Settings(BaseModel):
    """Settings of the drfold workflow. Paths are relative to the working directory."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True
    )

    targets: Location
    """A FASTA file or a sheet."""
    output: Location
    """The result folder."""
    models: Annotated[int, Field(ge=1, le=100)] = 5
    """Models to make for each target."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Mixed with each sequence to seed its random choices."""
    max_length: Count = MAX_LENGTH
    """A target with more nucleotides fails at once."""
    library: Location | None = None
    """A template library; null for none. By default, that of `drfold library fetch`."""
    max_template_date: datetime.date | None = None
    """Use only templates released on or before this day, YYYY-MM-DD."""
    database: Location | None = None
    """A FASTA file in which to search for homologues of each target that has no `msa`."""
    weights: Literal["latest", "2020"] = "latest"
    """The set of shipped networks. Those of 2020 have learnt nothing released after that year."""
    e2e_weights: Ensemble = Field(default_factory=_of_set)
    """The end-to-end ensemble: a weights file for each member. It overrules `weights`."""
    geometry_weights: Ensemble = Field(default_factory=_of_set)
    """The geometry ensemble: a weights file for each member. It overrules `weights`."""
    contacts_weights: tuple[Location, ...] = Field(
        default_factory=lambda: SHIPPED_CONTACT_WEIGHTS[:1]
    )
    """The contact ensemble, likewise; [] for no maps. `drfold contacts` takes all that ship."""
    withhold: Literal["secondary", "sequence"] | None = None
    """For ablations: an input that the networks do not get."""
    fold: FoldSettings = Field(default_factory=FoldSettings)
    """The folding stage's own settings."""
    minimise_steps: Annotated[int, Field(ge=0)] | None = None
    """The most minimiser steps for a model. By default the minimiser chooses."""
    metrics: tuple[str, ...] = ("tm", "rmsd", "lddt", "inf_all", "clashscore")
    """The scores of `drfold score` that the summary lists where a native is given."""
    work_folder: bool = False
    """Publish seq.fasta, e2e_*.npy and geo.npy in DRfold's format beside each target's models."""
    keep_stages: bool = False
    """Publish what each stage made under stages/, as a run that stops early does."""
    threads: Count = 1
    """Threads of a search, network or minimisation job. Another value gives other coordinates."""
    float32: bool = False
    """Run the networks in float32, also where bfloat16 is twice as fast."""
    device: Device = "auto"
    """Where the networks run. auto takes a GPU if it can run them, and else the CPU."""
    split_members: bool = False
    """Run each ensemble member as its own job."""
    keep_geometry: bool = True
    """Keep the geometry predictions, which are most of the store, once a target is folded."""
    shard_seconds: Positive = 400
    """The estimated CPU seconds of one shard of targets, over all its stages."""
    max_shards: Count = 80
    """Shards grow past `shard_seconds` rather than exceed this number."""
    target_timeout: Positive | None = None
    """Seconds after which a stage gives up on a target. By default it follows from the length."""
    resource_factor: Positive = 1
    """Multiplies the memory and time that jobs ask for, and the default `target_timeout`."""
    gpu_partition: str | None = None
    """The SLURM partition in which network jobs run, each on one GPU."""

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        # YAML reads yes and no as booleans, which Pydantic would count as 1 and 0.
        switch = cls.model_fields[str(info.field_name)].annotation is bool
        if isinstance(value, bool) and not switch:
            raise ValueError("this setting takes a value, not yes or no")
        return value

    @field_validator(
        "weights", mode="before", json_schema_input_type=Literal["latest", "2020", 2020]
    )
    @classmethod
    def _year_as_name(cls, value: Any) -> Any:
        return str(value).lower()

    @field_validator("max_template_date", mode="before")
    @classmethod
    def _spelled_out(cls, value: Any) -> Any:
        # Pydantic would read 20210101 as seconds since 1970.
        try:
            return None if value is None else datetime.date.fromisoformat(str(value))
        except ValueError:
            raise ValueError("write a date as YYYY-MM-DD") from None

    @field_validator(
        "e2e_weights", "geometry_weights", "contacts_weights", "metrics", mode="before"
    )
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | Path) else value

    @field_validator("metrics")
    @classmethod
    def _known_metrics(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        from drfold_lib.metrics.scores import known_metrics

        return known_metrics(value)

    @field_validator("fold", mode="before")
    @classmethod
    def _empty_section(cls, value: Any) -> Any:
        return {} if value is None else value
