import ast
import re
import shutil
import subprocess
import sys

import pytest

from nnlm_course.translation import catalogues
from nnlm_course.translation.faults import faults
from nnlm_course.translation.passages import in_code, in_markdown
from nnlm_lab.files import kit_path
from notebook_edits import load, save, source_of

ROOT = kit_path("solutions").parent
SOURCE = "Call `embed` on (C, B) ids: $x^2$ is {value}, or 2,000. See [this](1_data.ipynb) and np.add.at."
RIGHT = "对(C, B)调用`embed`：$x^2$是{value}，即2000。见[这里](1_data.ipynb)和np.add.at。"


def shouted(passage, note):
    return passage.upper()


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("`embed`", "`嵌入`", "code"),
        ("x^2", "x^3", "formulas"),
        ("{value}", "{值}", "fields"),
        ("2000", "200", "numbers"),
        ("1_data", "2_data", "links"),
        ("np.add.at", "np.add", "names"),
        ("(C, B)", "（C，B）", "shapes"),
        ("见", "**注意：**见", "stars"),
    ],
)
def test_a_translation_must_keep_what_is_not_prose(old, new, kind):
    assert not faults(SOURCE, RIGHT)
    assert kind in " ".join(faults(SOURCE, RIGHT.replace(old, new)))


def test_only_the_prose_of_code_is_translated():
    source = '''%matplotlib inline
def f(é):  # a note
    """One line.

    é: two
    """
    # first half,
    # second half
    # return é + 1  # (a)
    print("é words", f"{é:.2f} is {'big' if é else 'small'} {{x}}\\n")
    plots.curves(é, title="a label", alt="a picture")
    return example_contexts(["life in new"])["key"]
### BEGIN HIDDEN TESTS
hints = ["an id"]
### END HIDDEN TESTS'''
    expected = source.replace("first half,\n    # second half", "FIRST HALF, SECOND HALF")
    for passage in ("a note", "One line", "é: two", "é words", " is ", "big", "small", "{x}", "a picture"):
        expected = expected.replace(passage, passage.upper())
    assert re.sub(r"[()]", "", in_code(source, shouted)) == re.sub(r"[()]", "", expected)
    assert in_code(source, lambda passage, note: passage) == source


@pytest.mark.parametrize("text", ['a "quote"', 'three """', "a \\ and\na new line"])
def test_no_translation_can_break_code(text):
    code = in_code('def f():\n    """Some words."""\n    print("some words")  # some words', lambda *_: text)
    function = ast.parse(code).body[0]
    assert ast.get_docstring(function).strip() == function.body[1].value.args[0].value == text


def test_markdown_is_translated_by_paragraph():
    text = "## Title (2 points)\nOne,\ntwo.\n\n$$ab$$\n\n```python\nab = 1  # note\n```\n"
    text += "<!-- BEGIN SOLUTION -->\nyes"
    assert in_markdown(text, shouted, lambda title, points: f"{title} [{points[1]}]") == (
        "## TITLE [2]\nONE,\nTWO.\n\n$$ab$$\n\n```python\nab = 1  # NOTE\n```\n<!-- BEGIN SOLUTION -->\nYES"
    )


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in ("solutions/classic", "translations/zh/classic", "nnlm_lab"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "autograder" / "nnlm_course").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_changed_paragraph_fails_the_check_until_it_is_translated_again(nnlm, checkout):
    path, master = (
        checkout / "translations/zh/classic/classic.po",
        checkout / "solutions/classic/classic.ipynb",
    )
    assert nnlm("build", "--check", "--translations", path).code == 0
    cell = (notebook := load(master))["cells"][0]
    cell["source"] = source_of(cell).replace("Allow about 1 hour", "Allow about 3 hours")
    save(notebook, master)
    assert "these are stale" in nnlm("build", "--check", "--translations", path).err
    assert "it is fuzzy" in nnlm("build", "--translations", path).err
    catalogue = catalogues.read(path)
    entry = next(each for each in catalogue if each.id and each.fuzzy)
    entry.flags.clear()
    catalogues.write(path, catalogue)
    assert "it lacks the numbers 3" in nnlm("build", "--check", "--translations", path).err
    entry.string = entry.string.replace("1", "3")
    catalogues.write(path, catalogue)
    assert nnlm("build", "--check", "--translations", path).code == 0


@pytest.mark.slow
def test_a_new_folder_is_all_that_a_third_language_needs(nnlm, checkout):
    (checkout / "translations/fr").mkdir()
    assert "fr/messages.po: line" in nnlm("build", "--translations").err
    catalogue = catalogues.read(path := checkout / "translations/fr/messages.po")
    catalogue["correct."].string = "juste."
    catalogues.write(path, catalogue)
    nnlm("build", "--translations", path)
    code = "from nnlm_lab.language import *\nfrom nnlm_lab.language import _\n"
    code += "with speaking('fr'): print(languages(), _('correct.'))"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert said == "['en', 'fr', 'zh'] juste.\n"
