"""Putting the pages together with MkDocs, once for each language."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from nnlm_course.site.folders import Folder
from nnlm_course.site.pages import TEMPLATES, code, markdown, own_parts, page
from nnlm_course.term.release import zipped
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.language import own_name, speaking, spoken
from nnlm_lab.model.weights import Model, is_original
from nnlm_lab.notebooks.package_copy import files_under
from nnlm_lab.run.process import write_files

RECORD = ".nnlm-site"  # It lists the files that were written.
_INDEX = "search/search_index.json"


def book(editions: dict[str, list[Folder]], model: Model) -> dict[str, bytes]:
    """Every file but the components. The first language is at the top, and each other in its own folder."""
    places = {language: f"{language}/" if number else "" for number, language in enumerate(editions)}
    files = (
        {"model.json": _weights(model)} if (predicts := is_original(model.params, model.activation)) else {}
    )
    for language, folders in editions.items():
        others = {own_name(other): place for other, place in places.items() if other != language}
        with speaking(language):
            extra = {
                "root": "../" if places[language] else "",
                "words": own_parts().words,
                "languages": others,
            }
            index = own_parts().first_page([each.assignment for each in folders], predicts and model)
            files |= {places[language] + name: each for name, each in _edition(folders, index, extra).items()}
    return files


def require_own(out: Path) -> None:
    if out.exists() and not (out / RECORD).is_file() and (out.is_file() or any(out.iterdir())):
        raise KitError(
            f"{out} exists, and `nnlm site` did not make it. Name a new or empty folder with --out."
        )


def write_site(out: Path, files: dict[str, bytes]) -> None:
    """Of what is there, only the files of the last build are replaced or removed."""
    record = out / RECORD
    old = set(record.read_text(encoding="utf-8").splitlines()) if record.exists() else set()
    if own := sorted(name for name in files.keys() - old if (out / name).exists()):
        raise KitError(f"The site needs the name {out / own[0]}, and did not make that file. Move it.")
    if gone := sorted(name for name in old - files.keys() if name.endswith(".zip")):
        raise KitError(
            f"{out} holds the site of {Path(gone[0]).stem}, which would be removed. "
            "Name another folder with --out, or delete that one."
        )
    write_atomically(record, "\n".join(sorted(old | files.keys())))
    for name in (old - files.keys()) & files_under(out).keys():
        (out / name).unlink()
    for name, content in files.items():
        write_atomically(out / name, content)
    write_atomically(record, "\n".join(sorted(files)))


def _edition(folders: list[Folder], index: str, extra: dict[str, Any]) -> dict[str, bytes]:
    files, nav = {"index.md": index.encode()}, list[object](["index.md"])
    for folder in folders:
        name, stems = folder.assignment.name, folder.assignment.notebooks
        solved = {each: code(text) for each, text in folder.solutions.get("functions", {}).items()}
        solved |= {each: markdown(text) for each, text in folder.solutions.get("written", {}).items()}
        files |= {
            f"{name}.zip": zipped(folder.files, name),
            f"{name}/solutions.json": json.dumps(solved).encode(),
        }
        for stem in stems:
            files |= {
                f"{name}/{n}": each
                for n, each in page(folder.assignment, stem, folder.outputs, solved).items()
            }
        nav.append({name: [f"{name}/{stem}.md" for stem in stems]})
    settings = TEMPLATES.get_template("mkdocs.yml").render(nav=nav, extra=extra, language=spoken())
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch, "docs"), files)
        write_files(Path(scratch, "theme"), files_under(Path(__file__).with_name("theme")))
        write_atomically(Path(scratch, "mkdocs.yml"), settings)
        done = subprocess.run(
            [sys.executable, "-m", "mkdocs", "build", "-q"], cwd=scratch, capture_output=True
        )
        if done.returncode:
            raise KitError(f"MkDocs could not build the site:\n{done.stderr.decode(errors='replace')[-600:]}")
        built = files_under(Path(scratch, "site"))
    # Every page loads the index, in which MkDocs spends six bytes on a Chinese character.
    built[_INDEX] = json.dumps(json.loads(built[_INDEX]), ensure_ascii=False).encode()
    # The page for a wrong address and the site map would need the site's own address.
    return {name: content for name, content in built.items() if not name.startswith(("404.", "sitemap."))}


def _weights(model: Model) -> bytes:
    arrays = {
        name: (a.ravel() if "bias" in name else a).round(4).tolist() for name, a in model.params.items()
    }
    layers = [
        (arrays["embed_to_hid_weights"], arrays["hid_bias"]),
        (arrays["hid_to_output_weights"], arrays["output_bias"]),
    ]
    stored = {"vocab": model.vocab, "size": model.context_size, "table": arrays["word_embedding_weights"]}
    return json.dumps(stored | {"layers": layers}, separators=(",", ":")).encode()
