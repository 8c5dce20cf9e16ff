"""`nnlm build`."""

import argparse
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from nnlm_course.commands.options import Commands, add_command
from nnlm_lab.errors import KitError


def register(commands: Commands) -> None:
    parser = add_command(commands, "build", build)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if anything is stale")
    parser.add_argument(
        "--translations", nargs="*", type=Path, metavar="PO", help="only the catalogues: these, or all"
    )


def build(args: argparse.Namespace) -> None:
    """regenerate the kit's generated files, in its checkout"""
    root = _checkout()
    from nnlm_course.building.translations import stale_catalogues, translation_problems

    stale, only = [], [path.resolve() for path in args.translations or ()]
    others = _other_stale_files(root) if args.translations is None else ()
    for path, renew in chain(others, stale_catalogues(root, only)):
        stale.append(name := path.relative_to(root).as_posix())
        if not args.check:
            print(f"Renewing {name}", flush=True)
            renew()
    if args.check and stale:
        raise KitError("\n  ".join(["these are stale, and `nnlm build` renews them:", *stale]))
    if problems := translation_problems(root, only):
        if args.check or args.translations is not None:
            raise KitError("\n  ".join(["the translations are not finished:", *problems]))
        print("The translations are not finished. `nnlm build --translations` lists what is left.")
    print("All generated files are up to date.")


def _other_stale_files(root: Path) -> Iterator[tuple[Path, Callable[[], object]]]:
    from nnlm_course.building.steps import stale_files  # It takes seconds to load.

    return stale_files(root)


def _checkout() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "autograder" / "nnlm_course").is_dir() and (folder / "solutions").is_dir():
            return folder
    raise KitError("`nnlm build` runs in a checkout of the kit. In a course folder, use `nnlm release`.")
