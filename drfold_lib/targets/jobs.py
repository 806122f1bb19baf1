"""Other predictors' jobs: AlphaFold 3's JSON in both dialects, and Boltz's YAML and FASTA."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from drfold_lib.errors import InputError
from drfold_lib.structure.model import CHAIN_NAMES
from drfold_lib.structure.nucleotides import CHAIN_SEPARATOR
from drfold_lib.targets.target import Record

#: In characters. YAML's parser is slow, and JSON's needs many times the text's memory.
MAX_JSON, MAX_YAML = 30_000_000, 200_000
#: Fields that say nothing of the molecule.
_LABELS = re.compile(r"name|description|(note|comment|remark)s?|dialect|version|modelSeeds")
#: Boltz's `>A|rna` and Chai's `>rna|name=A` head the chains of one complex.
_KINDS = "(rna|dna|protein|ccd|smiles|ligand|glycan)"
_CHAIN = re.compile(rf"(\w{{1,4}})\|{_KINDS}(?:\|(.*))?|{_KINDS}\|name=(\S*)", re.IGNORECASE)
_EMPTY: tuple[object, ...] = (None, "", [], False, "empty", "null", "false", "False", "FALSE")


def job_records(text: str, name: str, is_json: bool) -> Iterator[Record]:
    """A record for each job. `name` is for one that has none."""
    import yaml

    if len(text) > (limit := MAX_JSON if is_json else MAX_YAML):
        raise InputError(f"line 1: the job is longer than the limit of {limit:,} characters")
    try:
        # This loader makes only text, lists and mappings, so a chain named NO stays one.
        jobs = json.loads(text) if is_json else yaml.load(text, yaml.BaseLoader)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        said = " ".join(str(error).split())[:300]
        raise InputError(f"as {'JSON' if is_json else 'YAML'}: {said}; mend it") from None
    for number, job in enumerate(jobs if isinstance(jobs, list) else [jobs], start=1):
        if not (isinstance(job, dict) and isinstance(job.get("sequences"), list)):
            raise InputError(
                f"job {number}: no list of sequences; give a job for AlphaFold 3 or Boltz"
            )
        own = str(job["name"]).strip() if isinstance(job.get("name"), str | int) else ""
        yield _with_chains(Record(number, own or name, unit="job"), job)


def as_complex(records: list[Record], name: str) -> list[Record]:
    """One record, if the headers of these FASTA records name the chains of a complex."""
    if not any(_CHAIN.fullmatch(record.id) for record in records):
        return records
    entries = []
    for record in records:
        if not (chain := _CHAIN.fullmatch(record.id)):
            raise InputError(f"line {record.line}: other headers name chains; write >B|rna here")
        fields = {"id": chain[1] or chain[5], "sequence": record.sequence, "msa": chain[3]}
        entries.append({(chain[2] or chain[4]).lower(): fields})
    structure = CHAIN_SEPARATOR.join(record.structure for record in records if record.structure)
    problem = max(record.problem for record in records)
    whole = Record(records[0].line, name, structure=structure, problem=problem)
    return [_with_chains(whole, {"sequences": entries})]


def _with_chains(record: Record, job: dict[str, Any]) -> Record:
    """`record` with the job's chains, or with the reason why the job cannot be done."""
    try:
        molecules = [each for entry in job["sequences"] for each in _mapping(entry).items()]
        molecules = [(kind, _mapping(fields)) for kind, fields in molecules]
        if others := [_named(*each) for each in molecules if each[0] not in ("rna", "rnaSequence")]:
            raise InputError(f"only RNA is modelled; remove {', '.join(others[:20])}")
        _check_all_read(job, {"sequences"})
        names, chains = [], []
        for _, fields in molecules:
            copies = _copies(fields)
            names += copies
            chains += [_sequence(fields)] * len(copies)
            if len(chains) > len(CHAIN_NAMES):
                raise InputError(f"there are too many chains; give at most {len(CHAIN_NAMES)}")
        alignment = _alignment([fields for _, fields in molecules], len(chains))
    except InputError as error:
        return replace(record, problem=str(error))
    both = zip(names, CHAIN_NAMES, strict=False)
    renamed = [f"{old} is {new}" for old, new in both if old not in ("", new)]
    note = f"in the models, chain {', '.join(renamed)}" if renamed else ""
    return replace(record, sequence=CHAIN_SEPARATOR.join(chains), msa=alignment, note=note)


def _named(kind: str, fields: dict[str, Any]) -> str:
    keys = ("id", "ccd", "ccdCodes", "smiles", "ligand", "ion")
    words = [word for key in keys for word in _listed(fields.get(key)) if isinstance(word, str)]
    kind = re.sub("Chain|Sequence", "", kind).replace("dna", "DNA")
    return " ".join(("the", kind, *words))[:80]


def _copies(fields: dict[str, Any]) -> list[str]:
    """The name of each, which AlphaFold's server leaves empty."""
    names = [_text(name, "id") for name in _listed(fields.get("id", ""))]
    return names * _whole(fields.get("count", 1), "count", len(CHAIN_NAMES))


def _sequence(fields: dict[str, Any]) -> str:
    """With each modification's code in brackets, in place of its nucleotide."""
    alignments = {"unpairedMsa", "unpairedMsaPath", "msa"}
    _check_all_read(fields, {"id", "count", "sequence", "modifications"} | alignments)
    sequence = _text(fields.get("sequence"), "sequence")
    if (modifications := fields.get("modifications")) in _EMPTY:
        return sequence
    letters = list("".join(sequence.split()))
    for each in map(_mapping, _listed(modifications)):
        place = _whole(each.get("basePosition", each.get("position")), "position", len(letters))
        code = _text(each.get("modificationType", each.get("ccd")), "modification")
        letters[place - 1] = f"({code.removeprefix('CCD_')})"
    return "".join(letters)


def _alignment(molecules: list[dict[str, Any]], chains: int) -> str:
    named = (each.get("unpairedMsaPath") or each.get("msa") for each in molecules)
    files = [_text(file, "alignment") for file in named if file not in _EMPTY]
    texts = (_text(each.get("unpairedMsa") or "", "unpairedMsa") for each in molecules)
    if (files and chains > 1) or any(text.count(">") > 1 for text in texts):
        raise InputError(
            "an alignment (unpairedMsa) is read only from a file, and for a single chain; "
            "name it in unpairedMsaPath or in a sheet's msa column, or remove it"
        )
    return "".join(files)


def _check_all_read(fields: dict[str, Any], read: set[str]) -> None:
    for name in sorted(fields.keys() - read):
        if fields[name] not in _EMPTY and not _LABELS.fullmatch(name):
            raise InputError(f"{name!r} would not be read; remove it, or give it in a sheet")


def _mapping(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError("an entry has no named fields; write it as AlphaFold 3 or Boltz takes it")
    return value


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: object, name: str) -> str:
    if not isinstance(value, str | int | float):
        raise InputError(f"the {name} is missing or is not text; add it")
    return str(value)


def _whole(value: object, name: str, most: int) -> int:
    digits = _text(value, name).removesuffix(".0")
    if not (re.fullmatch(r"\d{1,9}", digits) and 1 <= int(digits) <= most):
        raise InputError(f"the {name} is {digits[:20]!r}; give a whole number from 1 to {most}")
    return int(digits)
