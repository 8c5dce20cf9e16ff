"""Taking in a new release."""

import itertools
import json
import random
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import nbformat
import pytest

from courses import new_course, run_in
from kernels import kernel_for
from nnlm_course.course.workspace import assemble, kit_assignment, kit_notebooks
from nnlm_lab import progress, update
from nnlm_lab.answers import read_answers
from nnlm_lab.errors import KitError
from nnlm_lab.notebooks.ipynb import read_notebook
from nnlm_lab.notebooks.package_copy import files_under
from notebook_edits import (
    TOTAL,
    append,
    delete_cell,
    find_cell,
    grade_id,
    index_of,
    insert_above,
    load,
    master,
    new_cell,
    release,
    save,
    set_answer,
    solved,
    source_of,
    strip_metadata,
)
from student_work import RIGHT, WRONG, not_passed, run_cells, save_solved

NAME = "2_forward.ipynb"


def publish(place, notebook=None, data=None):
    """The zip of a release in which the instructor has changed 2_forward."""
    notebooks = kit_notebooks("from_scratch") | ({NAME: json.dumps(notebook).encode()} if notebook else {})
    read = {name.removesuffix(".ipynb"): read_notebook(content, name) for name, content in notebooks.items()}
    assemble(place / "from_scratch", replace(kit_assignment("from_scratch"), notebooks=read), notebooks, data)
    return shutil.make_archive(place, "zip", place)


def mended():
    notebook = release("2_forward")
    title = next(cell for cell in notebook["cells"] if cell["cell_type"] == "markdown")
    title["source"] = source_of(title) + " Mended."
    find_cell(notebook, "softmax")["metadata"]["nbgrader"]["points"] = 17
    return notebook


def sources(notebook):
    return [source_of(cell) for cell in notebook["cells"]]


def as_other_editors_save(notebook):
    for cell in notebook["cells"]:
        cell["source"] = source_of(cell) + "\n"
    return strip_metadata(notebook)


@pytest.mark.parametrize("editor", [lambda notebook: notebook, as_other_editors_save])
def test_work_is_kept_and_the_rest_is_new(folder, tmp_path, nnlm, editor):
    work = set_answer(solved("2_forward"), "logistic", RIGHT.replace("0.5", "HALF"))
    append(insert_above(work, "logistic_answer", "HALF = 0.5"), "My notes 笔记", "markdown")
    expected = [text.strip() for text in sources(work)]
    written = next(grade_id(cell) for cell in work["cells"] if str(grade_id(cell)).startswith("written_"))
    essay = source_of(find_cell(work, written))
    before = save(editor(delete_cell(work, "softmax")), folder / NAME).read_bytes()
    zipped = publish(tmp_path / "new", mended())

    assert nnlm("update", zipped, folder.parent).code == 0
    after = load(folder / NAME)
    nbformat.validate(after)
    assert [text.strip().removesuffix(" Mended.") for text in sources(after)] == expected
    assert "Mended." in "".join(sources(after))
    assert source_of(find_cell(after, written)).strip() == essay.strip()
    assert find_cell(after, "softmax")["metadata"]["nbgrader"]["points"] == 17
    answers = read_answers(folder / NAME)
    assert not_passed(answers) == [] and answers.repairs == []
    assert "Already up to date" in nnlm("update", zipped).out
    assert [path.read_bytes() for path in folder.glob("backups/*/*")] == [before]


def test_a_blank_gets_the_new_text_and_an_edited_example_stays(folder, tmp_path):
    work, new = release("2_forward"), release("2_forward")
    plain = next(cell for cell in work["cells"] if cell["cell_type"] == "code" and not grade_id(cell))
    plain["source"] = source_of(plain) + "\nWORDS = 'my own'"
    save(work, folder / NAME)
    stub = source_of(find_cell(new, "logistic_answer")).replace('"""', '"""Clearer. ', 1)
    update(publish(tmp_path / "new", set_answer(new, "logistic", stub)))
    assert sources(load(folder / NAME)) == sources(set_answer(work, "logistic", stub))


def first_plain_code(notebook):
    return next(cell for cell in notebook["cells"] if cell["cell_type"] == "code" and not grade_id(cell))


def blank(name, old="", new=""):
    return source_of(find_cell(release("2_forward"), f"{name}_answer")).replace(old, new, 1)


def answered(source):
    return source.replace("# YOUR CODE HERE\n    raise NotImplementedError()", "return 1 / (1 + np.exp(-z))")


def all_text(folder):
    return "\n".join(sources(load(folder / NAME)))


def test_the_correction_arrives_after_an_open_tab_overwrote_it(folder, tmp_path, capsys):
    zipped = publish(tmp_path / "new", delete_cell(mended(), "embed"))
    update(zipped)
    assert "choose Overwrite, and run this update again" in capsys.readouterr().out
    for again in ([zipped], []):
        save(set_answer(release("2_forward"), "logistic", RIGHT), folder / NAME)
        update(*again)
        expected = set_answer(delete_cell(mended(), "embed"), "logistic", RIGHT)
        assert sources(load(folder / NAME)) == sources(expected)


@pytest.mark.parametrize("wiped", ["", " \n\n"])
def test_update_alone_brings_back_what_was_wiped_or_deleted(folder, wiped):
    work = set_answer(release("2_forward"), "logistic", RIGHT)
    expected = sources(work)
    for cell in work["cells"]:
        cell["source"] = RIGHT if cell["source"] == RIGHT else wiped
    save(delete_cell(work, "softmax"), folder / NAME)
    (folder / "1_data.ipynb").unlink()
    update()
    assert sources(load(folder / NAME)) == expected and load(folder / "1_data.ipynb") == release("1_data")


def test_update_alone_brings_back_the_last_notebook(folder):
    for path in folder.glob("*.ipynb"):
        path.unlink()
    update()
    assert load(folder / NAME) == release("2_forward")


def test_update_alone_keeps_a_corrected_notebook(folder, tmp_path, nnlm):
    update(save(mended(), tmp_path / "erratum" / NAME).parent)
    assert "Already up to date" in nnlm("update").out and "Mended." in all_text(folder)


@pytest.mark.parametrize("overwritten", [False, True])
def test_a_corrected_docstring_reaches_an_answer(folder, tmp_path, capsys, overwritten):
    corrected = blank("logistic", '"""', '"""Clearer.\n\n    ')
    zipped = publish(tmp_path / "new", set_answer(release("2_forward"), "logistic", corrected))
    for _ in range(1 + overwritten):
        save(set_answer(release("2_forward"), "logistic", answered(blank("logistic"))), folder / NAME)
        update(zipped)
        said = capsys.readouterr().out
        assert re.search(r"instructions of logistic.*\n.*Clearer", said) and "another of your" not in said
    assert source_of(find_cell(load(folder / NAME), "logistic_answer")) == answered(corrected)
    update(zipped)
    assert capsys.readouterr().out == "✓ Already up to date.\n"


@pytest.mark.parametrize("mine", [RIGHT, answered(blank("logistic", '"""', '"""My note. '))])
def test_an_answer_without_the_docstring_gets_the_correction_as_a_comment(folder, tmp_path, mine):
    corrected = blank("logistic", "    # YOUR", "    # Mind the sign.\n    # YOUR")
    save(set_answer(release("2_forward"), "logistic", mine), folder / NAME)
    update(publish(tmp_path / "new", set_answer(release("2_forward"), "logistic", corrected)))
    source = source_of(find_cell(load(folder / NAME), "logistic_answer"))
    assert source.startswith(mine) and "Mind the sign." in source
    assert "logistic" not in not_passed(read_answers(folder / NAME))
    save(set_answer(load(folder / NAME), "logistic", mine), folder / NAME)  # Read, and deleted for good.
    update()
    assert "Mind the sign." not in all_text(folder)


@pytest.mark.parametrize("overwritten", [False, True])
def test_a_cell_that_both_changed_is_told_apart(folder, tmp_path, capsys, overwritten):
    work, new = release("2_forward"), release("2_forward")
    for notebook, line in ((work, "\nMINE = 1"), (new, "\nTHEIRS = 2")):
        first_plain_code(notebook)["source"] = source_of(first_plain_code(notebook)) + line
    zipped = publish(tmp_path / "new", new)
    for _ in range(1 + overwritten):
        save(work, folder / NAME)
        update(zipped)
        assert "Both are kept" in capsys.readouterr().out
    nbformat.validate(after := load(folder / NAME))
    after["cells"].remove(mine := first_plain_code(after))
    assert re.fullmatch("# YOUR VERSION.*MINE = 1", source_of(mine), re.S) and not mine["metadata"]
    assert sources(after) == sources(new)
    first_plain_code(after)["source"] += "\nMINE = 1"  # As the label says.
    save(after, folder / NAME)
    update(zipped)
    assert capsys.readouterr().out == "✓ Already up to date.\n"


@pytest.mark.slow
def test_an_answer_that_was_run_and_then_wiped_gets_its_blank_back(folder):
    with kernel_for(folder / NAME) as run:
        run("from nnlm_lab import check, update")
        run(RIGHT, "logistic_answer")
        save(set_answer(release("2_forward"), "logistic", ""), folder / NAME)
        run(RIGHT, "logistic_answer")
        assert run("update()") == "KitError"
        save(load(folder / NAME), folder / NAME)
        assert "✓ Updated" in run("update()")
    assert sources(load(folder / NAME)) == sources(release("2_forward"))


@pytest.mark.slow
def test_an_exercise_is_given_away_and_asked_again(tmp_path):
    course = new_course(tmp_path)
    run_in(course, "release", "from_scratch")
    folder = shutil.copytree(course / "assignments" / "from_scratch", tmp_path / "student")
    save(set_answer(load(folder / NAME), "logistic", RIGHT), folder / NAME)
    (course / "course.toml").write_text('[give]\nfrom_scratch = ["logistic", "softmax"]', encoding="utf-8")
    run_in(course, "release", "from_scratch")
    run_in(folder, "update", course / "from_scratch.zip")
    given = sources(load(course / "assignments" / "from_scratch" / NAME))
    (mine,) = [text for text in sources(load(folder / NAME)) if text not in given]
    assert mine.endswith(RIGHT) and "Already up to date" in run_in(folder, "update")
    (course / "course.toml").unlink()
    run_in(course, "release", "from_scratch")
    run_in(folder, "update", course / "from_scratch.zip")
    assert "logistic" not in not_passed(read_answers(folder / NAME))
    assert source_of(find_cell(load(folder / NAME), "softmax_answer")) == blank("softmax")
    assert "given_" not in all_text(folder) and "YOUR VERSION" not in all_text(folder)


def edited(notebook, rng, word):
    """Adds lines to some cells, and adds and deletes others. Each new line has a number of its own."""
    cells = []
    for number, cell in enumerate(notebook["cells"]):
        step, line = rng.random(), f"# {word} {number}."
        is_locked = grade_id(cell) and not cell["metadata"]["nbgrader"]["solution"]
        if step < 0.3 and not is_locked and not str(grade_id(cell)).startswith("written_"):
            cells.append(cell | {"source": f"{source_of(cell)}\n{line}"})
        elif step < 0.4:
            cells += [cell, new_cell(line) | {"id": f"{word}-{number}"}]
        elif step < 0.9 or grade_id(cell):
            cells.append(cell)
    return notebook | {"cells": cells}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_line_of_the_students_or_the_teachers_is_lost(folder, tmp_path, capsys, seed):
    rng, new = random.Random(seed), release("2_forward")
    for turn in "ab":
        new, work = edited(new, rng, f"theirs-{turn}"), edited(load(folder / NAME), rng, f"mine-{turn}")
        zipped = publish(tmp_path / turn, new)
        for _ in range(rng.randint(1, 2)):  # The second time, an open tab has saved the old text again.
            save(work, folder / NAME)
            update(zipped)
        wanted = re.findall(r"# mine-.*", "\n".join(sources(work)))
        assert sorted(re.findall(r"# mine-.*", all_text(folder))) == sorted(wanted)
        assert all(line in all_text(folder) for line in re.findall(r"theirs-.*", "\n".join(sources(new))))
        capsys.readouterr()
        update()
        assert capsys.readouterr().out == "✓ Already up to date.\n"


USES_HELPER = "def softmax(z):\n    e = np.exp(z - shift(z))\n    return e / e.sum(axis=0)"
HELPERS = ["def shift(z):\n    return 0", "progress()", "def shift(z):\n    return z.max(axis=0)"]


def with_own_cells(rng):
    """Solved, with a helper and its correction above softmax, and more cells anywhere."""
    work = set_answer(solved("2_forward"), "softmax", USES_HELPER)
    for source in HELPERS:
        insert_above(work, "softmax_answer", source)
    cells = work["cells"]
    copies = [source_of(cell) for cell in cells if cell["cell_type"] == "markdown" and not grade_id(cell)]
    code = ["progress()", "import numpy as np", "check(logistic)", "", "x = (", RIGHT, WRONG]
    for _ in range(rng.randint(0, 8)):
        cell = new_cell(rng.choice(code)) if rng.random() < 0.7 else new_cell(rng.choice(copies), "markdown")
        cells.insert(rng.randint(4, len(cells)), cell)
    for number, cell in enumerate(cells):
        if "id" not in cell:
            cell.update(id=f"mine-{number}", metadata={"mine": number})
    return work


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 20))]
)
def test_whatever_cells_a_student_adds_their_order_and_every_verdict_survive(folder, tmp_path, seed):
    rng = random.Random(seed)
    work, new = with_own_cells(rng), edited(release("2_forward"), rng, "theirs")
    find_cell(new, "softmax")["source"] = "check(softmax)  # Mended."
    if seed % 2:  # An editor that drops ids.
        for cell in work["cells"]:
            del cell["id"]
    before = not_passed(read_answers(save(work, folder / NAME)))
    update(save(new, tmp_path / "erratum" / NAME).parent)
    nbformat.validate(after := load(folder / NAME))
    assert not_passed(read_answers(folder / NAME)) == before and "softmax" not in before
    assert all(line in all_text(folder) for line in re.findall(r"theirs.*", "\n".join(sources(new))))

    def outline(notebook):
        kept = (c for c in notebook["cells"] if "mine" in c["metadata"] or grade_id(c))
        return [grade_id(cell) or source_of(cell) for cell in kept]

    assert outline(after) == outline(work)


def test_a_helper_stays_above_an_answer_that_the_release_moves(folder, tmp_path):
    save(with_own_cells(random.Random(2)), folder / NAME)
    cells = (new := release("2_forward"))["cells"]
    start = index_of(new, "softmax_answer")
    cells[4:4] = [cells.pop(start), cells.pop(start)]
    update(save(new, tmp_path / "erratum" / NAME).parent)
    after = load(folder / NAME)
    assert list(filter(None, map(grade_id, after["cells"]))) == list(filter(None, map(grade_id, cells)))
    assert [
        text for text in sources(after)[: index_of(after, "softmax_answer")] if text in HELPERS
    ] == HELPERS


@pytest.mark.parametrize("lost", ["check", "answer", "text of the answer"])
def test_what_comes_back_hides_no_answer(folder, capsys, lost):
    work = solved("2_forward")
    if lost == "check":
        set_answer(work, "softmax", USES_HELPER)
        delete_cell(insert_above(work, "softmax", HELPERS[-1]), "softmax")
    else:
        insert_above(work, "logistic_answer", RIGHT)
        delete_cell(work, "logistic_answer") if lost == "answer" else set_answer(work, "logistic", "")
    save(work, folder / NAME)
    update()
    assert not_passed(read_answers(folder / NAME)) == [] and "blank" not in capsys.readouterr().out


def test_an_answer_that_comes_back_blank_is_named_and_loses_its_tick(folder, capsys):
    work = delete_cell(set_answer(solved("2_forward"), "embed", ""), "softmax_answer")
    for name in ("embed", "softmax", "affine"):
        find_cell(work, name)["outputs"] = [{"output_type": "stream", "name": "stdout", "text": f"✓ {name}"}]
    save(delete_cell(work, "written_forward"), folder / NAME)
    progress()
    assert re.search(
        r"defines .*softmax.\n.*from nnlm_lab import update; update\(\)", capsys.readouterr().out
    )
    (folder / "1_data.ipynb").unlink()
    update()
    said = capsys.readouterr().out
    assert "now blank: embed, softmax, written_forward." in said and "1_data.ipynb was missing" in said
    assert [grade_id(cell) for cell in load(folder / NAME)["cells"] if cell.get("outputs")] == ["affine"]


KILLED = """
import itertools, os, sys, nnlm_lab
def kill(event, arguments, steps=itertools.count()):
    if event == "os.rename" and next(steps) == int(sys.argv[2]):
        os._exit(9)
sys.addaudithook(kill)
nnlm_lab.update(sys.argv[1])
"""


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_a_folder_that_can_update_again(folder, tmp_path):
    save(set_answer(release("2_forward"), "logistic", RIGHT), folder / NAME)
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "data.mat").write_bytes(b"the teacher's")
    publish(tmp_path / "new", mended(), tmp_path / "data")
    new = tmp_path / "new" / "from_scratch"
    # The first does not import beside the second as it was.
    for module, line in {"errors.py": "from nnlm_lab.files import NEW", "files.py": "NEW = 1"}.items():
        with (new / "nnlm_lab" / module).open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")
    for step in itertools.count():
        copy = shutil.copytree(folder, tmp_path / f"killed-{step}")
        if not subprocess.run([sys.executable, "-c", KILLED, new, str(step)], cwd=copy).returncode:
            break
        subprocess.run([sys.executable, "-c", KILLED, new, "-1"], cwd=copy, check=True)
        assert sources(load(copy / NAME)) == sources(set_answer(mended(), "logistic", RIGHT))
        assert (copy / "data" / "data.mat").read_bytes() == b"the teacher's"
        assert files_under(copy / "nnlm_lab")["files.py"].endswith(b"NEW = 1\n")
    assert step > 6


@pytest.mark.parametrize("place", [".", "my-course", "my-course/from_scratch/data"])
def test_the_command_finds_the_folder_as_start_does(nnlm, tmp_path, monkeypatch, place):
    monkeypatch.chdir(tmp_path)
    for assignment in ("classic", "from_scratch"):
        nnlm("start", "--no-lab", "--assignment", assignment)
    (folder := tmp_path / "my-course" / "from_scratch").joinpath(NAME).unlink()
    monkeypatch.chdir(place)
    assert nnlm("update").code == 0 and (folder / NAME).exists()
    assert nnlm("update", publish(tmp_path / "new", mended())).code == 0 and "Mended." in all_text(folder)


def test_a_dropped_exercise_keeps_its_work_and_is_no_longer_asked(folder, tmp_path, nnlm):
    save(set_answer(release("2_forward"), "logistic", RIGHT), folder / NAME)
    new = release("2_forward")
    for tag in ("logistic", "logistic_answer", "softmax", "softmax_answer"):
        delete_cell(new, tag)
    update(publish(tmp_path / "new", new))
    assert [text for text in sources(load(folder / NAME)) if text not in sources(new)] == [RIGHT]
    assert len(json.loads(nnlm("check", folder, "--json").out)["exercises"]) == TOTAL - 2


def test_one_notebook_alone_drops_no_other(folder, tmp_path, capsys):
    update(save(mended(), tmp_path / "erratum" / NAME).parent)
    progress()
    assert f"0 of {TOTAL}" in capsys.readouterr().out and "Mended." in "".join(sources(load(folder / NAME)))


def test_a_deleted_notebook_returns_and_a_damaged_one_is_left_alone(folder, tmp_path, capsys):
    (folder / "1_data.ipynb").unlink()
    (folder / NAME).write_bytes(b'{"cells": [')
    publish(tmp_path / "new")
    update(tmp_path / "new")
    assert load(folder / "1_data.ipynb") == release("1_data")
    assert (folder / NAME).read_bytes() == b'{"cells": [' and "left alone" in capsys.readouterr().out


@pytest.mark.parametrize("switched", [False, True])
def test_new_data_comes_unless_the_learner_chose_their_own(folder, tmp_path, switched):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "data.mat").write_bytes(b"the teacher's")
    if switched:
        (folder / "data" / "data.mat").write_bytes(b"the learner's")
    update(publish(tmp_path / "new", data=tmp_path / "data"))
    assert (folder / "data" / "data.mat").read_bytes() == (b"the learner's" if switched else b"the teacher's")


@pytest.mark.slow
def test_the_release_alone_is_enough(folder, tmp_path):
    save_solved(folder)
    (folder / "nnlm_lab" / "dropped.py").touch()
    script = (
        "import sys; sys.modules.update(nnlm_ref=None, nnlm_course=None, nbgrader=None, nbformat=None)\n"
        "import nnlm_lab, os; assert nnlm_lab.__file__.startswith(os.getcwd())\n"
        "nnlm_lab.update(sys.argv[1]); nnlm_lab.progress(); nnlm_lab.hand_in()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, publish(tmp_path / "new", mended())], capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert f"{TOTAL} of {TOTAL}".encode() in done.stdout and not (folder / "nnlm_lab" / "dropped.py").exists()


def test_what_is_no_release_changes_nothing(folder, tmp_path):
    (tmp_path / "page.zip").write_bytes(b"<html>")
    assemble(tmp_path / "classic", kit_assignment("classic"), kit_notebooks("classic"))
    save_solved(tmp_path / "friend")
    before = files_under(folder)
    refusals = {
        "gone.zip": "There is no",
        "page.zip": "not a zip",
        "classic": "of classic",
        "friend": "holds answers",
    }
    for name, reason in refusals.items():
        with pytest.raises(KitError, match=reason):
            update(tmp_path / name)
    with pytest.raises(KitError, match="not saved: logistic"):
        run_cells(RIGHT, "update(new)", names={"update": update, "new": publish(tmp_path / "new", mended())})
    assert files_under(folder) == before


def test_a_zip_cannot_write_outside_the_folder(folder, tmp_path):
    with zipfile.ZipFile(zipped := publish(tmp_path / "new"), "a") as archive:
        archive.writestr("from_scratch/data/../../outside.txt", "x")
        archive.writestr("from_scratch\\nnlm_lab\\..\\..\\outside.txt", "x")
    update(zipped)
    assert not list(tmp_path.rglob("*outside.txt"))


def test_a_folder_from_a_newer_kit_is_refused(folder):
    (folder / "nnlm_lab" / "release.json").write_text('{"version": 2}', encoding="utf-8")
    with pytest.raises(KitError, match="newer version"):
        update()


@pytest.mark.parametrize("version", [1, 2])
def test_a_copy_of_the_solved_notebooks_stays_solved(nnlm, tmp_path, version):
    folder = tmp_path / "solutions" / "from_scratch"
    if version == 1:  # It recorded the solved notebooks as the release.
        assemble(folder, kit_assignment("from_scratch"), kit_notebooks("from_scratch", solved=True))
    else:
        nnlm("start", tmp_path, "--no-lab", "--solutions", "--assignment", "from_scratch")
    update(folder=folder)
    update(publish(tmp_path / "new", mended()), folder)
    assert sources(load(folder / NAME))[1:] == sources(master("2_forward"))[1:]
    assert "Mended." in all_text(folder)


def test_an_answer_cell_with_only_comments_gets_its_blank_back_and_keeps_them(folder):
    save(set_answer(release("2_forward"), "logistic", "# think about exp"), folder / NAME)
    update()
    assert f"{blank('logistic')}\n\n\n# think about exp" in sources(load(folder / NAME))


def test_going_back_to_an_older_release_is_pointed_out(folder, tmp_path, capsys):
    update(publish(tmp_path / "new", mended()))
    assert "older release" not in capsys.readouterr().out
    update(publish(tmp_path / "old"))
    assert f"{NAME} went back to an older release" in capsys.readouterr().out
