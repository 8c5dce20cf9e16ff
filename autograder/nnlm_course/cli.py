"""The `nnlm` command."""

import argparse
import io
import sys
import traceback
from collections.abc import Sequence
from importlib.metadata import version

from nnlm_course.commands import (
    build,
    data,
    evaluate,
    experiments,
    export,
    jupyterlab,
    learner,
    marks,
    oral,
    query,
    site,
    teach,
    train,
)
from nnlm_lab.errors import KitError

COMMAND_GROUPS = (
    learner,
    jupyterlab,
    train,
    evaluate,
    query,
    data,
    experiments,
    teach,
    marks,
    export,
    oral,
    site,
    build,
)


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        # Windows gives pipes and files a legacy encoding. A terminal keeps its own, and may lack characters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(prog="nnlm", description="A course on a neural network language model.")
    parser.add_argument("--version", action="version", version=f"nnlm {version('nnlm-course-kit')}")
    parser.add_argument("--debug", action="store_true", help="show the traceback of an error")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in COMMAND_GROUPS:
        group.register(commands)
    args = parser.parse_args(argv)
    try:
        return args.run(args) or 0
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 130
    except Exception as error:
        if args.debug:
            traceback.print_exc()
        print(f"nnlm: {_problem(error)}", file=sys.stderr)
        return 1


def _problem(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, KitError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for these sizes."
    return f"unexpected error ({type(error).__name__}: {error}). `nnlm --debug ...` shows where it happened."
