"""Argument types and options that several commands share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from nnlm_lab.files import kit_path

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Handler = Callable[[argparse.Namespace], int | None]

ASSIGNMENTS = sorted(folder.name for folder in kit_path("assignments").glob("[!.]*/"))


def add_command(commands: Commands, name: str, run: Handler) -> argparse.ArgumentParser:
    """Add a subcommand whose help is the docstring of `run`."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


def number(kind: type[int] | type[float], low: float, high: float = math.inf) -> Callable[[str], float]:
    """An argument type for finite numbers from `low` to `high`."""

    def parse(text: str) -> float:
        value = kind(text)
        if not low <= value <= high or value == math.inf:
            bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"must be {bounds}, not {text}")
        return value

    parse.__name__ = kind.__name__  # argparse names the type in its own message.
    return parse


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, metavar="F", help="a data.mat (default: this folder's data)")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, help="a saved model (default: the one that comes with the data)"
    )


def add_unconfined(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unconfined",
        action="store_true",
        help="run students' code with your own rights, outside any sandbox",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
