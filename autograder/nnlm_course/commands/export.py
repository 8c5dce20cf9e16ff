"""`nnlm export`."""

import argparse
import gc
from pathlib import Path

from nnlm_course.commands.options import Commands, add_command, number
from nnlm_course.commands.teach import add_new_gradebook, course_for
from nnlm_lab.errors import KitError


def register(commands: Commands) -> None:
    parser = add_command(commands, "export", export)
    parser.add_argument("assignment", metavar="A")
    parser.add_argument("--out", type=Path, metavar="F", help="the file to write (default: in results/A/)")
    parser.add_argument("--force", action="store_true", help="replace a file that is not an earlier export")
    add_new_gradebook(parser)
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--sheet",
        type=Path,
        metavar="F",
        help="a sheet from Canvas, Moodle, Blackboard or Brightspace, to fill in a copy of",
    )
    kind.add_argument("--gradescope", action="store_true", help="build a Gradescope autograder")
    sheet = parser.add_argument_group("with --sheet")
    sheet.add_argument("--column", metavar="TITLE", help="the title or id of the column to fill in")
    sheet.add_argument("--encoding", metavar="NAME", help="of the sheet, such as cp1250 (default: guessed)")
    sheet.add_argument(
        "--out-of", type=number(float, 0.01), metavar="X", help="the points possible (default: the sheet's)"
    )
    sheet.add_argument(
        "--replace-marks", action="store_true", help="replace marks that are in the sheet already"
    )


def export(args: argparse.Namespace) -> None:
    """write the grades as a CSV or into an LMS's sheet, or build a Gradescope autograder"""
    from nnlm_course.course.lock import locked
    from nnlm_course.term import export as exports

    if not args.sheet and (args.column or args.out_of or args.replace_marks or args.encoding):
        raise KitError("--column, --out-of, --replace-marks and --encoding need --sheet.")
    gc.set_threshold(50_000)  # A class's records are all in use, so searching them often finds no garbage.
    target = exports.Target(course_for(args), args.assignment, args.out, args.force)
    with locked(target.course):
        if args.gradescope:
            lines = exports.export_autograder(target)
        elif args.sheet:
            lines = exports.export_sheet(
                target, args.sheet, args.column, args.out_of, args.replace_marks, args.encoding
            )
        else:
            lines = exports.export_table(target)
    print(*lines, sep="\n")
