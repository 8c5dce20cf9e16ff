"""Noticing work that was run in an open notebook but is not in its file."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from nnlm_lab.checker.inspecting import outside_names, source_of
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import _, in_each_language
from nnlm_lab.notebooks.signs import CODE_STUB
from nnlm_lab.run.verdicts import is_stopped
from nnlm_lab.student.kernel import run_but_not_saved, this_kernel
from nnlm_lab.student.pieces import verdict_on
from nnlm_lab.student.saved_work import SavedWork
from nnlm_lab.syntax import statements

_STUBS = tuple(f"# {words}\n    raise NotImplementedError()" for words in in_each_language(CODE_STUB))


def unsaved_source(work: SavedWork, names: dict[str, Any]) -> list[str]:
    """What was run and is in no saved file. `names` are the globals of the notebook that asks."""
    files, unsaved = work.answers.all_files, []
    asked = [*work.answers.exercises, *work.answers.questions]
    if live := [name for name in asked if _is_written_in(names, names.get(name))]:
        saved = {code for file in files for cell in file.cells for code in _functions(cell.python)}
    for name in live:
        helpers = {other: value for other, value in outside_names(names[name]).items() if other not in asked}
        own = {
            other: each
            for other, each in {name: names[name], **helpers}.items()
            if _is_written_in(names, each)
        }
        sources = (source_of(each) for other, each in own.items() if not _was_saved_since(other, name, work))
        # A blank that was run, and has been filled in and saved since, is not work.
        if any(set(_functions(text)) - saved and not text.rstrip().endswith(_STUBS) for text in sources):
            unsaved.append(name)
    for file in files:
        unsaved += [
            _("{name} in {file}", name=n, file=file.label)
            for n in run_but_not_saved(file, work.folder)
            if n not in unsaved
        ]
    return unsaved


def unsaved_warnings(work: SavedWork, names: dict[str, Any], verdicts: Mapping[str, Verdict]) -> list[str]:
    unsaved = unsaved_source(work, names)
    failing = [
        name for name, verdict in verdicts.items() if verdict.status != "passed" and not is_stopped(verdict)
    ]
    live = [name for name in failing if callable(names.get(name)) and name not in unsaved]
    fragile = [name for name in live if verdict_on(name, names[name]).status == "passed"]
    warnings = []
    if unsaved:
        warnings.append(
            _(
                "Run but not saved: {names}. Save the notebook (Ctrl+S), then run this again. "
                "If you changed the answer after you ran it, run its cell as well.",
                names=", ".join(unsaved),
            )
        )
    if fragile:
        warnings.append(
            _(
                "Right here but not as saved: {names}. Save the notebook (Ctrl+S). If this "
                "message stays, run the answer's check, which says why.",
                names=", ".join(fragile),
            )
        )
    return warnings


def _was_saved_since(function: str, answer: str, work: SavedWork) -> bool:
    """Whether an answer's notebook was saved after a function last ran. Its text is then what was meant."""
    copies, kernel = work.answers.copies.get(work.answers.asked.homes[answer]), this_kernel()
    if not (copies and copies[0].file.time and kernel):
        return False
    times = [run.time for run in kernel.runs if function in run.binds]
    return bool(times) and times[-1] < copies[0].file.time[0]


def _is_written_in(names: dict[str, Any], value: Any) -> bool:
    return callable(value) and getattr(inspect.unwrap(value), "__globals__", None) is names


def _functions(python: str) -> Iterator[str]:
    """The code of each function, without comments and docstrings, which `update` may correct."""
    for statement in statements(python):
        for node in ast.walk(statement):
            if isinstance(node, ast.Lambda):
                yield ast.dump(node)
            elif isinstance(node, ast.FunctionDef):
                body = node.body[ast.get_docstring(node) is not None :]
                yield "".join([node.name, *map(ast.dump, [node.args, *body])])
