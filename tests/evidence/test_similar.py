"""Similar work among students. All the answers here are model-written."""

import random
import re
from dataclasses import replace

import pytest

from evidence.model_class import cells, function, independent, passes, results, with_copies
from nnlm_course.reports.pages import write_pages
from nnlm_course.similarity.groups import find_similar

STORY = (
    "Stirring three words together is like mixing paint, as nobody can tell afterwards which colour went in "
    "first, while joining keeps three pots in a row."
)
CHINESE = (
    "把三个词搅在一起就像调颜料。事后谁也说不出哪一种颜色是先放进去的。"
    "而拼接好比把三个罐子排成一行。先后一目了然。"
)


def groups(students, assignment="from_scratch", outputs=None):
    return [group.students for group in find_similar(results(students, assignment, outputs)).groups]


def with_answer(ids, **answers):
    return {id: own | (answers if id in ids else {}) for id, own in independent().items()}


def test_sixty_who_worked_independently_get_no_flag():
    found = find_similar(results(independent()))
    assert len(independent()) == 60 and not found.groups and not found.copies


@pytest.mark.parametrize("size", [16, 60])
def test_functions_that_leave_little_choice_raise_no_flag(size):
    rng = random.Random(size)
    found = find_similar(results({id: own | passes(rng) for id, own in list(independent().items())[:size]}))
    assert not found.groups and not found.copies


def test_most_disguised_copies_are_found_and_nobody_else():
    students, planted = with_copies(0)
    found = groups(students)
    assert len(found) >= 16
    assert all(group in [sorted(each[:2]) for each in planted] for group in found)


@pytest.mark.parametrize("text", [STORY, CHINESE])
def test_words_count_when_few_share_them(text):
    assert groups(with_answer(["s01", "s02"], written_forward=text)) == [["s01", "s02"]]
    assert not groups(with_answer([f"s{n:02}" for n in range(20)], written_forward=text))


def test_weak_evidence_adds_up_across_items():
    comment = function(
        "bias_gradient", "return deriv.sum(1)[:, None]  # squash it flat like a big warm Sunday pancake"
    )
    students = with_answer(["s01", "s02"], bias_gradient=comment)
    outputs = {("s01", "embed"): "0a", ("s02", "embed"): "0a"}
    assert not groups(students) and not groups(independent(), outputs=outputs)
    assert groups(students, outputs=outputs) == [["s01", "s02"]]


def test_the_same_submission_is_one_group_however_many_hand_it_in():
    students = independent()
    same = {f"t{n:02}": students["s05"] for n in range(40)}
    assert groups(students | same) == [["s05", *same]]


@pytest.mark.parametrize(
    ("assignment", "answers"),
    [
        ("from_scratch", cells(solved=False)),
        ("classic", cells("classic", solved=False)),
        ("transformer", cells("transformer", solved=False)),
        ("classic", cells("classic")),
        ("classic", {name: re.sub(r" *#.*", "", text) for name, text in cells("classic").items()}),
    ],
)
def test_untouched_notebooks_and_equal_classic_answers_form_no_group(assignment, answers):
    assert not groups(dict.fromkeys("abc", answers), assignment)


def test_restating_half_a_question_counts_for_nothing():
    question = (
        "Which inputs would then look the same to the network? "
        "And why does sharing one table among the slots not cause the same problem?"
    )
    students = independent()
    for id in ("s01", "s02"):
        students[id]["written_forward"] = f"Q: {question} {students[id]['written_forward']}"
    assert not groups(students)


def test_team_mates_count_for_nothing():
    found = results(with_answer(["s01", "s02"], written_forward=STORY))
    for id in ("s01", "s02"):
        found.students[id] = replace(found.students[id], team="red", handed_in_by="s01")
    assert not find_similar(found).groups


def test_the_report_shows_the_strongest_first_as_text_and_feedback_shows_nothing(tmp_path):
    students = with_answer(["s01", "s02"], written_forward=STORY)
    for id in ("s03", "s04"):
        students[id]["written_backward"] = f"<script>alert(1)</script> {CHINESE} {CHINESE[::-1]}"
    reports = write_pages(results(students), tmp_path)
    assert [group.students for group in reports.similar.groups] == [["s03", "s04"], ["s01", "s02"]]
    page = reports.report.read_text(encoding="utf-8")
    assert page.count(f"<mark>{STORY[:-1]}</mark>") == 2 and "no proof" in page and "<script" not in page
    assert write_pages(results(students), tmp_path).similar == reports.similar
    assert not write_pages(results(independent()), tmp_path).similar.groups
    assert "s02" not in (reports.feedback / "s01.html").read_text(encoding="utf-8")
