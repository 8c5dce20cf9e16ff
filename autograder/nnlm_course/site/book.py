"""Putting the pages together with MkDocs, once for each language."""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nnlm_course.site.folders import Folder
from nnlm_course.site.pages import code, markdown, page
from nnlm_course.site.words import first_page, title, words
from nnlm_course.term.release import zipped
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.language import own_name, speaking
from nnlm_lab.model.weights import Model, is_original
from nnlm_lab.notebooks.package_copy import files_under
from nnlm_lab.run.process import write_files

RECORD = ".nnlm-site"  # It lists the files that were written.


def book(folders: Iterable[Folder], model: Model) -> dict[str, bytes]:
    """Every file but the components. The first language is at the top, and each other in its own folder."""
    editions = defaultdict(list)
    for folder in folders:
        editions[folder.assignment.language].append(folder)
    places = {language: f"{language}/" if number else "" for number, language in enumerate(editions)}
    files = {"model.json": _weights(model)} if is_original(model.params, model.activation) else {}
    for language, each in editions.items():
        others = {own_name(other): place for other, place in places.items() if other != language}
        with speaking(language):
            extra = {"root": "../" if places[language] else "", "words": words(), "languages": others}
            built = _edition(
                each, language, extra, first_page(each, model if "model.json" in files else None)
            )
        files |= {places[language] + name: content for name, content in built.items()}
    return files


def require_own(out: Path) -> None:
    if out.exists() and not (out / RECORD).is_file() and (out.is_file() or any(out.iterdir())):
        raise KitError(
            f"{out} exists, and `nnlm site` did not make it. Name a new or empty folder with --out."
        )


def write_site(out: Path, files: dict[str, bytes]) -> None:
    """Of what is there, only the files of the last build are removed."""
    record = out / RECORD
    old = set(record.read_text(encoding="utf-8").splitlines()) if record.exists() else set()
    write_atomically(record, "\n".join(sorted(old | files.keys())))
    for name in (old - files.keys()) & files_under(out).keys():
        (out / name).unlink()
    for name, content in files.items():
        write_atomically(out / name, content)
    write_atomically(record, "\n".join(sorted(files)))


def _edition(folders: list[Folder], language: str, extra: dict[str, Any], index: str) -> dict[str, bytes]:
    files, sections = {"index.md": index.encode()}, []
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
        sections.append({name: [f"{name}/{stem}.md" for stem in stems]})
    palette = [
        {
            "media": f"(prefers-color-scheme: {mode})",
            "scheme": scheme,
            "toggle": {"icon": icon, "name": label},
        }
        for mode, scheme, icon, label in [
            ("light", "default", "material/weather-night", extra["words"]["dark"]),
            ("dark", "slate", "material/weather-sunny", extra["words"]["light"]),
        ]
    ]
    theme = {"name": "material", "custom_dir": str(Path(__file__).with_name("theme")), "font": False}
    theme |= {
        "language": language,
        "palette": palette,
        "features": ["navigation.sections", "navigation.footer"],
    }
    settings = {"site_name": title(), "nav": ["index.md", *sections], "theme": theme, "extra": extra}
    settings |= {"use_directory_urls": False, "extra_css": ["live/page.css"]}
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch, "docs"), files)
        write_atomically(Path(scratch, "mkdocs.yml"), json.dumps(settings, ensure_ascii=False))
        done = subprocess.run(
            [sys.executable, "-m", "mkdocs", "build", "-q"], cwd=scratch, capture_output=True
        )
        if done.returncode:
            raise KitError(f"MkDocs could not build the site:\n{done.stderr.decode(errors='replace')[-600:]}")
        built = files_under(Path(scratch, "site"))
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
