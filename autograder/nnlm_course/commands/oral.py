"""`nnlm oral`."""

import argparse
import json
import sys

from nnlm_course.commands.options import ASSIGNMENTS, Commands, add_command, add_json, add_unconfined
from nnlm_course.course.folder import find_course

_KEYS = ("exercise", "kind", "own", "question", "answer")


def register(commands: Commands) -> None:
    parser = add_command(commands, "oral", oral)
    parser.add_argument("assignment", metavar="A", help=" or ".join(ASSIGNMENTS))
    add_unconfined(parser)
    add_json(parser)


def oral(args: argparse.Namespace) -> None:
    """write a page of questions on each student's own code, and a key"""
    from nnlm_course.term.grade import NOT_CONFINED
    from nnlm_course.term.oral import write_oral

    if args.unconfined:
        print(NOT_CONFINED, file=sys.stderr)
    sheets, pages, key = write_oral(find_course(), args.assignment, confined=not args.unconfined)
    if args.json:
        students = {id: [{k: getattr(q, k) for k in _KEYS} for q in each] for id, each in sheets.items()}
        print(json.dumps({"students": students, "sheets": str(pages), "key": str(key)}))
    else:
        given = sum(not all(question.own for question in each) for each in sheets.values())
        print(f"{args.assignment}: {len(sheets)} sheets, of which {given} have questions on given code.")
        if empty := [id for id, each in sheets.items() if not each]:
            print(f"No question was found, and the sheet is empty, for: {', '.join(empty)}")
        print(f"To print: {pages}\nKey:      {key}")
