"""Noticing work that was run in an open notebook but is not in its file."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from nnlm_lab.checker.inspecting import source_of
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import N_, _, in_each_language
from nnlm_lab.notebooks.signs import CODE_STUB
from nnlm_lab.run.names import names_used
from nnlm_lab.run.verdicts import is_stopped
from nnlm_lab.student.kernel import run_but_not_saved, this_kernel
from nnlm_lab.student.pieces import verdict_on
from nnlm_lab.student.saved_work import SavedWork
from nnlm_lab.syntax import statements

_STUBS = tuple(f"# {words}\n    raise NotImplementedError()" for words in in_each_language(CODE_STUB))
_UNSAVED = N_(
    "Run but not saved: {names}. Save the notebook (Ctrl+S), then run this again. "
    "If you changed the answer after you ran it, run its cell as well."
)
_ONLY_HERE = N_(
    "Right here but not as saved: {names}. Save the notebook (Ctrl+S). If this "
    "message stays, run the answer's check, which says why."
)


def unsaved_source(work: SavedWork, names: dict[str, Any]) -> list[str]:
    """What was run and is in no saved file. `names` are the globals of the notebook that asks."""
    files, asked = work.answers.all_files, [*work.answers.exercises, *work.answers.questions]
    saved = {code for file in files for cell in file.cells for code in _functions(cell.python)}

    def is_unsaved(answer: str) -> bool:
        own = {answer} | names_used(names[answer], names).difference(asked)
        live = [e for e in own if _is_written_in(names, names.get(e)) and not _saved_since(e, answer, work)]
        sources = (source_of(names[each]).rstrip() for each in live)
        # A blank that was run, and has been filled in and saved since, is not work.
        return any(set(_functions(text)) - saved and not text.endswith(_STUBS) for text in sources)

    here = [name for name in asked if _is_written_in(names, names.get(name)) and is_unsaved(name)]
    noted = ((name, file.label) for file in files for name in run_but_not_saved(file, work.folder))
    return here + [_("{name} in {file}", name=name, file=file) for name, file in noted if name not in here]


def unsaved_warnings(work: SavedWork, names: dict[str, Any], verdicts: Mapping[str, Verdict]) -> list[str]:
    unsaved = unsaved_source(work, names)
    failing = [name for name, each in verdicts.items() if each.status != "passed" and not is_stopped(each)]
    only_here = [n for n in failing if n not in unsaved and verdict_on(n, names.get(n)).status == "passed"]
    lists = {_UNSAVED: unsaved, _ONLY_HERE: only_here}
    return [_(sentence, names=", ".join(found)) for sentence, found in lists.items() if found]


def _saved_since(function: str, answer: str, work: SavedWork) -> bool:
    """Whether an answer's notebook was saved after a function last ran. Its text is then what was meant."""
    copies, kernel = work.answers.copies.get(work.answers.asked.homes[answer]), this_kernel()
    last = kernel and kernel.last_setting(function)
    return bool(copies and last and (last.time,) < copies[0].file.time)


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
