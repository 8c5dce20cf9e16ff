"""An instructor's own exercise: from a master's test cell to the same declaration as the kit's have."""

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from nnlm_course.exercises.declaration import Exercise, Function, mistake
from nnlm_course.exercises.inputs import Call, Draw
from nnlm_course.exercises.master_code import MasterCell
from nnlm_course.translation.sources import RETURNS
from nnlm_lab.assignment import ANSWER_SUFFIX, QUIZ_PREFIX
from nnlm_lab.checker.custom import as_sentence, names_bound, names_needed
from nnlm_lab.checker.inspecting import count_work
from nnlm_lab.language import N_
from nnlm_lab.notebooks.markers import SOLUTION, without_blocks
from nnlm_lab.notebooks.signs import given_text
from nnlm_lab.syntax import as_python, bound_by, called_name, running, statements

DECLARED = ("cases", "hints", "mistakes", "run", "judge", "tolerance")
FEWEST_CASES = 6  # With few, a hidden case may by chance have a property that no visible one has.
_HARMLESS_CALLS = ("hint", "print", "hints", "mistakes")
_HOW = "Write `def cases(rng)` between ### BEGIN HIDDEN TESTS and ### END HIDDEN TESTS"


@dataclass(frozen=True)
class OwnExercise:
    exercise: Exercise
    answer: MasterCell
    test: MasterCell
    declared: dict[str, Any]  # What its hidden block binds, of DECLARED.

    @property
    def is_question(self) -> bool:
        return "cases" not in self.declared

    @property
    def given_statements(self) -> int:
        """How many statements the blank has already. They are no sign of an attempt."""
        blank = ast.parse(as_python(without_blocks(self.answer.cell.source, SOLUTION, stub="pass")))
        found: list[Any] = [node for node in blank.body if getattr(node, "name", "") == self.exercise.name]
        bodies = [
            each for node in found for each in (node.body if isinstance(node, ast.ClassDef) else [node])
        ]
        functions = (each for each in bodies if isinstance(each, ast.FunctionDef))
        return count_work(inner for node in functions for inner in list(ast.walk(node))[1:])


def declares(test: MasterCell) -> bool:
    """Whether a test cell declares an exercise. One that holds tests which would never be run is refused."""
    for statement in statements(test.python):
        for node in running(statement):
            if _checked(node) not in ("", name := test.cell.grade_id):
                raise test.fault(
                    f"it checks {_checked(node)}, which is no exercise called {name}. "
                    "A test cell has one check, and the id of the function that it checks."
                )
            if _is_a_test(node):
                raise test.fault(
                    f"line {getattr(node, 'lineno', 1)} is an ordinary test, and the kit does not grade by "
                    f"`assert` or by other calls. {_HOW}, or move the test to an assignment of its own, "
                    "which nbgrader will grade."
                )
    return not names_bound(test.python).isdisjoint(DECLARED) or _is_a_question(test)


def _is_a_question(test: MasterCell) -> bool:
    """Whether the answer takes no arguments. Such an exercise needs no hidden block."""
    name, cells = test.cell.grade_id, test.assignment.notebooks[test.stem].cells
    answers = (cell.source for cell in cells if cell.grade_id == name + ANSWER_SUFFIX)
    no_arguments = re.compile(rf"^def {re.escape(name)}\(\s*\)", re.M)
    return not name.startswith(QUIZ_PREFIX) and any(map(no_arguments.search, answers))


def hidden_names(test: MasterCell, notebook: dict[str, Any]) -> dict[str, Any]:
    """Run a test cell's hidden block on a copy of its notebook's names, and return these."""
    name, shown = test.cell.grade_id, statements(as_python(given_text(test.cell)))
    if seen := sorted(
        bound_by(*(each for each in shown if not isinstance(each, ast.Import | ast.ImportFrom)))
    ):
        raise test.fault(f"students would see `{seen[0]}`. Move it below ### BEGIN HIDDEN TESTS.")
    if not any(map(_checked, shown)):
        raise test.fault(f"it needs the line check({name}), above ### BEGIN HIDDEN TESTS.")
    block = [each for each in statements(test.python) if not _only_talks(each)]
    bound, names = bound_by(*block), dict(notebook)
    if slips := [each for each in DECLARED if each not in bound and {each.rstrip("s"), each.upper()} & bound]:
        raise test.fault(f"spell the name `{slips[0]}`.")
    with test.running():
        exec(compile(ast.Module(block, []), test.place, "exec"), names)
    return names


def declare(reference: Function, answer: MasterCell, test: MasterCell, names: dict[str, Any]) -> OwnExercise:
    """`names` are those that the hidden block left. Only those that it binds itself are read."""
    name, block = test.cell.grade_id, names_bound(test.python)
    own = {each: names[each] for each in DECLARED if each in block and each in names}
    hints, mistakes = own.get("hints", []), own.get("mistakes", {})
    if not callable(reference) or getattr(reference, "__name__", "") != name:
        raise answer.fault(f"write the solution as `def {name}(…)` or `class {name}`.")
    if not isinstance(hints, list | tuple) or not all(map(_is_text, hints)):
        raise test.fault('`hints` must be a list of sentences, such as ["Look at the sign."].')
    if not isinstance(mistakes, dict) or not all(map(_is_text, mistakes)):
        raise test.fault("`mistakes` must be a dict from each message to a wrong answer.")
    hints = hints or [N_("Work out a very small case by hand, one step at a time.")]
    if "run" not in own and inspect.isfunction(reference) and not inspect.signature(reference).parameters:
        if unused := sorted(own.keys() & {"cases", "judge"}):
            raise test.fault(f"{name} has no arguments, so it is a question, which has no `{unused[0]}`.")
        exercise = Exercise(reference, "", lambda draw: [], hints, [])
        return OwnExercise(exercise, answer, test, own)
    if "tolerance" in own:
        raise test.fault("`tolerance` is for a question, which has no arguments. Write a `judge` instead.")
    forms = {text: each if isinstance(each, list) else [each] for text, each in mistakes.items()}
    if not all(each and all(map(callable, each)) for each in forms.values()):
        raise test.fault("`mistakes` must be a dict from each message to a wrong function or class.")
    if "cases" not in own:
        raise test.fault(f"it has no cases. {_HOW}.")
    if not _accepts(own["cases"], (None,)):
        raise test.fault("`cases` must be a function of one argument, `rng`.")
    if inspect.isclass(reference) and "run" not in own:
        raise test.fault(f"{name} is a class, so write `def run(answer, …)`, which uses it on one case.")

    def cases(draw: Draw) -> list[Call]:
        calls: list[Call] = []
        while len(calls) < FEWEST_CASES:
            calls += map(Call, _arguments(own["cases"](draw.main.rng), reference, own, test))
        return calls

    docs = "\n".join(each.__doc__ or "" for each in (own.get("run"), reference) if each)
    returns = RETURNS.search(docs)
    members = returns and re.search(r"\((`\w+`(?:, `\w+`)+)\)", returns[1])  # As in (`dq`, `dk`, `dv`).
    exercise = Exercise(
        reference,
        returns[1].rstrip(". ") if returns else N_("what the exercise describes"),
        cases,
        hints,
        [mistake(text, as_sentence(text), "", *each) for text, each in forms.items()],
        parts=re.findall(r"\w+", members[1]) if members and "run" not in own else (),
        run=_source_for_students("run", test) if "run" in own else "",
        judge=_source_for_students("judge", test) if "judge" in own else "",
    )
    if missing := sorted(names_needed(exercise.judge)):
        raise test.fault(
            f"`judge` uses `{missing[0]}`, but it runs apart from the notebook. It may use imports, and what "
            "the hidden block defines. Students can read all of that."
        )
    return OwnExercise(exercise, answer, test, own)


def _source_for_students(name: str, test: MasterCell) -> str:
    """`run` or `judge`, with the imports above it and the statements of the hidden block that it needs."""
    nodes = (node for each in test.down_to_here for node in statements(as_python(each.cell.source)))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    lines = [*imports, *map(ast.unparse, ast.parse(test.python).body)]
    wanted, kept = {name}, list[str]()
    while more := [each for each in lines if each not in kept and names_bound(each) & wanted]:
        kept += more
        wanted = wanted.union(*map(names_needed, more))
    return "\n".join(each for each in dict.fromkeys(lines) if each in kept)


def _arguments(
    found: Any, reference: Function, own: dict[str, Any], test: MasterCell
) -> list[tuple[Any, ...]]:
    cases = list(found) if isinstance(found, list | tuple | Iterator) else []
    if not cases or not all(isinstance(case, tuple) for case in cases):
        raise test.fault("`cases` must return a list of tuples of arguments. For one argument, write (z,).")
    called = partial(own["run"], reference) if callable(own.get("run")) else reference
    for case in cases:
        for name, first in (("run", "the answer"), ("judge", "the result")):
            if name in own and not _accepts(own[name], (None, *case)):
                raise test.fault(f"`{name}` must take {first}, and then the {len(case)} arguments of a case.")
        if not _accepts(called, case) or len(case) > len(inspect.signature(called).parameters):
            wanted = f"{'run' if 'run' in own else reference.__name__}{inspect.signature(called)}"
            raise test.fault(f"a case has {len(case)} arguments, which do not fit {wanted} one by one.")
    return cases


def _accepts(function: Any, arguments: tuple[Any, ...]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        return False
    return True


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _checked(node: ast.AST) -> str:
    """The name in `check(name)`, or "" for any other statement."""
    match node:
        case ast.Expr(ast.Call(callee, [ast.Name(checked) | ast.Constant(checked)])):
            return str(checked) if called_name(callee) == "check" else ""
    return ""


def _is_a_test(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return not _checked(node) and _first_name(node) not in _HARMLESS_CALLS
    return isinstance(node, ast.Assert | ast.Raise)


def _only_talks(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and _first_name(node) not in DECLARED


def _first_name(node: ast.Expr) -> str:
    return re.split(r"\W", ast.unparse(node))[0]
