"""Reading files or folders as work on the assignment that they fit best."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from nnlm_lab.answers.combining import Answers, read_files
from nnlm_lab.answers.finding import WorkFile, open_file, work_files
from nnlm_lab.assignment import Assignment, kit_assignments
from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.notebooks.notices import Notice


def read_answers(
    *paths: Path | str, assignment: str | None = None, known: Sequence[Assignment] = ()
) -> Answers:
    """Read notebooks, .py files or folders of them. Unless `assignment` is named, the files tell which it is.

    It is one that their folder describes, or else one of `known` or of the kit's. One notebook alone reports
    on its own exercises, which may call those of the notebooks beside it.
    """
    found: dict[WorkFile, Path] = {}
    for path in map(Path, paths):
        if not path.is_dir():
            found[open_file(path, path.name)] = path.parent
        elif inside := work_files(path):
            found |= {file: (path / file.label).parent for file in inside}
        else:
            raise KitError(_("{path} holds no notebook and no .py file.", path=path))
    answers = read_likeliest(list(found), found.values(), assignment, known)
    if answers.errors and not (answers.copies or answers.loose):
        raise KitError(" ".join(file.error for file in answers.errors))
    return _alone(answers, Path(paths[0])) if len(paths) == 1 and Path(paths[0]).is_file() else answers


def read_likeliest(
    files: list[WorkFile], folders: Iterable[Path], name: str | None = None, known: Sequence[Assignment] = ()
) -> Answers:
    """Read files as work on the assignment that they fit best. `folders` are where they lie."""
    folders = list(dict.fromkeys(folders))

    def readings(assignments: Iterable[Assignment | None]) -> list[Answers]:
        by_name = {
            each.name: each for each in reversed(list(assignments)) if each and name in (None, each.name)
        }
        return [read_files(files, each) for each in by_name.values()]

    # On Colab a release is unpacked apart from the notebooks, and put on the path.
    found = readings(map(Assignment.described_in, [*folders, *map(Path, filter(None, sys.path))]))
    if not found or all(each.passed_over and not each.copies for each in found):
        found += readings(known or kit_assignments())
    if not found:
        raise KitError(
            f"No assignment {name} is known here." if name else "nnlm_lab/assignment.json is missing."
        )
    best, *rest = sorted(found, key=_fit, reverse=True)
    labels = set(best.files.values())
    both = [each for each in rest if each.copies and labels.isdisjoint(each.files.values())]
    best.remarks += [Notice("both_assignments", "", best.assignment, each.assignment) for each in both]
    return best


def _fit(answers: Answers) -> tuple[bool, bool, int, int]:
    """A learner goes on from a small assignment to a larger one, which counts once it is begun."""
    begun, size = bool(answers.attempted & set(answers.exercises)), len(answers.exercises)
    named = sum(copies[0].stem == stem for stem, copies in answers.copies.items())
    return bool(answers.copies), begun, min(named, 1), size if begun or not answers.copies else -size


def _alone(answers: Answers, path: Path) -> Answers:
    if home := next(iter(answers.copies), None):
        own = answers.asked.asked_in(home)
        answers.exercises = [name for name in answers.exercises if name in own]
        answers.questions = [name for name in answers.questions if name in own]
    is_script = path.suffix.lower() == ".py"
    beside = [
        f for f in work_files(path.parent, 0) if f.label != path.name and (f.is_script or not is_script)
    ]
    around = read_files(beside, answers.asked)
    pieces = {name: each for name, each in around.functions.items() if name not in answers.exercises}
    copies = {stem: each[:1] for stem, each in around.copies.items()} | answers.copies
    functions = pieces | {n: a for n, a in answers.functions.items() if n not in pieces or n in a.file.owned}
    return replace(answers, functions=functions, copies=copies, loose=answers.loose + around.loose)
