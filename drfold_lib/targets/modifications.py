"""Modified nucleotides as vendors, MODOMICS and the wwPDB write them, and their parents."""

import re
from collections.abc import Callable

from drfold_lib.errors import InputError

#: The one-letter codes of MODOMICS and tRNAdb, by parent. Inosine pairs as G does, so it counts as
#: one, here as in structure files.
_MODOMICS = {
    code: parent
    for parent, codes in {
        "A": 'H"/+*=6E[^`',
        "C": "<%BM?'}>°",
        "G": ";KL#R|7(Q89YWIO",
        "U": "{2J41S3V5!$X,)~DPΨ]ZTF\\",
    }.items()
    for code in codes
}
#: Those that are also IUPAC's codes, vendors' marks, gaps or separators.
_SHARED = frozenset("RYSWKMBDHVXTIΨ*+/,;|~")
#: The base that a code names, where that is not its own parent.
_PARENT = {"T": "U", "D": "U", "Y": "U", "Ψ": "U", "ψ": "U", "I": "G"}
#: What vendors put on a strand's end: a phosphate, a tag, a dye or a quencher.
_END_GROUP = re.compile(
    r"[53]?'?-?(p{1,3}|OH|Phos|Bio(tin|sg|TEG)?|Btn|(6-?)?(FAM|TAMRA|TAMSp|JOE|ROX)N?|HEX|TET|FITC"
    r"|Cy[\d.]+(Sp)?|(Alex|ATTO)\w+|BHQ[_-]?\d|IA[Bb]\w+|Am(MO|MC\d+)|ThioMC\d(-D)?|DigN|Chol\w*)",
    re.IGNORECASE,
)
_BARE_END = re.compile(r"(?<![^&])(p{1,3}-?(?=[A-Z])|(P|HO|OH)-)|(-OH|-P|(?<=[A-Z])-?p)(?![^&])")
_ENCLOSED = re.compile(
    r"/[53i][\w.-]{1,30}/|[rd]\([ACGUT]+\)|\([\w+][\w,'.+-]{0,30}\)|\[[\w+][\w,'.+-]{0,30}\]"
)
#: `m6A`, `Am`, `2flU`, `+A` and `Ψ` in brackets; and IDT's `/i2FG/` and `/iMe-dC/`.
_SHORT_NAME = re.compile(r"(?:[a-z\d,'+]*|2'?-?(?:F|OMe|MOE)-?)([ACGUTIDYΨψ])[mf]?")
_IDT_NAME = re.compile(r"[53i](?:2F|2MOEr|(?:N6)?Me-[dr]|Invd|Biod|Fluor|deoxy|5Br-d)([ACGUTI])")
#: A sugar's code before its base, as most vendors have it, or after it, as Alnylam has.
_PREFIXED = re.compile(r"[rmfd+]([ACGUTIN])|([IΨψ])|\*")
_SUFFIXED = re.compile(r"([ACGUT])[mf]|s|" + _PREFIXED.pattern)
_SUFFIX = re.compile(r"[ACGUT][mf](?![ACGUTIN])")
_CASE_LOST = re.compile(r"([RMD][ACGUT]\*?){3}|DTDT|^(M[ACGU]){2}|^([ACGU]S){2}", re.IGNORECASE)
_FIX = "write its parent, or its name in brackets, as (m6A) or (6MZ)"


def with_parents(text: str) -> tuple[str, dict[str, str]]:
    """`text` with a parent for each modification, and those by code; an end group's is empty."""
    found: dict[str, str] = {}

    def replace(pattern: re.Pattern[str], parent: Callable[[re.Match[str]], str], text: str) -> str:
        return pattern.sub(lambda code: found.setdefault(code[0], parent(code)), text)

    text = replace(_ENCLOSED, _enclosed, replace(_BARE_END, lambda _: "", text))
    if _is_modomics(text):
        if doubt := re.search("&" if "D" in text else r"[*+/]", text):
            raise InputError(f"{doubt[0]!r} may be a MODOMICS letter here, or not; if so, {_FIX}")
        found |= {code: _MODOMICS[code] for code in text if code in _MODOMICS}
        return text.translate(str.maketrans(_MODOMICS)), found
    if re.fullmatch(r"[A-Z]{4,}(\s*\+\s*[A-Z]{4,})+", text, re.IGNORECASE) and not re.search(
        "[rmfd][ACGUT]", text
    ):
        raise InputError("+ may join chains or mark LNA; join chains with &, and write LNA as (+A)")
    text = replace(_SUFFIXED if _SUFFIX.search(text) else _PREFIXED, _named_base, text)
    if lost := _CASE_LOST.search(text):
        raise InputError(
            f"{lost[0]!r} may be a vendor's codes or unknown nucleotides; "
            "write codes as rG, mG or dT, and N for an unknown nucleotide"
        )
    return text, found


def _named_base(code: re.Match[str]) -> str:
    base = "".join(code.groups(""))
    return _PARENT.get(base, base)


def _enclosed(code: re.Match[str]) -> str:
    from Bio.Data.PDBData import nucleic_letters_3to1_extended as components

    name, before, after = code[0][1:-1], code.string[: code.start()], code.string[code.end() :]
    if code[0][0] in "rd":
        return name[1:].replace("T", "U")
    if _END_GROUP.fullmatch(name) and (before[-1:] in "&/])" or after[:1] in "&/[("):
        return ""
    if re.fullmatch(r"[ACGUTN]+\d*", name, re.IGNORECASE):
        raise InputError(f"{code[0]!r} may be a repeat or a remark; write each nucleotide plainly")
    if named := (_IDT_NAME if code[0][0] == "/" else _SHORT_NAME).fullmatch(name):
        return _named_base(named)
    if base := components.get(name.upper().ljust(3)):
        return _PARENT.get(base, base)
    raise InputError(f"the modification {code[0]!r} is unknown; {_FIX}")


def _is_modomics(text: str) -> bool:
    """Pseudouridine shows that it is, and so does dihydrouridine beside a code of its own."""
    own = (set(text) & _MODOMICS.keys()) - _SHARED
    plain = sum(map(text.count, "ACGUP")) >= 0.6 * len("".join(text.split()))
    return text.replace("ψ", "").isupper() and plain and ("P" in own or bool(own and "D" in text))
