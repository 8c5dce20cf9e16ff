"""The site in Chromium. It is served from a subfolder, and every other request is refused."""

import base64
import functools
import http.server
import io
import json
import re
import shutil
import threading
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import nnlm_course
import nnlm_ref
import notebook_edits as edits
from courses import editing, grade, new_course, run_in
from nnlm_course.course.workspace import kit_assignment
from nnlm_lab.assignment import Assignment
from nnlm_lab.files import kit_path
from nnlm_lab.notebooks.markers import solved_text
from own_exercises import LEAKY, exercise, write_master

pytestmark = pytest.mark.slow

LOGISTIC = "def logistic(z):\n    return 1 / (1 + np.exp({}z))"
# A Python of the test's own, so that one start serves every folder. It is made of the site's files.
START_PYTHON = """async (root) => {
    const indexURL = `${root}components/pyodide/`;
    const createPyodideModule = (await import(`${indexURL}pyodide.asm.js`)).default;
    const {loadPyodide} = await import(`${indexURL}pyodide.js`);
    window.python = await loadPyodide({indexURL, createPyodideModule});
    const wheel = await (await fetch(`${root}components/numpy.whl`)).arrayBuffer();
    python.unpackArchive(wheel, "wheel", {extractDir: "/lib/python3.14/site-packages"});
}"""
ENTER = """
import base64, io, os, sys, zipfile
zipfile.ZipFile(io.BytesIO(base64.b64decode(given["zip"]))).extractall("/home")
os.chdir(f"/home/{given['name']}")
sys.path.insert(0, os.getcwd())
for module in [each for each in sys.modules if each.startswith("nnlm_")]:
    del sys.modules[module]
"""
CHECK = """
from nnlm_lab.student.browser import respond
request = {"action": "check", "answers": given["answers"], "stopped": []}
found = [respond(json.dumps(request | {"name": each}), lambda *step: None) for each in given["names"]]
"""
WITHOUT_SCIPY = """
from unittest.mock import MagicMock
sys.modules |= dict.fromkeys(["scipy", "nnlm_ref.trainer"], MagicMock())  # No mistake uses them.
"""
KNOWN_MISTAKES = """
from pathlib import Path
from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_course.exercises.of_assignment import Catalogue
from nnlm_lab.assignment import Assignment
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe
own, found = Catalogue(Assignment.read(Path(given["masters"])), [], [], Path("data")).own, []
for name, exercise in (EXERCISES | {name: each.exercise for name, each in own.items()}).items():
    exam = stored_exam(name, given["exams"])
    for form in (form for mistake in exercise.mistakes for form in mistake.forms):
        verdict = judge(exam, observe(form, exam.inputs()))
        found.append([name, verdict.status, verdict.mistake, verdict.cause])
"""


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not (find_spec("material") and shutil.which("npm")):
        pytest.skip("needs npm, and the extra: uv sync --extra site")
    run_in(top := tmp_path_factory.mktemp("host"), "site", "--out", "sub")
    return top / "sub"


@pytest.fixture
def root(site, page):
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Quiet, directory=site.parent)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    root, faults = f"http://127.0.0.1:{server.server_port}/sub/", []
    page.context.route(
        lambda url: not url.startswith(root), lambda route: (faults.append(route.request.url), route.abort())
    )
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield root
    server.shutdown()
    server.server_close()
    assert not faults


@pytest.fixture(scope="module")
def course(site, tmp_path_factory):
    """Its assignment `hw` has an own exercise and a cell that prints the answer. It has its site in `www`."""
    course = new_course(tmp_path_factory.mktemp("course"))
    printed = {"output_type": "stream", "name": "stdout", "text": LEAKY}
    write_master(course, [*exercise(), edits.new_cell("print(leaky.__doc__)") | {"outputs": [printed]}])
    run_in(course, "release", "hw", "--solutions")
    (course / "assignments" / "hw" / "notes.txt").write_text(LEAKY, encoding="utf-8")
    run_in(course, "site", "hw", "--out", "www")
    return course


def blank(page, name):
    return page.locator(f'.blank[data-name="{name}"]')


def write(page, name, text):
    blank(page, name).locator(".CodeMirror").click()
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(text)


def press(page, name, button, box="[role=status]"):
    blank(page, name).locator(f"[name={button}]").click()
    return blank(page, name).locator(box, has_text=name).inner_text()


def checked(page, name, text):
    write(page, name, text)
    return press(page, name, "check")


def all_text(folder):
    """Of every file that is made from the course, also inside its zip."""
    files = [
        p for p in folder.rglob("*.*") if not {"components", "assets"} & set(p.relative_to(folder).parts)
    ]
    archives = [zipfile.ZipFile(io.BytesIO(path.read_bytes())) for path in files if path.suffix == ".zip"]
    contents = [path.read_bytes() for path in files] + [z.read(n) for z in archives for n in z.namelist()]
    return re.sub(r"</?span[^>]*>", "", b"".join(contents).decode(errors="replace"))


def test_a_visitor_checks_comes_back_downloads_and_gets_the_points(page, root, course, tmp_path):
    page.goto(f"{root}from_scratch/2_forward.html")
    assert page.locator(".katex").count() > 20 and not page.locator(".katex-error").count()
    assert not page.locator("#on-disk").count()
    assert not [worker for worker in page.workers if "live" in worker.url]
    named = checked(page, "logistic", LOGISTIC.format(""))
    assert named.startswith("✗ logistic: the sign in the exponent is wrong") and "scipy" not in named
    assert "Python cannot read" in checked(page, "logistic", LOGISTIC.format("("))
    assert "it was stopped" in checked(page, "affine", "def affine(w, s, b):\n    while True: pass")
    assert checked(page, "logistic", LOGISTIC.format("-")) == "✓ logistic: correct."
    assert "it calls embed" in checked(
        page, "fprop", "def fprop(ids, params):\n    return embed(ids, params)"
    )
    write(page, "affine", "def affine(w, s, b):\n    while True: continue")
    assert [
        name for name in ("logistic", "fprop") if blank(page, name).locator("[role=status]").inner_text()
    ] == []
    assert press(page, "affine", "hint", ".hint").startswith("Hint 1 of 3 for affine.")
    assert "the sum runs over" not in page.content()
    assert "the sum runs over" in press(page, "affine", "solution", ".solution")
    write(page, "written_forward", "我的 <b>answer</b>")
    page.reload()
    assert "while True" in blank(page, "affine").inner_text()

    # As if the site had been rebuilt without a question. The languages share the answers.
    page.evaluate("localStorage.setItem('nnlm /sub/ from_scratch gone', 'an old answer')")
    page.goto(f"{root}zh/from_scratch/4_training.html")
    assert checked(page, "quiz_zero_network", "def quiz_zero_network():\n    return 5.52").startswith("✓")
    with page.expect_download() as download:
        page.locator("[name=download]").click()
    download.value.save_as(tmp_path / "class" / "ann" / "from_scratch.zip")
    with zipfile.ZipFile(download.value.path()) as archive:
        notebook = json.loads(archive.read("from_scratch/2_forward.ipynb"))
        assert archive.read("from_scratch/answers_to_removed_questions.txt") == b"an old answer"
    assert edits.source_of(edits.find_cell(notebook, "written_forward")) == "我的 <b>answer</b>"
    student = grade(course, "from_scratch", tmp_path / "class")["students"]["ann"]
    verdicts = student["exercises"] | student["quiz"]
    ticked = {"logistic", "quiz_zero_network"}
    assert {name for name, verdict in verdicts.items() if verdict["status"] == "passed"} == ticked


def test_every_reference_answer_passes_and_every_known_mistake_has_its_cause(page, root, site, course):
    def run(code, content, **given):
        given = json.dumps(given | {"zip": base64.b64encode(content).decode()})
        code = f"import json\ngiven = json.loads({given!r})\n{ENTER}{code}json.dumps(found)"
        return json.loads(page.evaluate("(code) => python.runPython(code)", code))

    page.goto(root)
    page.evaluate(START_PYTHON, root)
    sites = dict.fromkeys(kit_path("solutions").glob("*/"), site)
    for masters, folder in (sites | {course / "solutions" / "hw": course / "www"}).items():
        solved, content = Assignment.read(masters), (folder / f"{masters.name}.zip").read_bytes()
        answers = {cell.grade_id: solved_text(cell.source) for cell in solved.cells if cell.is_solution}
        messages = run(CHECK, content, name=masters.name, names=list(solved.homes), answers=answers)
        assert messages and not [message for message in messages if not message.startswith("✓")]

    # The mistakes' code is in no site, so it is added: the kit's, and that in the transformer's masters.
    masters, exams = kit_path("solutions") / "transformer", kit_assignment("transformer").exercises
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for folder in (masters, *(Path(each.__file__).parent for each in (nnlm_course, nnlm_ref))):
            for path in [*folder.rglob("*.py"), *folder.glob("*.ipynb")]:
                archive.write(path, "transformer" / path.relative_to(folder.parent))
    given = {"name": "transformer", "masters": "transformer", "exams": exams}
    exec(KNOWN_MISTAKES, here := {"given": given | {"masters": masters}})
    assert run(WITHOUT_SCIPY + KNOWN_MISTAKES, packed.getvalue(), **given) == here["found"]
    assert len(here["found"]) > 300 and all(mistake for _name, _status, mistake, _cause in here["found"])


def test_the_first_page_predicts_as_the_command_does_and_search_gives_no_answer_away(page, root, site):
    page.goto(root)
    page.fill("#context", "We must  not")
    shown = page.locator("#prediction").inner_text
    page.wait_for_function("prediction.textContent")
    expected = [line.split() for line in run_in(site, "predict", "we", "must", "not").splitlines()]
    assert [line.split()[:2] for line in shown().splitlines()] == [
        [w, f"{float(p):.2f}"] for w, p in expected
    ]
    for typed, spaced in (("It’s the", "it 's the"), ("no, we", "no , we")):
        page.fill("#context", typed)
        assert shown().split()[0] == run_in(site, "predict", *spaced.split()).split()[0]
    page.fill("#context", "life in xyz")
    assert "xyz" in shown()
    for place, query in (("", "perplexity"), ("zh/", "困惑度")):
        page.goto(root + place)
        page.get_by_role("textbox", name=re.compile("Search|搜索")).press_sequentially(query)
        page.locator(".md-search-result__link[href*='2_forward']").first.wait_for()
    index = (site / "search" / "search_index.json").read_text(encoding="utf-8")
    assert "perplexity" in index and "def softmax" not in index
    pages = "".join(path.read_text(encoding="utf-8") for path in site.glob("*/*.html"))
    assert not re.search("Model answer|BEGIN (SOLUTION|HIDDEN)|quiz_\\w+: correct", pages + index)


def test_a_courses_site_holds_answers_only_when_asked(course, nnlm, monkeypatch):
    seed = json.loads((course / "secret_seed.json").read_bytes())["seed"]
    secrets = [LEAKY, "def cases(rng):\\n    return [(rng.normal(size=(4, 5))", str(seed)]
    assert not [each for each in secrets if each in all_text(course / "www")]
    assert 'name="solution"' not in (course / "www" / "hw" / "hw.html").read_text(encoding="utf-8")

    shutil.copytree(course / "www", course / "again")
    (course / "again" / "CNAME").write_text("mine", encoding="utf-8")
    run_in(course, "site", "hw", "--out", "again", "--solutions")
    assert [each for each in secrets if each in all_text(course / "again")] == [LEAKY]
    run_in(course, "site", "hw", "--out", "again")
    assert LEAKY not in all_text(course / "again") and (course / "again" / "CNAME").exists()

    monkeypatch.chdir(course)
    assert "did not make it" in nnlm("site", "hw", "--out", "solutions").err
    assert "nnlm release classic" in nnlm("site", "classic", "--out", "other").err
    run_in(course, "release", "classic")
    assert "holds the site of hw" in nnlm("site", "classic", "--out", "again").err
    (course / "again" / "classic.zip").write_text("mine", encoding="utf-8")
    assert "did not make that file" in nnlm("site", "classic", "--out", "again").err
    assert (course / "again" / "classic.zip").read_bytes() == b"mine" and (
        course / "again" / "hw.zip"
    ).exists()
    with editing(course / "assignments" / "hw" / "hw.ipynb") as notebook:
        edits.append(notebook, LEAKY)
    assert "hw.ipynb was changed" in nnlm("site", "hw", "--out", "other").err


def test_a_page_that_is_opened_from_disk_says_how_to_serve_it(page, site):
    page.goto((site / "classic" / "classic.html").as_uri())
    assert page.get_by_text("python -m http.server").is_visible()


def test_a_missing_tool_is_named(site, nnlm, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("nnlm_course.site.components._FROM_NPM", {"never-fetched@1": ""})
    assert "Install Node.js" in nnlm("site", "--out", tmp_path).err
    monkeypatch.setattr("nnlm_course.commands.site.distributions", lambda name: [])
    assert "--extra site" in nnlm("site", "--out", tmp_path).err
