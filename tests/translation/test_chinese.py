import ast
import json
import re
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

import notebook_edits as edits
from courses import editing, grade, new_course, run_in
from nnlm_course.commands.options import ASSIGNMENTS
from nnlm_course.course.editions import Translator, exercises_sentences
from nnlm_course.course.folder import Course
from nnlm_course.course.readme import is_as_released
from nnlm_course.course.workspace import kit_assignment, kit_notebooks
from nnlm_course.grading.engine import Scheme
from nnlm_course.translation import catalogues
from nnlm_course.translation.sources import shown_passages
from nnlm_lab.answers.combining import read_files
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.language import _, speaking
from nnlm_lab.notebooks.ipynb import read_notebook

CHINESE = re.compile("[一-鿿]")
ENGLISH_SENTENCE = re.compile(r"\b[A-Za-z]{2,}(?: [a-z]{2,}){3}")
WRONG = "def logistic(z):\n    return 1 / (1 + np.exp(z))"


def in_kernel(folder, code):
    """With the folder's own nnlm_lab."""
    command = [sys.executable, "-X", "utf8", "-c", f"import numpy as np\nfrom nnlm_lab import *\n{code}"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True).stdout


def is_chinese(text):
    return bool(CHINESE.search(text)) and not ENGLISH_SENTENCE.search(text)


def first_cell(path):
    return edits.source_of(edits.load(path)["cells"][0])


def test_each_thread_has_its_language():
    with speaking("zh"), ThreadPoolExecutor() as pool:
        assert is_chinese(_("correct.")) and pool.submit(_, "correct.").result() == "correct."
    assert _("correct.") == "correct."


def test_an_unknown_language_is_refused_with_the_known_ones(nnlm, tmp_path):
    refused = nnlm("start", tmp_path / "work", "--language", "fr", "--no-lab")
    assert refused.code == 1 and "en, zh" in refused.err and not (tmp_path / "work").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_both_editions_have_the_same_code_and_items(name):
    def code(cell):
        nodes = ast.walk(ast.parse(cell.source))
        return sorted(
            repr(getattr(n, "id", getattr(n, "attr", "")))
            for n in nodes
            if isinstance(n, ast.Name | ast.Attribute)
        )

    english = kit_assignment(name)
    chinese = english.in_language("zh")
    assert (
        chinese.items == english.items and set(exercises_sentences(english)) <= english.sentences["zh"].keys()
    )
    for stem, notebook in english.notebooks.items():
        for one, other in zip(notebook.cells, chinese.notebooks[stem].cells, strict=True):
            assert one.stored["id"] == other.stored["id"] and (one.kind != "code" or code(one) == code(other))
    solved = [read_notebook(text, name) for text in kit_notebooks(name, solved=True, language="zh").values()]
    passages = shown_passages([*chinese.notebooks.values(), *solved])
    left = [
        t
        for t, note in passages.items()
        if ENGLISH_SENTENCE.search(t) and not CHINESE.search(t) and not note.startswith("Keep")
    ]
    assert not [text for text in left if not text.startswith((">", "*"))]  # Those quote the corpus.


@pytest.mark.slow
@pytest.mark.parametrize("stripped", [False, True])
def test_chinese_notebooks_are_known_and_their_text_is_no_answer(stripped):
    def handed_in(name):
        notebooks = map(json.loads, kit_notebooks(name, language="zh").values())
        saved = [json.dumps(edits.strip_metadata(each) if stripped else each) for each in notebooks]
        return [WorkFile(f"{name}-未命名{number}.ipynb", text.encode()) for number, text in enumerate(saved)]

    asked = kit_assignment("from_scratch")
    answers = read_files([*handed_in("classic"), *handed_in("from_scratch")], asked)
    assert list(answers.copies) == list(asked.notebooks) and answers.language == "zh"
    assert [notice.other for notice in answers.passed_over] == ["classic"]
    assert not (answers.passages or answers.attempted or any(answers.written.values()))


@pytest.mark.slow
def test_a_folder_speaks_chinese_until_it_is_told_otherwise(nnlm, tmp_path):
    assert CHINESE.search(nnlm("start", tmp_path, "--language", "zh", "--no-lab").out)
    with editing(path := tmp_path / "classic/classic.ipynb") as notebook:
        edits.set_answer(notebook, "logistic", WRONG)
    calls = "check(logistic); hint('logistic'); solution('logistic'); progress(); hand_in(); update()"
    said = in_kernel(path.parent, f"{WRONG}\n{calls}")
    assert is_chinese(said) and "✗ logistic" in said and "return 1 / (1 + np.exp(-z))" in said
    verdict = json.loads(nnlm("check", path, "--json").out)["exercises"]["logistic"]
    assert is_chinese(verdict["message"]) and verdict["mistake"].isascii()

    nnlm("start", tmp_path, "--assignment", "from_scratch", "--no-lab")
    assert CHINESE.search(first_cell(tmp_path / "from_scratch/3_backward.ipynb"))
    question = "def slope_of_cube():\n    return 12\ncheck(slope_of_cube); hint('slope_of_cube')"
    assert is_chinese(in_kernel(tmp_path / "from_scratch", question))

    nnlm("start", tmp_path, "--language", "en", "--no-lab")
    assert not CHINESE.search(path.read_text(encoding="utf-8"))
    assert "return 1 / (1 + np.exp(z))" in edits.source_of(
        edits.find_cell(edits.load(path), "logistic_answer")
    )
    assert not CHINESE.search(in_kernel(path.parent, f"{WRONG}\ncheck(logistic)"))


@pytest.mark.slow
def test_an_instructor_translates_a_change_and_grades_a_mixed_class(tmp_path, confined):
    course, added = new_course(tmp_path), "Hand this in by Friday, in 1 file."
    with editing(course / "solutions/classic/classic.ipynb") as notebook:
        notebook["cells"][0]["source"] = f"{edits.source_of(notebook['cells'][0])}\n\n{added}"
    assert "Left in English: 1 of" in run_in(course, "release", "classic", "--language", "zh")
    assert added in first_cell(course / "assignments/classic/classic.ipynb")
    catalogue = catalogues.read(path := course / "translations/zh/classic.po")
    assert [each.id for each in catalogue if each.id] == [added]
    catalogue[added].string = "请在周五前提交1个文件。"
    catalogues.write(path, catalogue)
    assert "English" not in run_in(course, "release", "classic", "--language", "zh")
    run_in(course, "release", "classic")

    for student, name in (("ann", "classic.zip"), ("bo", "classic.zh.zip"), ("cai", "classic.zh.zip")):
        with zipfile.ZipFile(course / name) as release:
            release.extractall(tmp_path / student)
            assert not any(
                b"BEGIN SOLUTION" in release.read(each) for each in release.namelist() if ".py" not in each
            )
        with editing(tmp_path / student / "classic/classic.ipynb") as notebook:
            edits.set_answer(
                edits.set_answer(notebook, "logistic", WRONG),
                "quiz_momentum",
                "def quiz_momentum():\n    return 0",
            )
            edits.set_answer(
                notebook, "bias_gradient", "def bias_gradient(deriv):\n    return deriv.sum(1)[:, None]"
            )
        edits.save(
            edits.strip_metadata(notebook) if student == "cai" else notebook,
            tmp_path / "class" / student / "mine.ipynb",
        )
    readme = (tmp_path / "bo/classic/README.md").read_bytes()
    assert CHINESE.search(readme.decode()) and is_as_released(readme)
    assert CHINESE.search(run_in(tmp_path / "bo/classic", "update", course / "classic.zip"))
    assert "周五" in first_cell(tmp_path / "bo/classic/classic.ipynb")
    assert is_chinese(in_kernel(tmp_path / "bo/classic", f"{WRONG}\ncheck(logistic)"))

    graded = grade(course, "classic", tmp_path / "class")
    ann, bo, cai = (graded["students"][id] for id in ("ann", "bo", "cai"))
    assert ann["score"] == bo["score"] == cai["score"] == 2 and ann["exercises"] == bo["exercises"]
    assert not CHINESE.search(json.dumps([bo, cai], ensure_ascii=False).replace("课程", ""))
    pages = {path.stem: path.read_text(encoding="utf-8") for path in course.glob("results/classic/**/*.html")}
    shown = {
        name: re.sub(r"(?s)<(style|pre).*?</\1>|<[^>]*>|课程", "\n", page) for name, page in pages.items()
    }
    assert is_chinese(shown["bo"]) and is_chinese(shown["cai"]) and '<html lang="zh">' in pages["bo"]
    assert not CHINESE.search(shown["ann"] + shown["report"])


def test_a_course_translates_no_notebook_until_one_is_read(tmp_path, monkeypatch):
    course, translate, translated = Course(new_course(tmp_path)), Translator.notebooks, []

    def noted(self, notebooks):
        translated.append(self.assignment)
        return translate(self, notebooks)

    monkeypatch.setattr(Translator, "notebooks", noted)
    asked = Scheme.read(course.masters("classic"), course.seed, course.data).assignment
    assert set(asked.others) == {"from_scratch", "transformer"} and not translated
    assert CHINESE.search(asked.in_language("zh").notebooks["classic"].cells[0].source)
    assert translated == ["classic"]
