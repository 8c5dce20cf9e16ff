"""Deadlines, held marks, and the attempts that count. test_random_terms.py plays these in any order."""

import json
import re
import zipfile

import pytest

import notebook_edits as edits
from courses import editing, grade, gradebook, run_in
from small_course import DEADLINE, download, exported, mark_essay, notebook, write_masters
from synthetic_class import hand_in

pytestmark = pytest.mark.slow

BOTH = {"a": notebook("a", essay="YOUR ANSWER HERE"), "b": notebook("b")}


@pytest.fixture
def hw(course):
    write_masters(course)
    return course


def send(course, lms, day, **uploads):
    return grade(course, "hw", download(course / f"{lms}-{day}.zip", lms, day, uploads), "--jobs", 1)


def set_toml(course, text):
    (course / "course.toml").write_text(text, encoding="utf-8")


def test_a_time_with_no_zone_decides_nothing(hw):
    """Blackboard's 20:00 is in time in Shanghai, and four hours late if it is taken for UTC."""
    set_toml(hw, "[due.hw]\nat = 2027-03-01T23:59:00+08:00\npenalty_per_day = 0.1")
    ann = send(hw, "blackboard", 0, ann=BOTH)["students"]["ann"]
    assert (ann["score"], ann["late"]) == (None, False) and "time_zone" in ann["reasons"][0]
    set_toml(hw, "[due.hw]\nat = 2027-03-01T23:59:00+08:00")
    assert exported(hw) == {"ann": 20} and "names no zone: 1" in run_in(hw, "export", "hw")
    set_toml(hw, DEADLINE)
    assert exported(hw) == {"ann": 20}
    set_toml(hw, DEADLINE.replace("23:59", "19:59"))
    assert exported(hw) == {"ann": 18}


def test_an_extension_may_come_before_the_work_and_name_a_team_mate(hw):
    set_toml(hw, f"{DEADLINE}[due.hw.extensions]\ncy = 2027-03-04T23:59:00")
    assert "'cy' fits nobody" in send(hw, "blackboard", 2, ann=BOTH)["deadline_remarks"][0]
    assert "fits nobody" in (hw / "results/hw/report.html").read_text(encoding="utf-8")
    assert exported(hw) == {"ann": 16}
    (hw / "teams.csv").write_text("id,team\nann,Owls\ncy,Owls\n", encoding="utf-8")
    assert not grade(hw, "hw", "--teams", "teams.csv")["deadline_remarks"]
    assert exported(hw) == {"ann": 20, "cy": 20}
    assert grade(hw, "hw", edits.save(notebook("b", 2), hw / "b.ipynb"), "--student", "cy")["graded"] == [
        "ann"
    ]
    assert exported(hw) == {"ann": 10, "cy": 10}


def test_with_only_a_late_flag_the_penalty_is_left_to_the_lms(hw):
    set_toml(hw, DEADLINE)
    report = send(hw, "canvas", 1, ann=BOTH)
    assert "left to the LMS" in report["deadline_remarks"][0] and exported(hw) == {"ann": 20}


def test_an_export_tells_removed_work_from_none(hw):
    first, second = send(hw, "blackboard", 0, ann=BOTH, bo=BOTH)["students"]
    grade(hw, "hw", "--student", second, "--remove")
    rows = "".join(f"Example,{id},{id},\n" for id in (first, second, "cy"))
    header = "Last Name,First Name,Username,hw [Total Pts: 10 Score] |1\n"
    (hw / "sheet.csv").write_text(header + rows, encoding="utf-8")
    said = run_in(hw, "export", "hw", "--sheet", "sheet.csv")
    assert "removed from the class: 1\n  Example, bo" in said and "no submission: 1\n  Example, cy" in said


def test_the_instructor_picks_between_different_attempts_but_not_between_equal_ones(hw):
    set_toml(hw, DEADLINE)
    send(hw, "blackboard", 0, ann=BOTH, bob=BOTH | {"b": notebook("b", 2)})
    ran_again = notebook("b") | {"nbformat_minor": 4}
    students = send(hw, "blackboard", 1, ann={"b": ran_again}, bob={"b": notebook("b")})["students"]
    assert not students["ann"]["late"] and "--student bob --attempt N" in students["bob"]["reasons"][0]
    assert [
        grade(hw, "hw", "--student", "bob", "--attempt", n)["students"]["bob"]["score"] for n in (1, 2)
    ] == [10, 18]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[due.wh]\nat = 2027-03-01T23:59:00Z", "names no assignment"),
        ("[due.hw]\nat = 2027-03-01T23:59:00", "has no zone"),
        ("[due.hw]\nat = 2027-03-01", "a date with its time"),
        (DEADLINE.replace("Asia/Shanghai", "Shanghai"), "Asia/Shanghai"),
        (DEADLINE.replace("0.1", "10"), "from 0 to 1"),
        (f"{DEADLINE}cy = 2027-03-04T23:59:00", "'cy' is not known"),
    ],
)
def test_a_slip_in_a_deadline_is_explained(hw, nnlm, text, said):
    set_toml(hw, text)
    assert (done := nnlm("grade", "hw")).code == 1 and said in done.err


def test_marks_that_cannot_be_right_are_held(hw, nnlm):
    send(hw, "blackboard", 0, ann={"a": notebook("a"), "b": notebook("b")})
    for score, extra_credit, final in [(-20, None, None), (3, None, None), (2, 200, None), (2, 1, 23)]:
        mark_essay(hw, "ann", score, extra_credit=extra_credit)
        assert exported(hw) == {"ann": final}
        assert ("is not from 0 to" in nnlm("export", "hw").out) == (final is None)


def test_a_comment_on_an_earlier_answer_says_so_and_a_name_from_formgrader_is_used(hw):
    send(hw, "blackboard", 0, ann={"a": notebook("a")})
    mark_essay(hw, "ann", 0, "Not so.")
    send(hw, "blackboard", 1, ann={"a": notebook("a", essay="Better.")})
    mark_essay(hw, "ann", 2)
    with gradebook(hw) as book:
        book.update_or_create_student("ann", first_name="Ann", last_name="Lee")
    assert exported(hw) == {"Ann Lee": 12}
    page = (hw / "results/hw/feedback/ann.html").read_text(encoding="utf-8")
    assert "comment on an earlier answer" in page and "Ann Lee" in page


def test_marks_follow_an_anonymous_attachment_to_its_name(hw):
    def canvas(start):
        with zipfile.ZipFile(hw / "canvas.zip", "w") as archive:
            archive.writestr(f"{start}_90210_a.ipynb", json.dumps(notebook("a")))
        return grade(hw, "hw", "canvas.zip")["students"]

    mark_essay(hw, *canvas("anon_aB3x9"), 2)
    for start in ("leeann_4711", "anon_aB3x9"):
        canvas(start)
        assert exported(hw) == {"leeann": 12}


def test_a_large_class_gets_a_short_summary(hw):
    download(hw / "class.zip", "canvas", 1, {f"s{'x' * number}": {"b": {}} for number in range(40)})
    said = run_in(hw, "grade", "hw", "class.zip").splitlines()
    assert "40 to review" in said[0] and len(said) < 25


def test_code_that_was_given_earns_no_points_once_it_is_asked_for(course):
    set_toml(course, '[give]\nfrom_scratch = ["make_batches"]')
    run_in(course, "release", "from_scratch")
    edits.save(
        edits.load(course / "assignments/from_scratch/1_data.ipynb"), course / "class/ann/1_data.ipynb"
    )
    grade(course, "from_scratch", "class")
    set_toml(course, "")
    ann = grade(course, "from_scratch")["students"]["ann"]
    assert (ann["score"], ann["to_mark"]) == (0, ["make_batches"])


def test_json_holds_no_case(course):
    hand_in(course / "class/ann", "classic")
    with editing(course / "class/ann/classic.ipynb") as work:
        edits.set_answer(work, "logistic", "def logistic(z):\n    return np.tanh(z) ** 3 + z")
    message = grade(course, "classic", "class")["students"]["ann"]["exercises"]["logistic"]["message"]
    assert not re.search(r"\d\.\d", message) and re.search(
        r"\d\.\d", run_in(course, "show", "classic", "ann")
    )


def test_a_later_comment_hides_no_earlier_one(hw):
    for text in ("My answer is here.", "Sorry, one more file."):
        path = download(hw / "moodle.zip", "moodle", 0, {"ann": BOTH})
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("ann_417_assignsubmission_onlinetext/onlinetext.html", text)
        grade(hw, "hw", path)
    said = run_in(hw, "show", "hw", "ann", "essay")
    assert "My answer is here." in said and "one more file" in said
