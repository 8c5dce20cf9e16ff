"""What happens after the first run: late work, hand marks, edited masters, regrade requests and failures."""

import copy
import shutil
import zipfile

import pytest
from nbconvert import HTMLExporter

import notebook_edits as edits
from courses import editing, grade, gradebook, mark, not_passed, run_in
from nnlm_course.course.folder import Course
from nnlm_course.formgrader.current_scores import load_results
from nnlm_course.grading.store import Store
from nnlm_course.term import batch
from synthetic_class import KINDS, encoded, hand_in

pytestmark = pytest.mark.slow

ESSAY = "written_essay"
QUESTION = "Why does a word that is rare in the text end up near the origin?"


def with_essay(notebook, text):
    """An instructor's own written question."""
    tags = {"grade": True, "solution": True, "locked": False, "task": False, "schema_version": 3}
    answer = edits.new_cell(text, "markdown") | {"id": "essay"}
    answer["metadata"]["nbgrader"] = tags | {"grade_id": ESSAY, "points": 4}
    at = edits.index_of(notebook, "logistic") + 1
    notebook["cells"][at:at] = [edits.new_cell(QUESTION, "markdown") | {"id": "question"}, answer]
    return notebook


def work(kind="right", essay="It is seldom moved."):
    KINDS[kind].edit(notebook := with_essay(edits.solved("classic"), essay), "classic")
    return notebook


def canvas_zip(path, **uploads):
    """Each upload is (user id, attachment id, notebook)."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, (user, attachment, notebook) in uploads.items():
            content = notebook if isinstance(notebook, bytes) else encoded(notebook)
            archive.writestr(f"{name}_{user}_{attachment}_classic.ipynb", content)
    return path


def master(course):
    return course / "solutions" / "classic" / "classic.ipynb"


def standing(course):
    return {
        result.student.name: result for result in load_results(Course(course), "classic").students.values()
    }


@pytest.fixture(scope="module")
def first_run(fresh_course):
    course = fresh_course()
    with editing(master(course)) as notebook:
        with_essay(notebook, "The model answer.")
    download = canvas_zip(course / "first.zip", one=(1, 101, work()), two=(2, 102, work("wrong_sign")))
    grade(course, "classic", download)
    ids = {name: result.student.id for name, result in standing(course).items()}
    mark(course, ids["one"], ESSAY, 3, "Well put.")
    return course, ids


@pytest.fixture
def term(first_run, tmp_path, monkeypatch):
    monkeypatch.chdir(course := shutil.copytree(first_run[0], tmp_path / "course"))
    return course


@pytest.fixture
def ids(first_run):
    return first_run[1]


def test_a_second_zip_grades_only_what_is_new_and_an_old_one_undoes_nothing(term, ids, tmp_path):
    before = standing(term)
    uploads = {"one": (1, 101, work()), "two": (2, 202, work()), "three_LATE": (3, 203, work())}
    report = grade(term, "classic", canvas_zip(tmp_path / "late.zip", **uploads))
    now = standing(term)
    assert report["unchanged"] == [ids["one"]] and len(report["graded"]) == 2 and now["three"].late
    change = {"student": ids["two"], "before": before["two"].score, "after": now["two"].score}
    assert report["changes"] == [change | {"items": ["logistic"]}]
    assert b"np.exp(z)" in (term / "records/classic/attempts" / ids["two"] / "1/classic.ipynb").read_bytes()
    again = grade(term, "classic", "first.zip")
    assert again["graded"] == [] and again["passed_over"] == {ids["two"]: ["classic.ipynb"]}
    assert standing(term) == now


def test_hand_marks_outlast_a_regrade_and_are_doubted_only_if_the_answer_changed(term, ids, tmp_path):
    mark(term, ids["two"], "logistic", 0.5, "Nearly.")
    assert grade(term, "classic", "--force")["changes"] == []
    now = standing(term)
    essay, logistic = now["one"].items[ESSAY], now["two"].items["logistic"]
    assert (essay.score, essay.mark.comment, essay.marking_due) == (3, "Well put.", False)
    assert (logistic.score, logistic.mark.comment, now["two"].items[ESSAY].marking_due) == (
        0.5,
        "Nearly.",
        True,
    )

    grade(term, "classic", canvas_zip(tmp_path / "again.zip", one=(1, 201, work(essay="Another answer."))))
    grade(term, "classic", "--student", "one")
    essay = standing(term)["one"].items[ESSAY]
    assert (essay.score, essay.marking_due) == (3, True)
    mark(term, ids["one"], ESSAY, 3)
    assert not standing(term)["one"].items[ESSAY].marking_due


def test_points_change_and_items_are_dropped_and_restored_with_their_marks(term, ids, tmp_path):
    before, original = standing(term), master(term).read_bytes()
    worth = {name: result.item.points for name, result in before["one"].items.items()}
    with editing(master(term)) as notebook:
        edits.find_cell(notebook, "affine")["metadata"]["nbgrader"]["points"] += 5
        edits.delete_cell(notebook, "logistic")
    assert "nnlm grade classic" in run_in(term, "release", "classic")
    newer = edits.delete_cell(work(), "logistic")
    report = grade(term, "classic", canvas_zip(tmp_path / "new.zip", three=(3, 203, newer)))
    now = standing(term)
    assert now["one"].score == before["one"].score + 5 - worth["logistic"] == now["three"].score + 3
    assert now["two"].score == before["two"].score + 5
    assert [change["items"] for change in report["changes"]] == [
        ["affine", "logistic"],
        ["affine", "logistic"],
    ]
    with gradebook(term) as book:
        submission = book.find_submission("classic", ids["one"])
        assert (submission.score, submission.max_score) == (now["one"].score, now["one"].max_score)

    with editing(master(term)) as notebook:
        edits.delete_cell(notebook, ESSAY)
    grade(term, "classic")
    assert standing(term)["one"].score == now["one"].score - 3
    master(term).write_bytes(original)
    assert standing(term)["one"].status == "needs_review"
    grade(term, "classic")
    assert standing(term)["one"] == before["one"]


def test_a_replacement_is_graded_and_outlasts_the_zip(term, ids, nnlm, tmp_path):
    before = standing(term)["two"].score
    (broken := tmp_path / "broken.ipynb").write_bytes(b"")
    refused = nnlm("grade", "classic", broken, "--student", "two")
    assert refused.code == 1 and "Nothing was changed" in refused.err
    said = nnlm("grade", "classic", edits.save(work(), tmp_path / "mended.ipynb"), "--student", "2").out
    after = standing(term)["two"].score
    assert after > before and f"{ids['two']}: {before:g} -> {after:g} (logistic)" in said
    assert not not_passed(grade(term, "classic", "first.zip", "--force")["students"][ids["two"]])


def test_another_assignments_zip_does_no_lasting_harm(term, ids, tmp_path):
    before = standing(term)
    grade(term, "classic", canvas_zip(tmp_path / "other.zip", one=(1, 901, edits.solved("1_data"))))
    now = standing(term)["one"]
    assert (now.score, now.final) == (before["one"].score, True) and "from_scratch" in now.notes[0]


def test_a_failed_regrade_leaves_no_old_score(term, ids, tmp_path, monkeypatch):
    before = standing(term)
    with monkeypatch.context() as patch:
        patch.setattr(batch, "judge_work", lambda *_, **__: 1 / 0)
        failed = grade(term, "classic", "--student", "one")["students"][ids["one"]]
    assert (failed["status"], failed["score"]) == ("needs_review", None)
    with gradebook(term) as book:
        assert book.find_grade("affine", "classic", "classic", ids["one"]).auto_score is None
    assert grade(term, "classic", "first.zip")["graded"] == [ids["one"]]
    assert standing(term) == before

    grade(term, "classic", canvas_zip(tmp_path / "cut.zip", one=(1, 201, encoded(work())[:900])))
    assert standing(term)["one"].score is None
    grade(term, "classic", canvas_zip(tmp_path / "whole.zip", one=(1, 301, work())))
    assert standing(term)["one"].items == before["one"].items


def test_an_interrupted_run_shows_who_is_waiting_and_resumes(term, nnlm, tmp_path, monkeypatch):
    download = canvas_zip(
        tmp_path / "more.zip", four=(4, 204, work()), two=(2, 202, work()), zed=(5, 205, work())
    )
    add = Store.add

    def add_the_first(store, arrival, **how):
        if arrival.attempt.student.name != "four":
            raise KeyboardInterrupt
        return add(store, arrival, **how)

    with monkeypatch.context() as patch:
        patch.setattr(Store, "add", add_the_first)
        assert nnlm("grade", "classic", download, "--jobs", 1).code == 130
    assert {name for name, result in standing(term).items() if result.score is None} == {"four", "two", "zed"}
    report = grade(term, "classic", download)
    assert len(report["graded"]) == 3
    assert not any(not_passed(student) or student["reasons"] for student in report["students"].values())


def test_written_answers_are_found_wherever_students_put_them(term, tmp_path):
    def changed(change, essay="YOUR ANSWER HERE"):
        def edit(notebook, name):
            cells = with_essay(notebook, essay)["cells"]
            change(notebook, cells, edits.index_of(notebook, ESSAY))

        return edit

    def stripped(notebook, cells, at):
        edits.strip_metadata(notebook)

    answered = {
        "below": changed(lambda _, cells, at: cells.insert(at + 1, edits.new_cell("Mine.", "markdown"))),
        "in_question": changed(lambda _, cells, at: cells[at - 1].update(source=f"{QUESTION}\nMine.")),
        "twice": changed(
            lambda _, cells, at: cells.insert(at, copy.deepcopy(cells[at]) | {"source": "Mine."})
        ),
        "stripped": changed(stripped, "Mine."),
        "script": changed(lambda *_: None, "<script>alert(1)</script>"),
    }
    blank = {"blank": changed(stripped), "deleted": changed(lambda _, cells, at: cells.pop(at))}
    for name, edit in (answered | blank).items():
        hand_in(tmp_path / "class" / name, "classic", edit)
    grade(term, "classic", tmp_path / "class")
    essays = {name: result.items[ESSAY] for name, result in standing(term).items()}
    assert all(essays[name].answer.endswith("Mine.") for name in answered.keys() - {"script"})
    assert all(essays[name].marking_due and essays[name].score is None for name in answered)
    assert all(essays[name].score == 0 and not essays[name].marking_due for name in blank)
    assert b"<script" not in (term / "autograded/script/classic/classic.ipynb").read_bytes()


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["grade", "classics", "first.zip"], "It has: classic, from_scratch, transformer"),
        (["grade", "classic", "absent.zip"], "There is no absent.zip"),
        (["grade", "classic", "."], "That is the course folder"),
        (["grade", "from_scratch"], "has been collected yet"),
        (["grade", "classic", "--accept"], "goes with --student"),
        (["grade", "classic", "--student", "one", "--accept"], "no unreadable file"),
        (["show", "classic", "tw"], "Did you mean"),
        (["show", "classic", "two", "softmax"], "has no 'softmax'"),
    ],
)
def test_slips_are_explained(term, nnlm, args, said):
    done = nnlm(*args)
    assert (done.code, done.out) == (1, "") and said in done.err


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("gradebook.db", "not a database, though long enough to be taken for one", "cannot be used"),
        ("secret_seed.json", '{"format": 2}', "newer version"),
        ("secret_seed.json", "{", "is damaged"),
        ("solutions/classic/classic.ipynb", "[]", "not a Jupyter notebook"),
    ],
)
def test_a_damaged_course_is_explained(term, nnlm, file, content, said):
    (term / file).write_text(content, encoding="utf-8")
    done = nnlm("grade", "classic")
    assert done.code == 1 and said in done.err


def test_a_written_answer_outside_its_cell_waits_for_a_marker(term):
    blank = work(essay="YOUR ANSWER HERE")
    at_the_end = edits.append(copy.deepcopy(blank), "It gets few gradients.", "markdown")
    download = canvas_zip(
        term / "more.zip", end=(3, 103, at_the_end), pdf=(4, 104, blank), blank=(5, 105, blank)
    )
    with zipfile.ZipFile(download, "a") as archive:
        archive.writestr("pdf_4_106_my essay.pdf", b"%PDF-1.7")
    grade(term, "classic", download)
    grade(term, "classic", "--force")
    results = standing(term)
    assert [results[name].marking_due for name in ("end", "pdf", "blank")] == [True, True, False]
    assert "It gets few gradients." in results["end"].items[ESSAY].answer
    assert "my essay.pdf" in results["pdf"].items[ESSAY].answer


def test_a_picture_in_a_written_answer_reaches_the_marker(term):
    notebook = work(essay="![mine](attachment:p.png) ![lost](attachment:q.png)")
    edits.find_cell(notebook, ESSAY)["attachments"] = {"p.png": {"image/png": "UElDVFVSRQ=="}}
    grade(term, "classic", canvas_zip(term / "more.zip", drawer=(3, 103, notebook)))
    shown = Course(term).autograded("classic", standing(term)["drawer"].student.id) / "classic.ipynb"
    assert "data:image/png;base64,UElDVFVSRQ==" in HTMLExporter().from_filename(str(shown))[0]
