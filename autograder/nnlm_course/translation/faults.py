"""What a translation must keep of its source."""

import re

from nnlm_course.translation.passages import CODE, FORMULA

# Each kind is taken out of the text before the next is sought.
_KEPT = {
    "code": CODE,
    "formulas": FORMULA,
    "links": re.compile(r"(?<=\])\([^()\s]+\)|https?://[!-'*-~]+[\w/]", re.A),
    "fields": re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]"),
    "names": re.compile(r"\b[A-Za-z]\w+(?:[._][A-Za-z0-9]\w*)+|\b[A-Za-z]\w+(?=\()", re.A),
    "shapes": re.compile(r"\((?:[A-Z][A-Z\d+·]*|in|out|\.\.\.)(?:,(?: [\w+·]+)?)+\)"),
    "numbers": re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?"),
}
_ROW = re.compile(r"^ *(?:\||[-*>] |\d+\. )", re.M)


def faults(source: str, translation: str) -> list[str]:
    ours, theirs, found = _kept(source), _kept(translation), []
    for kind in _KEPT:
        if lost := sorted(ours[kind] - theirs[kind]):
            found.append(f"it lacks the {kind} {'  '.join(lost)}")
        if added := sorted(theirs[kind] - ours[kind]):
            found.append(f"it adds the {kind} {'  '.join(added)}")
    if "\n" in source and _ROW.findall(source) != _ROW.findall(translation):
        found.append("its list or table has other rows")
    if _unclosed_emphasis(translation) > _unclosed_emphasis(source):
        found.append("Markdown shows its stars: put punctuation outside of them, or a space beside them")
    return found


def _kept(text: str) -> dict[str, set[str]]:
    found = {}
    for kind, pattern in _KEPT.items():
        found[kind] = {each.replace(",", "") if kind == "numbers" else each for each in pattern.findall(text)}
        text = pattern.sub(" ", text)
    return found


def _unclosed_emphasis(text: str) -> int:
    """In CommonMark, stars between a letter outside and punctuation inside are no emphasis."""
    text = CODE.sub("``", FORMULA.sub("$$", text))
    return sum(
        (text[: pair.start()][-1:].isalnum() and not pair[2][0].isalnum())
        or (text[pair.end() :][:1].isalnum() and not pair[2][-1].isalnum())
        for pair in re.finditer(r"(\*\*?)([^*\s](?:[^*]*[^*\s])?)\1", text)
    )
