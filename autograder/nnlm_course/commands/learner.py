"""`nnlm start`, `check` and `update`."""

import argparse
import json
import sys
from pathlib import Path

from nnlm_course.commands.options import ASSIGNMENTS, Commands, add_command, add_json
from nnlm_lab.errors import KitError
from nnlm_lab.files import DATA_FILE, LEARNERS_FOLDER, kit_path


def register(commands: Commands) -> None:
    parser = add_command(commands, "start", start)
    where = f"default: the course folder that you are in, or else {LEARNERS_FOLDER}"
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", help=where)
    which = f"default: that of the folder that you are in, or else {ASSIGNMENTS[0]}"
    parser.add_argument("--assignment", choices=ASSIGNMENTS, help=which)
    parser.add_argument("--no-lab", action="store_true", help="make the folder, but do not open JupyterLab")
    parser.add_argument("--solutions", action="store_true", help="open a copy of the solved notebooks")

    parser = add_command(commands, "check", check)
    parser.add_argument("path", metavar="PATH", type=Path, help="a notebook, a folder of them or a .py file")
    add_json(parser)

    parser = add_command(commands, "update", update)
    release = "the new release's zip or folder (default: restore from the release that you have)"
    parser.add_argument("release", metavar="RELEASE", type=Path, nargs="?", help=release)
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", help=where)


def start(args: argparse.Namespace) -> None:
    """make your course folder, or go back to it, and open JupyterLab"""
    from nnlm_course.course.workspace import kit_notebooks, starting_place

    if args.folder and args.folder.exists() and not args.folder.is_dir():
        raise KitError(f"{args.folder} is a file. Name a folder to work in.")
    top, assignment, foreign = starting_place(args.folder, args.assignment)
    if foreign and not args.solutions:
        folder, notebooks = foreign, sorted(path.name for path in foreign.glob("*.ipynb"))
        print(f"Your work is kept in {folder}")
    else:
        assignment = assignment or ASSIGNMENTS[0]
        folder = _fill(top, assignment, args.solutions)
        notebooks = list(kit_notebooks(assignment))
    if not args.no_lab:
        from nnlm_course.commands.jupyterlab import open_lab

        open_lab(folder, next((name for name in notebooks if (folder / name).exists()), ""))


def _fill(top: Path, assignment: str, solved: bool) -> Path:
    """Make the assignment's folder in `top`, or add what it lacks."""
    from nnlm_course.course.solutions import write_solutions
    from nnlm_course.course.workspace import assemble, kit_assignment, kit_notebooks

    folder = top / "solutions" / assignment if solved else top / assignment
    notebooks = kit_notebooks(assignment)
    masters = kit_notebooks(assignment, solved=True) if solved else None
    # A learner who put one assignment on other data gets that data in the next, too.
    begun = [data for name in ASSIGNMENTS if ((data := top / name / "data") / DATA_FILE).exists()]
    uses_ngrams = any(b"load_data" in text for text in notebooks.values())
    follows = begun and uses_ngrams and not solved and not (folder / "data").exists()
    is_new = not folder.exists()
    added = assemble(folder, kit_assignment(assignment), notebooks, begun[0] if follows else None, masters)
    if is_new:  # A folder that is there already may be an instructor's release.
        write_solutions(folder, kit_path("solutions") / assignment)
    if len(added) == len(notebooks):
        print(f"Your notebooks are in {folder.resolve()}")
    else:
        print(f"Your work is kept in {folder.resolve()}" + (f"\nAdded {', '.join(added)}." if added else ""))
    return folder


def check(args: argparse.Namespace) -> int:
    """check the answers in a notebook, a folder or a .py file"""
    from nnlm_course.term.check import read_submission, visible_verdicts
    from nnlm_lab.answers.quiz import quiz_verdict
    from nnlm_lab.files import data_folder

    answers = read_submission(args.path)
    # The folder of the notebooks that count holds their data.
    first = args.path / next(iter(answers.files.values()), "_") if args.path.is_dir() else args.path
    ungraded = [
        name for name in answers.functions if not any(item.name == name for item in answers.asked.items)
    ]
    names = answers.exercises or ungraded
    if not names:
        raise KitError(f"{args.path} holds none of the course's exercises.")
    verdicts = visible_verdicts(answers, names, first)
    quiz = {
        name: quiz_verdict(name, answers.quiz.get(name), data_folder(first.parent))
        for name in answers.questions
    }
    passed = sum(verdict.status == "passed" for verdict in verdicts.values())
    if args.json:
        groups = {"exercises": verdicts, "quiz": quiz}
        result = {
            key: {name: each.as_json() for name, each in group.items()} for key, group in groups.items()
        }
        notes = {
            "assignment": answers.assignment,
            "repairs": answers.repairs,
            "unreadable": answers.unreadable,
        }
        print(json.dumps(result | notes))
    else:
        shown = [*verdicts.values(), *(verdict for verdict in quiz.values() if verdict.status == "failed")]
        print(*(verdict.message for verdict in shown), sep="\n")
        print(*(f"Note: {repair}\n" for repair in answers.repairs), sep="")
        right = sum(verdict.status == "passed" for verdict in quiz.values())
        print(
            f"{passed} of {len(verdicts)} exercises pass."
            + (f" Quiz: {right} of {len(quiz)} right." if quiz else "")
        )
    for reason in answers.unreadable:
        print(f"nnlm: {reason}", file=sys.stderr)
    return int(passed < len(verdicts))


def update(args: argparse.Namespace) -> None:
    """take in a new release of an assignment, keeping your answers"""
    from nnlm_course.course.workspace import folders_to_update
    from nnlm_lab import update
    from nnlm_lab.student.read_release import read_release

    name = read_release(args.release.expanduser()).assignment.name if args.release else None
    for folder in (folders := folders_to_update(args.folder, name)):
        if len(folders) > 1:
            print(f"{folder}:")
        update(args.release, folder)
