"""`nnlm init`, `release`, `grade` and `show`."""

import argparse
import json
import re
import sys
from functools import partial
from pathlib import Path

from nnlm_course.commands.options import ASSIGNMENTS, Commands, add_command, add_json, add_unconfined, number
from nnlm_course.course.folder import Course, find_course
from nnlm_lab.language import ENGLISH, languages

MAX_JOBS = 256
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def register(commands: Commands) -> None:
    making = add_command(commands, "init", init)
    making.add_argument("folder", type=Path, metavar="DIR")
    extra = making.add_mutually_exclusive_group()
    extra.add_argument("--sample", action="store_true", help="add a made-up class, to try grading on")
    extra.add_argument("--add", choices=ASSIGNMENTS, help="add this assignment to a course that exists")
    releasing, grading, showing = (add_command(commands, run.__name__, run) for run in (release, grade, show))
    for parser in (releasing, grading, showing):
        parser.add_argument("assignment", metavar="A", help=" or ".join(ASSIGNMENTS))
    releasing.add_argument("--out", type=Path, metavar="ZIP", help="(default: A.zip in the course folder)")
    releasing.add_argument("--solutions", action="store_true", help="add the answers, for after the deadline")
    releasing.add_argument(
        "--language", default=ENGLISH, help=f"of all that students read: {', '.join(languages())}"
    )
    grading.add_argument(
        "source",
        type=Path,
        nargs="?",
        metavar="SUBMISSIONS",
        help="an LMS zip, or a folder with a subfolder per student (default: the work in submitted/)",
    )
    grading.add_argument("--student", metavar="ID", help="grade one student again, from SUBMISSIONS if given")
    change = grading.add_mutually_exclusive_group()
    for flag, effect in {
        "--accept": "do without an unreadable file",
        "--add": "add a new student, or one who was removed",
        "--remove": "take the submission out of the class, and keep its files",
    }.items():
        change.add_argument(flag, action="store_true", help=f"with --student: {effect}")
    change.add_argument(
        "--attempt",
        type=number(int, 1),
        metavar="N",
        help="with --student: count this attempt, and no later one",
    )
    teams = grading.add_mutually_exclusive_group()
    teams.add_argument(
        "--teams", type=Path, metavar="ROSTER", help="a CSV of students and their teams; it is kept"
    )
    teams.add_argument("--no-teams", action="store_true", help="forget the roster")
    grading.add_argument("--force", action="store_true", help="grade unchanged work again too")
    grading.add_argument(
        "--jobs",
        type=number(int, 1, MAX_JOBS),
        default=0,
        metavar="N",
        help="students at once (default: one per core)",
    )
    grading.add_argument(
        "--encoding", metavar="NAME", help="of names, receipts and the roster (default: guessed)"
    )
    add_unconfined(grading)
    add_new_gradebook(grading)
    add_json(grading)
    showing.add_argument("student", metavar="STUDENT", help="an id, a name or an LMS id")
    showing.add_argument("items", nargs="*", metavar="EXERCISE", help="(default: all that lost points)")


def init(args: argparse.Namespace) -> None:
    """make an instructor's course folder"""
    from nnlm_course.term.init import add_assignment, make_course

    if args.add:
        course = add_assignment(args.folder, args.add)
        print(f"The course {course.root} has {args.add}. Next, in that folder: nnlm release {args.add}")
        return
    course = make_course(args.folder)
    print(f"Made the course {course.root}. Keep it from students: it holds the solutions and a secret seed.")
    if args.sample:
        from nnlm_course.term.sample_class import write_sample

        assignment = write_sample(course, course.root / "sample.zip")
        print("sample.zip is a made-up class. Make another folder for a real class, so that they do not mix.")
        print(f"Next, in that folder: nnlm grade {assignment} sample.zip")
    else:
        print(f"Next, in that folder: nnlm release {ASSIGNMENTS[0]}   (or {' or '.join(ASSIGNMENTS[1:])})")


def release(args: argparse.Namespace) -> None:
    """make what students get: a zip, and a folder for nbgrader's exchange"""
    course = find_course()
    items = course.items(args.assignment)
    from nnlm_course.term.release import release, what_is_supplied

    out = release(course, args.assignment, args.out, solutions=args.solutions, language=args.language)
    print(f"Released {args.assignment}: {len(items)} items, {sum(item.points for item in items):g} points.")
    if args.solutions:
        print("  It holds the answers. Students take them in with update().")
    print(f"  For the LMS:  {out}\n  For nbgrader: {course.released(args.assignment)}")
    print(*(f"{line}\n" for line in what_is_supplied(course, args.assignment)), sep="", end="")
    if course.collected(args.assignment):
        print(f"To bring earlier grades and feedback up to date, run: nnlm grade {args.assignment}")


def grade(args: argparse.Namespace) -> None:
    """grade an LMS zip, or a folder with one subfolder per student"""
    from nnlm_course.lms.roster import read_roster
    from nnlm_course.term.grade import Request, grade
    from nnlm_course.term.grade_summary import run_json, run_summary

    request = Request(
        args.source,
        args.student,
        args.accept,
        args.add,
        args.remove,
        args.attempt,
        force=args.force,
        jobs=args.jobs,
        encoding=args.encoding,
        roster=read_roster(args.teams, args.encoding) if args.teams else [] if args.no_teams else None,
        unconfined=args.unconfined,
    )
    warn = partial(print, file=sys.stderr)
    outcome = grade(course_for(args), args.assignment, request, warn)
    if args.json:
        print(json.dumps(run_json(outcome)))
    else:
        _print_text("\n".join(run_summary(outcome)))
        print(f"Report:   {outcome.reports.report}\nFeedback: {outcome.reports.feedback_zip}")


def add_new_gradebook(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--new-gradebook", action="store_true", help="go on without the hand marks of a lost gradebook"
    )


def course_for(args: argparse.Namespace) -> Course:
    """The course that we are in, after --new-gradebook has had its effect."""
    course = find_course()
    if args.new_gradebook:
        from nnlm_course.formgrader.lost_gradebook import start_gradebook_anew

        start_gradebook_anew(course)
    return course


def show(args: argparse.Namespace) -> None:
    """show a student's graded code, and the hidden cases that it failed"""
    from nnlm_course.reports.show_student import describe, find_student
    from nnlm_course.term.batch import renewed_results

    course = find_course()
    students = renewed_results(course, args.assignment).students
    id = find_student(args.student, [result.student for result in students.values()])
    _print_text(describe(course, args.assignment, students[id], args.items))


def _print_text(text: str) -> None:
    """Students' words must not be able to steer the terminal."""
    print(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", text))
