"""Target sheets: a table with a row for each target."""

import logging
import re
from collections.abc import Iterator

from drfold_lib.errors import InputError
from drfold_lib.targets.delimited import Layout, Table
from drfold_lib.targets.sequences import BACKWARDS, FORWARDS
from drfold_lib.targets.target import Record
from drfold_lib.targets.text import is_missing

_STAND_INS = {
    heading: column
    for column, headings in {
        "id": ("targetid", "target", "name", "seqid", "sequenceid", "sequencename", "oligoname")
        + ("rnaname", "rnaid", "samplename", "sampleid", "sample", "rna"),
        "sequence": ("seq", "rnasequence", "oligosequence"),
        "structure": ("dotbracket", "ss"),
        "msa": ("alignment", "alignments"),
        "restraints": ("contacts", "distances", "constraints"),
    }.items()
    for heading in headings
}
SHEET = Layout(
    required=("id", "sequence"),
    optional=("structure", "shape", "dms", "msa", "restraints", "models", "native")
    + ("reference", "template", "circular"),
    aliases={"reactivities": "shape", "reactivity": "shape", "secondarystructure": "structure"},
    stand_ins=list(_STAND_INS.items()),
)
#: Headings of the user's own records, whatever they hold; and of what may be another strand.
_NOTES = re.compile(r"note|comment|remark|descr|primer|dna|template|wild|wt|parent|origin|refer")
_STRAND = re.compile(r"seq|strand|chain|sense|guide|passenger|partner|complement|rna|oligo|target")
_DIRECTION = re.compile("direction|orientation|polarity")
_COPIES = re.compile("(n|num|number)?(of)?(copies|chains|strands)|copynumber|stoichiometry")
#: A heading such as `restraint file`.
_FILE_HEADING = re.compile("(file|path)(s|names?)?$")
_SEQUENCE = re.compile(r"([ACGUT][rmfd*+]{0,2}){6}", re.IGNORECASE)
_BRACKETS = re.compile(r"(?=.*[(<])[.()\[\]{}<>&x\s]{6,}")
_KNOWLEDGE_FILE = re.compile(r"\.(ct|bpseq|dbn|shape|map|rdat|a[23]m|sto|stk|aln)(\.gz)?$", re.I)

_log = logging.getLogger(__name__)


def sheet_records(table: Table) -> Iterator[Record]:
    heading = table.headings["sequence"]
    if BACKWARDS.search(table.title) or re.search(r"3.*5|revers|complement", heading, re.I):
        raise InputError(
            f"line {table.line}: the column {heading!r} or the title says that the sequence is "
            f"reversed (3' to 5'); {FORWARDS}"
        )
    unread = {name: text for name, text in table.headings.items() if name not in SHEET.columns}
    suspect = [name for name in unread if not _NOTES.search(name)]
    for line, cells, problem in table.rows:
        given = {name: cell for name, cell in cells.items() if not is_missing(cell)}
        for name in suspect:
            if name in given and (fault := _left_out(name, given)):
                problem = problem or f"the column {unread[name]!r} {fault}, or rename it notes"
        read = {name: given[name] for name in SHEET.columns if name in given}
        # Text such as NA is a fine id.
        yield Record(line, problem=problem, **(read | {"id": cells.get("id", "")}))
    if named := ", ".join(repr(text) for text in unread.values() if text):
        _log.warning("note: not reading %s; the columns are %s", named, ", ".join(SHEET.columns))


def _left_out(name: str, cells: dict[str, str]) -> str:
    """How a cell of an unknown column may be meant to change the result, with the fix."""
    cell, chains = cells[name][:200], cells.get("sequence", "").count("&") + 1
    if BACKWARDS.match(cell) or (_DIRECTION.search(name) and re.match("3|rev", cell.lower())):
        return "says 3' to 5'; reverse the sequence and remove the column"
    # CASP writes two copies of one chain and one of another as A2B1.
    counts = _COPIES.fullmatch(name) and re.fullmatch(r"\d+|([A-Z]\d+)+", cell)
    if counts and sum(map(int, re.findall(r"\d+", cell))) != chains:
        return "counts copies; write each chain out, with & between them"
    if cell.lower() == "circular" and "circular" not in cells:
        return "says circular; name it circular"
    if _STRAND.search(name) and _SEQUENCE.search(cell) and not cell.startswith(">"):
        return "holds a second sequence; join chains with & in one cell"
    if "structure" not in cells and _BRACKETS.fullmatch(cell):
        return "holds dot-bracket; name it structure"
    stem = _FILE_HEADING.sub("", name)
    meant = (_STAND_INS.get(each) or SHEET.aliases.get(each, each) for each in (stem, f"{stem}s"))
    of_ours = stem != name and not set(meant).isdisjoint(SHEET.optional)
    if of_ours or _STAND_INS.get(name, "id") != "id" or _KNOWLEDGE_FILE.search(cell):
        return f"would not be read; move it to one of {', '.join(SHEET.optional)}"
    return ""
