"""The file of answers in a learner's folder, and the note of which they have borrowed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.errors import KitError
from nnlm_lab.files import SOLUTIONS_FILE, write_atomically
from nnlm_lab.language import _, spoken

_BORROWED_FILE = "borrowed.json"


def stored_solutions(folder: Path = Path()) -> dict[str, Any]:
    """`functions` and `written` are to read, and `sources` to run. Empty if the folder has none."""
    # On Colab a release is unpacked apart from the notebooks, around this package.
    for path in (folder / SOLUTIONS_FILE, Path(__file__).parents[2] / SOLUTIONS_FILE):
        if path.is_file():
            try:
                stored = json.loads(path.read_bytes())
                stored |= stored.get("editions", {}).get(spoken(), {})
                return {key: dict(stored[key]) for key in ("functions", "written", "sources")}
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise KitError(
                    _("{file} is damaged. Get it again, or delete it.", file=path.resolve())
                ) from error
    return {}


def borrowed_names(folder: Path) -> set[str]:
    """No work depends on this note, so one that is damaged is simply empty."""
    with suppress(OSError, ValueError, TypeError):
        return {str(name) for name in json.loads((folder / _BORROWED_FILE).read_bytes())}
    return set()


def as_borrowed(verdict: Verdict) -> Verdict:
    """The verdict on an exercise that was borrowed, if the learner has not tried it since."""
    cause = _("it is borrowed, so it earns no points.")
    return replace(verdict, cause=cause, mistake="borrowed") if verdict.status == "unattempted" else verdict


def note_borrowed(folder: Path, names: Iterable[str]) -> None:
    if set(names) != borrowed_names(folder):
        write_atomically(folder / _BORROWED_FILE, json.dumps(sorted(names)))
