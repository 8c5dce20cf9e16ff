"""`nnlm start`, `check` and `update`."""

import argparse
import json
import sys
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from nnlm_course.commands.options import ASSIGNMENTS, Commands, add_command, add_json
from nnlm_lab.errors import KitError
from nnlm_lab.files import DATA_FILE, LEARNERS_FOLDER, kit_path
from nnlm_lab.language import ENGLISH, _, languages, require_language, speaking, spoken


def register(commands: Commands) -> None:
    parser = add_command(commands, "start", start)
    where = f"default: the course folder that you are in, or else {LEARNERS_FOLDER}"
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", help=where)
    which = f"default: that of the folder that you are in, or else {ASSIGNMENTS[0]}"
    parser.add_argument("--assignment", choices=ASSIGNMENTS, help=which)
    parser.add_argument("--no-lab", action="store_true", help="make the folder, but do not open JupyterLab")
    parser.add_argument("--solutions", action="store_true", help="open a copy of the solved notebooks")
    parser.add_argument(
        "--language", help=f"{', '.join(languages())} (default: that of your folder, or else en)"
    )

    parser = add_command(commands, "check", check)
    parser.add_argument("path", metavar="PATH", type=Path, help="a notebook, a folder of them or a .py file")
    add_json(parser)

    parser = add_command(commands, "update", update)
    release = "the new release's zip or folder (default: restore from the release that you have)"
    parser.add_argument("release", metavar="RELEASE", type=Path, nargs="?", help=release)
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", help=where)


def start(args: argparse.Namespace) -> None:
    """make your course folder, or go back to it, and open JupyterLab"""
    from nnlm_course.course.working_folders import folder_language
    from nnlm_course.course.workspace import starting_place
    from nnlm_lab import update
    from nnlm_lab.assignment import Assignment

    if args.language is not None:
        require_language(args.language)
    if args.folder and args.folder.exists() and not args.folder.is_dir():
        with speaking(args.language or ENGLISH):
            raise KitError(_("{path} is a file. Name a folder to work in.", path=args.folder))
    top, assignment, foreign = starting_place(args.folder, args.assignment)
    assignment, foreign = assignment or ASSIGNMENTS[0], None if args.solutions else foreign
    folder = foreign or (top / "solutions" if args.solutions else top) / assignment
    # A learner's next assignment is in the language of the others.
    known = filter(None, map(folder_language, [folder, *(top / name for name in (assignment, *ASSIGNMENTS))]))
    with speaking(args.language or next(known, ENGLISH)):
        if foreign:
            if spoken() != (folder_language(folder) or ENGLISH) and args.language:
                update(None, folder, language=args.language)
            print(_("Your work is kept in {folder}", folder=folder))
        else:
            _fill(folder, top, assignment, args.solutions)
        if not args.no_lab:
            from nnlm_course.commands.jupyterlab import open_lab

            asked = Assignment.described_in(folder)
            names = [
                *([asked.first_notebook] if asked else []),
                *sorted(p.name for p in folder.glob("*.ipynb")),
            ]
            open_lab(folder, next((name for name in names if (folder / name).exists()), ""))


def _fill(folder: Path, top: Path, assignment: str, solved: bool) -> None:
    """Make the assignment's folder, or add what it lacks."""
    from nnlm_course.course.solutions import write_solutions
    from nnlm_course.course.workspace import assemble, change_language, kit_assignment, kit_notebooks

    language = spoken()
    change_language(folder, assignment, language, solved)
    notebooks = kit_notebooks(assignment, language=language)
    masters = kit_notebooks(assignment, solved=True, language=language) if solved else None
    # A learner who put one assignment on other data gets that data in the next, too.
    begun = [data for name in ASSIGNMENTS if ((data := top / name / "data") / DATA_FILE).exists()]
    uses_ngrams = any(b"load_data" in text for text in notebooks.values())
    follows = begun and uses_ngrams and not solved and not (folder / "data").exists()
    is_new, asked = not folder.exists(), kit_assignment(assignment).in_language(language)
    added = assemble(folder, asked, notebooks, begun[0] if follows else None, masters)
    if is_new:  # A folder that is there already may be an instructor's release.
        write_solutions(folder, kit_path("solutions") / assignment)
    if len(added) == len(notebooks):
        print(_("Your notebooks are in {folder}", folder=folder.resolve()))
    else:
        print(_("Your work is kept in {folder}", folder=folder.resolve()))
        if added:
            print(_("Added {names}.", names=", ".join(added)))
    if solved and language != ENGLISH:
        print(_("The solved notebooks have no outputs yet. To see them, use Run > Run All Cells."))


def check(args: argparse.Namespace) -> int:
    """check the answers in a notebook, a folder or a .py file"""
    with _speaking_as(args.path):
        return _check(args)


def _check(args: argparse.Namespace) -> int:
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
        raise KitError(_("{path} holds none of the course's exercises.", path=args.path))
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
        print(*(_("Note: {remark}", remark=repair) + "\n" for repair in answers.repairs), sep="")
        right = sum(verdict.status == "passed" for verdict in quiz.values())
        counts = [_("{passed} of {total} exercises pass.", passed=passed, total=len(verdicts))]
        counts += [_("Quiz: {right} of {total} right.", right=right, total=len(quiz))] if quiz else []
        print(*counts)
    for reason in answers.unreadable:
        print(f"nnlm: {reason}", file=sys.stderr)
    return int(passed < len(verdicts))


def update(args: argparse.Namespace) -> None:
    """take in a new release of an assignment, keeping your answers"""
    from nnlm_course.course.workspace import folders_to_update
    from nnlm_lab import update
    from nnlm_lab.student.read_release import read_release

    with _speaking_as(args.folder or Path()):
        name = read_release(args.release.expanduser()).assignment.name if args.release else None
    for folder in (folders := folders_to_update(args.folder, name)):
        if len(folders) > 1:
            print(f"{folder}:")
        with _speaking_as(folder):
            update(args.release, folder)


def _speaking_as(path: Path) -> AbstractContextManager[None]:
    """In the language of the learner's folder that holds `path`, or that it holds."""
    from nnlm_course.course.working_folders import working_folders
    from nnlm_lab.assignment import Assignment

    with suppress(KitError):  # The command reports a damaged description, or mends it.
        for described in filter(None, map(Assignment.described_in, working_folders(path))):
            return described.speaking()
    return speaking(ENGLISH)
