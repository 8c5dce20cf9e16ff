"""The causes of syntax errors that come from a Chinese keyboard, from pasted formulas and from Octave."""

import re
import unicodedata

from nnlm_lab.checker.trial import Diagnosis
from nnlm_lab.language import N_, _

_TEXT_OR_COMMENT = r"""(?<![\w)\].])[rf]?('[^']*'|"[^"]*")|#.*"""
# Each is a pattern for a line without its text and comments, a cause and advice.
_OCTAVE = (
    (
        r"^%|;\s*%|\s%\s*\w+ \w+",
        N_("it starts a comment with %, as Octave does."),
        N_("In Python a comment starts with #."),
    ),
    (
        r"[\w)\].]'(?![\w\]:])",
        N_("it transposes with ', as Octave does."),
        N_("In Python ' starts a text. NumPy's transpose is .T, and its matrix product is @."),
    ),
    (
        r"(\b[^\W\d]\w*|[)\]\s])\.[*/^]",
        N_("it uses Octave's .*, ./ or .^, which Python does not have."),
        N_("In NumPy *, / and ** already work entry by entry, with no dot."),
    ),
    (
        r"^for \w+\s*=",
        N_("it has a loop in Octave's form."),
        N_("Python writes `for i in range(n):`, counts from 0, and needs no `end`."),
    ),
)


def from_syntax_error(message: str, line: str) -> Diagnosis:
    """`message` is Python's own."""
    return Diagnosis("syntax_error", *_explained(message, line))


def _explained(message: str, line: str) -> tuple[str, str]:
    if found := re.search(r"character .*U\+([0-9A-F]{4})\b", message):
        return _odd_character(chr(int(found[1], 16)))
    code = re.sub(_TEXT_OR_COMMENT, "text", line)
    for pattern, cause, advice in _OCTAVE:
        if re.search(pattern, code):
            return _(cause), _(advice)
    return _("Python cannot read this code."), _("Look at that line, its indentation and the line above.")


def _odd_character(sign: str) -> tuple[str, str]:
    if not sign.isprintable():
        return (
            _("it has a full-width or invisible space, which Python cannot read."),
            _("Type the spaces of that line again, with your keyboard set to English."),
        )
    if unicodedata.east_asian_width(sign) in "WF" or sign in "‘’“”":
        return (
            _("it has the full-width or curly sign `{sign}`, as a Chinese keyboard types it.", sign=sign),
            _("Code needs plain ASCII punctuation. Set your keyboard to English, and type that sign again."),
        )
    if sign in "−–—‐‑":
        return (
            _("it has the printed minus sign `{sign}`, which comes with a pasted formula.", sign=sign),
            _("It only looks like Python's minus. Delete it, and type - on your keyboard."),
        )
    return (
        _("it has the sign `{sign}`, which is not part of Python.", sign=sign),
        _("A pasted formula brings such signs. Type it again with Python's own, such as *, / and **."),
    )
