"""What the names and receipts in a download say, and what they leave in doubt."""

import io
import json
import zipfile
from datetime import datetime
from pathlib import Path

import nbformat
import pytest

from lms_samples import brightspace_index, zipped
from nnlm_course.lms.archives import list_zip, open_zip
from nnlm_course.lms.downloads import CourseNames, sort_by_student
from nnlm_course.lms.exchange import nbgrader_time
from nnlm_course.reports.feedback_zip import feedback_zip

WHEN = "attempt_2026-03-01-10-00-00"
RECEIPT = """\
Name: Ann Lee ({})
Assignment: Lab
Date Submitted: Sunday, March 1, 2026 10:00:00 AM CST
Current Grade: Needs Grading

Submission Field:
{}

Comments:
{}

Files:
\tOriginal filename: a.ipynb
\tFilename: Lab_ann_a.ipynb
""".replace("\n", "\r\n")
NO_TEXT = "There is no student submission text data for this assignment."
NO_COMMENT = "There are no student comments for this assignment."


def read(*names, known=(), **contents):
    files = dict.fromkeys(names, "work") | contents
    entries, _ = list_zip(open_zip(zipped(files)))
    return sort_by_student(entries, Path("x.zip"), CourseNames("classic", set(), set()), known, None)


def blackboard(*users, receipts, known=()):
    texts = {f"Lab_{user}_{WHEN}.txt": RECEIPT.format(user, "", "") for user in users if receipts}
    return read(*(f"Lab_{user}_{WHEN}_a.ipynb" for user in users), known=known, **texts)


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("2026-03-01 10:00:00.000000 UTC", "2026-03-01T10:00:00+00:00"),
        ("2026-03-01 10:00:00.000000 CET", "2026-03-01T10:00:00+01:00"),
        ("2026-07-01 10:00:00.000000 CEST", "2026-07-01T10:00:00+02:00"),
        ("2026-07-01 10:00:00.000000 EDT", "2026-07-01T10:00:00-04:00"),
        ("2026-03-01 10:00:00.000000 +08", "2026-03-01T10:00:00+08:00"),
        ("2026-03-01 10:00:00.000000 -03", "2026-03-01T10:00:00-03:00"),
        ("2026-03-01 10:00:00 +0545", "2026-03-01T10:00:00+05:45"),
        ("2026-03-01T10:00:00+05:30", "2026-03-01T10:00:00+05:30"),
        ("20260301T100000Z", "2026-03-01T10:00:00+00:00"),
        ("1 Mar 2026 10:00 PM JST", "2026-03-01T22:00:00+09:00"),
        ("2026-03-01 10:00:00.000000 CST", "2026-03-01T10:00:00"),
        ("2026-03-01 10:00:00", "2026-03-01T10:00:00"),
        ("10:00:00 UTC", None),
    ],
)
def test_the_exchange_s_attempts_are_one_student_s_and_keep_their_zone(written, time):
    students, remarks = read(*(f"ann+classic+{written}{tail}/a.ipynb" for tail in ("", "+12-_Abcdefgh")))
    [(student, [attempt])] = students.items()
    assert (student.id, attempt.time and attempt.time.isoformat(), len(remarks)) == ("ann", time, not time)


def test_attempts_are_ordered_across_zones():
    times = ["2026-10-25 02:10:00 CET", "2026-10-25 02:50:00 CEST", "2026-10-24 10:00:00"]
    [attempts] = read(*(f"ann+classic+{time}/a.ipynb" for time in times))[0].values()
    assert [attempt.time.minute for attempt in attempts] == [0, 50, 10]


def test_a_timestamp_may_name_a_place():
    time = nbgrader_time("2015-02-02 14:58:23.948203 America/Los_Angeles\n")
    assert time == datetime.fromisoformat("2015-02-02T22:58:23.948203Z")


@pytest.mark.parametrize("receipts", [True, False])
@pytest.mark.parametrize("late", [["ann_lee"], ["ann_lee", "ann_kim"]])
def test_a_user_name_that_reads_in_two_ways_is_listed_and_never_another_s(receipts, late):
    known, _ = blackboard("lee", "kim", receipts=receipts)
    students, remarks = blackboard(*late, receipts=False, known=known)
    assert {student.id for student in students} == set(late) and len(remarks) == len(late)
    assert "may be ann_lee or lee. It is graded as ann_lee." in remarks[-1]


def test_a_student_is_the_same_with_a_receipt_and_without():
    sure, _ = blackboard("lee", "ann_lee", receipts=True)
    [again], _ = blackboard("ann_lee", receipts=False, known=sure)
    assert (again.id, again.lms_id, again.other_ids) == ("ann_lee", "ann_lee", ())
    unclear, _ = blackboard("ann_lee", "ann_kim", receipts=False)
    ids = {student.filed_as: student.id for student in unclear}
    ann_lee, lee = blackboard("ann_lee", "lee", receipts=True, known=unclear)[0]
    assert ann_lee.id == ids["ann_lee"] and lee.id not in ids.values()


def test_a_canvas_name_that_reads_in_two_ways_is_listed_and_never_another_s():
    students, remarks = read("ann_7_90211_a.ipynb", "ann_7_47110_90210_a.ipynb", "ann_7_47111_90212_a.ipynb")
    assert sorted(student.id for student in students) == ["ann_7", "ann_7_47110", "ann_7_47111"]
    assert len(remarks) == 2 and "user 47110 or 7" in remarks[0]


def test_the_other_attachments_show_that_a_number_is_part_of_the_file_s_name():
    name = "ann_42_90210_20261234_hw.ipynb"
    known, [remark] = read(name, "ann_42_90211_b.ipynb")
    assert [student.id for student in known] == ["ann_42"] and "user 42 or 90210" in remark
    known, _ = read(name, "bo_43_90211_b.ipynb")
    assert [student.id for student in read(name, known=known)[0]] == ["ann_42"]


@pytest.mark.parametrize(
    ("receipt", "typed"),
    [
        (RECEIPT.format("ann", NO_TEXT, NO_COMMENT), ""),
        (RECEIPT.format("ann", "Order is lost.", NO_COMMENT), "Order is lost."),
        (RECEIPT.format("ann", NO_TEXT, "Q1:\r\n\tOrder: lost"), "Q1:\n\tOrder: lost"),
        ("姓名：李安 (ann)\n作业：Lab\n\n注释：\n顺序丢失了。\n", "注释：\n顺序丢失了。"),
    ],
)
def test_what_was_typed_into_blackboard_is_a_file_of_the_attempt(receipt, typed):
    [[attempt]] = read(**{f"Lab_ann_{WHEN}.txt": receipt})[0].values()
    assert [file.read(999).decode() for file in attempt.files] == ([typed] if typed else [])


def test_a_download_without_receipts_keeps_the_known_name():
    known, _ = blackboard("ann", receipts=True)
    for users in (["ann"], ["ann", "bo"]):
        assert list(blackboard(*users, receipts=False, known=known)[0])[0] == list(known)[0]
    assert [student.name for student in known] == ["Ann Lee"]


def comments(index, *senders):
    """What each student has typed, by attempt, and the remarks."""
    names = [f"{number}-77 - {name} - Mar {day}, 2026 905 PM - a.ipynb" for number, name, day in senders]
    students, remarks = read(*names, **{"index.html": index})
    return {
        student.id: [
            "".join(file.read(999).decode() for file in attempt.files if file.path == "Comments.txt")
            for attempt in attempts
        ]
        for student, attempts in students.items()
    }, remarks


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("<p>Order is <em>lost</em>.</p><p>a &lt; b, 顺序</p>", "Order is lost.\na < b, 顺序"),
        ("Bo Kim<br>Submitted: today", "Bo Kim\nSubmitted: today"),
        ('<img src="answer.png">', "[img: see Brightspace]"),
        ("<p>&nbsp;</p>", ""),
    ],
)
def test_a_comment_in_brightspace_is_a_file_of_its_attempt(written, typed):
    index = brightspace_index(("Lee, Ann", {2: "", 1: written}), ("Kim, Bo", {1: ""}))
    found = comments(index, (31, "N01 - Ann Lee", 1), (31, "N01 - Ann Lee", 2), (32, "Bo Kim", 1))
    assert found == ({"Ann_Lee_31": [typed, ""], "Bo_Kim_32": [""]}, [])


def test_the_time_tells_the_comments_of_namesakes_apart():
    index = brightspace_index(("张, 伟", {1: "Mine."}), ("张, 伟", {2: ""}))
    assert comments(index, (31, "张伟", 1), (32, "张伟", 2)) == ({"张伟_31": ["Mine."], "张伟_32": [""]}, [])


@pytest.mark.parametrize(
    ("index", "second"),
    [
        ("<b>Comments:</b> Order is lost.", "Bo Kim"),
        (brightspace_index(("Lee, Ann", {1: "Order is lost."}), ("Lee, Ann", {1: ""})), "Ann Lee"),
        (brightspace_index(("Lee, Ann", {1: ""}), ("Kim, Robert", {1: "Order is lost."})), "Bo Kim"),
        (
            brightspace_index(("Lee, Ann", {1: "Order is lost."}), ("Kim, Bo", {1: ""})).replace(
                "Comm", "Komm"
            ),
            "Bo Kim",
        ),
    ],
    ids=["another layout", "namesakes", "another name", "another language"],
)
def test_a_comment_with_no_certain_owner_sends_the_marker_to_look(index, second):
    typed, [remark] = comments(index, (31, "Ann Lee", 1), (32, second, 1))
    assert "students' comments" in remark
    assert all("index.html" in text and "Order" not in text for [text] in typed.values())


def test_a_module_that_was_uploaded_again_keeps_its_name():
    [[attempt]] = read("ann_7_901_helpers-1.py", "ann_7_902_lab-1.ipynb")[0].values()
    assert [file.path for file in attempt.files] == ["helpers.py", "lab-1.ipynb"]
    assert attempt.attachments == {901, 902}


def test_an_anonymous_student_is_the_named_one_with_the_same_attachment():
    anonymous = ["anon_aB_901_a.ipynb", "anon_aB_903_b.pdf", "anon_cD_902_a.ipynb"]
    named, _ = read("bo_7_902_a.ipynb", "ann_8_903_b.pdf", "cy_9_904_a.ipynb", known=read(*anonymous)[0])
    owners = {"anon_aB": "8", "anon_cD": "7"}
    assert {student.id: student.lms_id for student in named} == owners | {"cy_9": "9"}
    assert {student.id: student.lms_id for student in read(*anonymous, known=named)[0]} == owners
    [other], _ = read("di_10_904_a.ipynb", known=named)
    assert other.id == "di_10"


def test_canvas_gets_feedback_of_the_attachment_s_own_type():
    names = ["a_1_901_w.zip", "b_2_902_w.IPYNB", "b_2_903_w.pdf", "c_3_904_w.py", "d_4_text.html"]
    page = "<head><style>p {}</style></head><body>\n<pre>8\n\n分</pre></body>".encode()
    packed, left_out = feedback_zip((student, page) for student in read(*names)[0])
    assert [student.id for student in left_out] == ["c_3", "d_4"]
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        assert archive.namelist() == ["a_1_901_feedback.zip", "b_2_902_feedback.ipynb"]
        inner, notebook = map(archive.read, archive.namelist())
    assert zipfile.ZipFile(io.BytesIO(inner)).read("feedback.html") == page
    nbformat.validate(notebook := json.loads(notebook))
    assert notebook["cells"][0]["source"] == "<pre>8&#10;\n分</pre>"
