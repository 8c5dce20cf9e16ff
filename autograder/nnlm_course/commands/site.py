"""`nnlm site`."""

import argparse
from importlib.metadata import distributions
from pathlib import Path

from nnlm_course.commands.options import ASSIGNMENTS, Commands, add_command
from nnlm_course.course.folder import course_around
from nnlm_lab.errors import KitError
from nnlm_lab.files import MODEL_FILE, kit_path
from nnlm_lab.language import languages


def register(commands: Commands) -> None:
    parser = add_command(commands, "site", site)
    parser.add_argument(
        "assignment", metavar="A", nargs="?", help="in a course folder, a released assignment"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="the folder to write")
    parser.add_argument(
        "--solutions", action="store_true", help="add the answers (the kit's own site has them)"
    )


def site(args: argparse.Namespace) -> None:
    """build a static site whose blanks are checked in the browser"""
    course, name = course_around(Path.cwd()), args.assignment
    if course and not name:
        raise KitError("In a course folder, name the assignment: nnlm site A --out DIR")
    if not course and name and name not in ASSIGNMENTS:
        raise KitError(f"This is not a course folder, and the kit has only {', '.join(ASSIGNMENTS)}.")
    if not all(any(distributions(name=each)) for each in ("jieba", "mkdocs-material", "pip")):
        raise KitError(
            "`nnlm site` needs the extra `site`. In the kit's folder, run `uv run --extra site nnlm site`, "
            'or install it with `uv tool install ".[site]"` or `pip install ".[site]"`.'
        )
    from nnlm_course.site.book import book, require_own, write_site
    from nnlm_course.site.components import components
    from nnlm_course.site.folders import course_folder, kit_folder
    from nnlm_lab.model.weights import load_model

    require_own(args.out)
    fetched = components()
    if course:
        folder = course_folder(course, name, args.solutions)
        editions = {folder.assignment.language: [folder]}
    else:
        names = [name] if name else ASSIGNMENTS
        editions = {code: [kit_folder(each, code) for each in names] for code in languages()}
    model = load_model((course.data if course else kit_path("data")) / MODEL_FILE)
    write_site(args.out, fetched | book(editions, model))
    print("The site holds no answers." if course and not args.solutions else "The site holds the answers.")
    print(f'Put {args.out} on any web host, or try it with: python -m http.server --directory "{args.out}"')
