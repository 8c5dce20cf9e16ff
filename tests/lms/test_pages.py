"""The feedback pages, their zip and the class report."""

import html
import re
import zipfile

import pytest

from lms_samples import class_results, student_result
from nnlm_course.grading.results import Mark
from nnlm_course.lms.identity import Identity
from nnlm_course.reports.pages import write_pages
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe
from nnlm_lab.checker.verdict import Verdict

NO_BIAS = Verdict("affine", "failed", "the `bias` is lost.", ("HIDDEN VALUES",), "Add it.", "no_bias", 0)
TRANSPOSED = Verdict("affine", "failed", "it is transposed.", mistake="transposed")


def text_of(path):
    body = path.read_text(encoding="utf-8").partition("<body>")[2].partition("<aside")[0]
    return " ".join(html.unescape(re.sub(r"</?code>", "", re.sub(r"<(?!/?code)[^>]*>", " ", body))).split())


def test_feedback_gives_points_mistake_and_comment_but_no_case(tmp_path):
    result = student_result("a", NO_BIAS, Mark(1.5, comment="Say why."), late=True)
    page = write_pages(class_results(result), tmp_path).feedback / "a.html"
    for expected in ("3.5 / 8", "affine 0 / 4", "The bias is lost. Add it.", "Say why.", "late"):
        assert expected in text_of(page)
    assert b"HIDDEN" not in page.read_bytes()


def test_feedback_shows_no_score_that_is_not_there(tmp_path):
    students = student_result("a", reasons=("It is empty.",)), student_result("b", mark=Mark())
    folder = write_pages(class_results(*students), tmp_path).feedback
    assert "It is empty." in text_of(folder / "a.html") and "/" not in text_of(folder / "a.html")
    assert "6 / 8 so far" in text_of(folder / "b.html") and "– / 2" in text_of(folder / "b.html")


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (ValueError("leak_0_25"), "It raised ValueError."),
        (type("leak_0_25", (Exception,), {})(), "It raised an error."),
        (NameError("name 'leak_0_25' is not defined"), "It uses a name that is not defined."),
        (NameError("name 'nump' is not defined"), "It uses the name nump"),
    ],
)
def test_an_error_cannot_carry_a_case_to_the_student(tmp_path, error, shown):
    def affine(weights, state, bias):
        print(weights, state, bias)
        raise error

    exam = stored_exam("affine")
    result = student_result("a", judge(exam, observe(affine, exam.inputs())), answer="nump.dot")
    page = text_of(write_pages(class_results(result), tmp_path).feedback / "a.html")
    assert shown in page and "leak" not in page


def test_the_zip_is_named_by_each_system_s_rule(tmp_path):
    students = [
        Identity("a", "link_2 3_4", "canvas", "101", "5001", attachment_type=".html"),
        Identity("b", "~Ann_7_Lee", "moodle", "102"),
        Identity("c", "c"),
    ]
    reports = write_pages(class_results(*map(student_result, students)), tmp_path)
    with zipfile.ZipFile(reports.feedback_zip) as archive:
        canvas, moodle, plain = archive.namelist()
        assert archive.read(canvas) == (reports.feedback / "a.html").read_bytes()
    assert [field for field in canvas.split("_") if field.isdigit()][:2] == ["101", "5001"]
    assert not canvas.split("_")[-1].startswith("link")
    assert moodle.split("_", 4)[1:] == ["102", "assignsubmission", "file", "feedback.html"]
    assert moodle[0] not in ".~" and plain == "c.html"


def test_the_report_counts_only_those_with_a_score(tmp_path):
    results = class_results(
        student_result("a", TRANSPOSED, missing=("2_forward",)),
        student_result("b", NO_BIAS),
        student_result("c", NO_BIAS),
        student_result("d", notes=("The latest of 2 attempts counts.",)),
        student_result("e", TRANSPOSED, reasons=("It is empty.",)),
        strays=("roster.csv names no student.",),
    )
    report = write_pages(results, tmp_path).report
    text = text_of(report)
    for expected in ("e It is empty.", "a 2_forward", "roster.csv", "latest of 2", "Mean 5, median 4"):
        assert expected in text
    assert "2 affine.no_bias The bias is lost. b , c 1 affine.transposed It is transposed. a " in text
    assert "affine 25% 1 3 0 logistic 100% 4 0 0" in text
    assert b"lowest first: 0, 0, 0, 0, 0, 3, 0, 0, 0, 1" in report.read_bytes()


def test_a_row_of_mistakes_is_true_of_everyone_in_it(tmp_path):
    verdicts = [
        Verdict(
            "affine",
            "failed",
            f"it is {n} times too large.",
            mistake="factor",
            general="it is off by a factor.",
        )
        for n in (3, 7)
    ]
    text = text_of(write_pages(class_results(*map(student_result, "ab", verdicts)), tmp_path).report)
    assert "2 affine.factor It is off by a factor. a , b" in text and "times" not in text


def test_a_comment_is_markdown_that_runs_and_loads_nothing(tmp_path):
    comment = (
        "**Good**, but `x<y`:\n\n- $a*b*c<i>$ [notes](https://example.org/?a=1&b=2)\n"
        "- [x](javascript:alert(1)) [y](&#106;avascript:alert(1)) ![z](https://example.org/z.png)"
        " <b onclick=x>\n\n$$\n<script>\n$$"
    )
    folder = write_pages(class_results(student_result("a", mark=Mark(1, comment=comment))), tmp_path).feedback
    page = (folder / "a.html").read_text(encoding="utf-8")
    for html_ in ("<strong>Good</strong>", "<code>x&lt;y</code>", "<li><code>a*b*c&lt;i&gt;", "?a=1&amp;b=2"):
        assert html_ in page
    assert not re.search("<img|<script|<b |avascript", page)


def test_a_report_with_no_score_at_all(tmp_path):
    report = write_pages(class_results(student_result("a", reasons=("It is empty.",))), tmp_path).report
    assert "1 to review" in text_of(report) and "median" not in text_of(report)


def test_students_text_stays_text_and_pages_stand_alone(tmp_path):
    text = '"></pre></title><script>alert(1)</script>`<img src=x>`'
    verdict = Verdict("affine", "failed", text, advice=text, mistake="x")
    results = class_results(
        student_result(Identity("a #1", text), verdict, Mark(1, comment=text), text, repairs=(text,)),
        student_result(Identity("b", text, "canvas", text), reasons=(text,)),
        strays=(text,),
    )
    write_pages(results, tmp_path)
    for page in tmp_path.rglob("*.html"):
        content = page.read_text(encoding="utf-8")
        assert "&lt;script&gt;" in content and not re.search(r"<script|<img|<link|https?:", content)
    assert b'href="#of-a%20%231"' in (tmp_path / "report.html").read_bytes()
