"""The catalogues in translations/<language>, one for each source, and the compiled ones in nnlm_lab."""

import ast
import json
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from babel.messages.extract import extract_from_file

from nnlm_course.translation import catalogues
from nnlm_course.translation.passages import in_markdown
from nnlm_course.translation.sources import master_passages
from nnlm_lab.files import write_atomically
from nnlm_lab.notebooks.ipynb import read_notebook

_PACKAGES = ("nnlm_lab", "autograder/nnlm_course")


def stale_catalogues(root: Path, only: Collection[Path] = ()) -> Iterator[tuple[Path, Callable[[], object]]]:
    for path, source in _catalogues(root, only).items():
        if catalogues.is_stale(path, passages := source()):
            yield path, partial(catalogues.update, path, passages)
        if path.parent.parent == root / "translations":  # Only these go to students. They hold no answers.
            target = root / "nnlm_lab" / "locale" / path.parent.name / f"{path.stem}.mo"
            content = catalogues.compiled(path.read_bytes() if path.exists() else b"")
            if not target.exists() or target.read_bytes() != content:
                yield target, partial(write_atomically, target, content)


def translation_problems(root: Path, only: Collection[Path] = ()) -> list[str]:
    """What a translator has to put right."""
    known, lines = _catalogues(root, only), []
    for path in only or sorted(root.glob("translations/*/**/*.po")):
        found = list(catalogues.problems(path)) if path in known else ["nothing is translated by this file"]
        found[20:] = [f"and {len(found) - 20} more"] if found[20:] else []
        lines += [f"{path.parent.name}/{path.name}: {problem}" for problem in found]
    return lines


def _catalogues(root: Path, only: Collection[Path]) -> dict[Path, Callable[[], dict[str, str]]]:
    sources = {"messages.po": partial(_messages, root), "exercises.po": partial(_exercises, root)}
    for master in sorted(root.glob("solutions/*/*.ipynb")):
        sources[f"{master.parent.name}/{master.stem}.po"] = partial(_notebook, master)
    languages = sorted(path for path in root.glob("translations/*") if path.is_dir())
    found = {folder / name: source for folder in languages for name, source in sources.items()}
    return {path: source for path, source in found.items() if not only or path in only}


def _notebook(master: Path) -> dict[str, str]:
    return master_passages(read_notebook(master.read_bytes(), master.name))


def _messages(root: Path) -> dict[str, str]:
    """What is marked with `_` or `N_`, and the paragraphs of the release's README."""
    found: dict[str, str] = {}
    methods: dict[str, Any] = {".py": _marked_in_python, ".html": "jinja2.ext:babel_extract"}
    for path in (path for package in _PACKAGES for path in sorted((root / package).rglob("*.*"))):
        place = path.relative_to(root).as_posix()
        if path.suffix == ".md":
            in_markdown(path.read_text(encoding="utf-8"), partial(_noted, found, place))
        elif path.suffix in methods and b"_(" in path.read_bytes():
            for message in extract_from_file(methods[path.suffix], path, {"_": None, "N_": None}):
                found.setdefault(str(message[1]), place)
    return found


def _marked_in_python(
    file: IO[bytes], keywords: Collection[str], *tags: object, **options: object
) -> Iterator[Any]:
    """An extractor for Babel. Its own reads tokens, and misses a sentence that is a field of another."""
    calls = [node for node in ast.walk(ast.parse(file.read())) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: call.lineno):
        match call:
            case ast.Call(ast.Name(name), [ast.Constant(str(sentence))]) if name in keywords:
                yield call.lineno, name, sentence, []


def _noted(found: dict[str, str], place: str, text: str, kind: str) -> str:
    found.setdefault(text, place)
    return text


def _exercises(root: Path) -> dict[str, str]:
    found: dict[str, str] = {}
    for path in sorted(root.glob("nnlm_lab/checker/stored/*.json")):
        exam = json.loads(path.read_bytes())
        texts = [(text, "a hint") for text in exam.get("hints", [])]
        texts += [(exam.get("returns"), "it completes 'It should return …'")]
        texts += [(exam.get("words", {}).get("items"), "what its list holds")]
        for mistake in exam.get("mistakes", []):
            texts += [
                (mistake[part], f"the {part} of {mistake['id']}") for part in ("cause", "evidence", "advice")
            ]
        for text, note in texts:
            if text:
                found.setdefault(text, f"{path.stem}: {note}")
    return found
