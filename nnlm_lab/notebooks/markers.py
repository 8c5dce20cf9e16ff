"""nbgrader's blocks in a master's cell: from BEGIN to END of a solution, hidden tests or a mark scheme.

As in nbgrader, a marker may stand anywhere in its line. A block left open runs to the end of the cell.
"""

import re

SOLUTION, HIDDEN_TESTS, MARK_SCHEME = "SOLUTION", "HIDDEN TESTS", "MARK SCHEME"
MARKER = rf"(?:BEGIN|END) (?:{SOLUTION}|{HIDDEN_TESTS}|{MARK_SCHEME})"  # A pattern for any one.
_BLOCK = re.compile(
    rf"^(?P<indent>[ \t]*).*BEGIN (?P<kind>{SOLUTION}|{HIDDEN_TESTS}|{MARK_SCHEME}).*\n?"
    r"(?P<inside>(?s:.*?))(?:^.*END (?P=kind).*\n?|\Z)",
    re.M,
)


def blocks(source: str, kind: str) -> list[str]:
    """What stands inside each block of this kind."""
    found: list[str] = []
    for block in _BLOCK.finditer(source):
        found += [block["inside"]] if block["kind"] == kind else blocks(block["inside"], kind)
    return found


def without_blocks(source: str, *kinds: str, stub: str = "") -> str:
    """The text without the blocks of these kinds. A `stub` takes the place of each, at its indent."""

    def rest(block: re.Match[str]) -> str:
        if block["kind"] in kinds:
            return f"{block['indent']}{stub}\n" if stub else ""
        start, end = (place - block.start() for place in block.span("inside"))
        return block[0][:start] + without_blocks(block["inside"], *kinds, stub=stub) + block[0][end:]

    return _BLOCK.sub(rest, source)


def solved_text(source: str) -> str:
    """The text with its solutions, but with no marker, hidden test or mark scheme."""
    return _BLOCK.sub(lambda block: block["inside"], without_blocks(source, HIDDEN_TESTS, MARK_SCHEME))


def marker_counts(source: str, kind: str) -> tuple[int, int]:
    """How many blocks of this kind begin, and how many end."""
    return source.count(f"BEGIN {kind}"), source.count(f"END {kind}")
