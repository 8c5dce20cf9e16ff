"""`nnlm export`, on results that are made up."""

import csv
import io

import pytest

from lms_samples import class_results, student_result
from nnlm_course.course.folder import SEED_FILE
from nnlm_course.grading.results import Mark
from nnlm_course.lms import brightspace
from nnlm_course.lms.identity import Identity
from nnlm_lab.checker.verdict import Verdict

WRONG = Verdict("affine", "failed", "the bias is lost.", mistake="no_bias")
# Students 1 to 4 have full marks, half marks, work to review and work to mark. 5 is absent; 9 is in no sheet.
CANVAS = """\
Student,ID,SIS Login ID,Section,Essay (70),Lab: classic (71),Current Score
,,,,,Manual Posting,
    Points Possible,,,,10.00,25.00,(read only)
"Één, Student",101,student_1,A,7.50,{},75.00
"Twin, Same",102,student_2,A,,{},
"Twin, Same",103,student_3,A,,,
"Four, Student",104,student_4,A,,,
"Five, Student",105,student_5,A,EX,3.00,
"""
MOODLE = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed","Feedback comments"
"Participant 101","Student Één",student_1@example.org,"Submitted for grading",{},25.00,Yes,"Two
lines, ""quoted""."
"Participant 102","Same Twin",student_2@example.org,"Submitted for grading",{},25.00,Yes,
"Participant 103","Same Twin",student_3@example.org,"Submitted for grading",,25.00,Yes,
"Participant 104","Student Four",student_4@example.org,"Submitted for grading",,25.00,Yes,
"Participant 105","Student Five",student_5@example.org,"No submission",3.00,25.00,Yes,
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Essay [Total Pts: 10 Score] |70","classic [Total Pts: 25 Score] |71"
"Één","Student","student_1","7.50","{}"
"Twin","Same","student_2","","{}"
"Twin","Same","student_3","","Needs Grading"
"Four","Student","student_4","",""
"Five","Student","student_5","","3.00"
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Essay Points Grade <Numeric MaxPoints:10>,\
classic Points Grade <Numeric MaxPoints:25 Weight:10 Category:Labs>,End-of-Line Indicator
#0071,#student_1,Één,Student,7.50,{},#
#0072,#student_2,Twin,Same,,{},#
#0073,#student_3,Twin,Other,,,#
#0074,#student_4,Four,Student,,,#
#0075,#student_5,Five,Student,,3.00,#
"""
SHEETS = {"canvas": CANVAS, "moodle": MOODLE, "blackboard": BLACKBOARD, "brightspace": BRIGHTSPACE}
NAMES = {1: "Student Één", 2: "Same Twin", 3: "Other Twin", 4: "Student Four", 9: "Student 9"}


@pytest.fixture
def export(nnlm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / SEED_FILE).touch()

    def run(*options, lms="canvas", sheet=None, students=None):
        def person(n):
            lms_id = {"": "", "blackboard": f"student_{n}"}.get(lms, f"10{n}")
            return Identity(f"student_{n}", NAMES[n], lms, lms_id)

        results = students or [
            student_result(person(1), late=True),
            student_result(person(2), WRONG),
            student_result(person(3), reasons=("classic.ipynb is empty.",)),
            student_result(person(4), mark=Mark()),
            student_result(person(9)),
        ]
        monkeypatch.setattr(
            "nnlm_course.term.export.renewed_results", lambda *_, **__: class_results(*results)
        )
        if sheet is not None:
            (tmp_path / "sheet.csv").write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
            options = ("--sheet", "sheet.csv", *options)
        done = nnlm("export", "classic", "--out", "out.csv", *options)
        done.file = (tmp_path / "out.csv").read_bytes() if done.code == 0 else None
        return done

    return run


@pytest.mark.parametrize("from_folders", [False, True])
@pytest.mark.parametrize("lms", SHEETS)
def test_only_final_scores_are_filled_in_and_the_rest_are_listed(export, tmp_path, lms, from_folders):
    done = export(lms="" if from_folders else lms, sheet=SHEETS[lms].format("", ""))
    assert done.file.decode() == SHEETS[lms].format("25", "12.5")
    assert (tmp_path / "sheet.csv").read_bytes().decode() == SHEETS[lms].format("", "")
    listed = {part.split(":")[0].split(", ")[-1]: part for part in done.out.split("\n\n")}
    assert "Twin" in listed["needs review"] and "Four" in listed["hand marking is due"]
    assert "Five" in listed["no submission"] and "Student 9" in listed["matching no row"]
    assert "Één" in listed["but late"]


def resaved(text, delimiter=",", decimal=".", encoding="utf-8", end="\r\n", above="", below=""):
    rows = list(csv.reader(io.StringIO(text)))
    rows = [[cell.replace(".", decimal) if cell[:1].isdigit() else cell for cell in row] for row in rows]
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter, lineterminator="\r\n").writerows(rows)
    return (above + saved.getvalue() + below).replace("\r\n", end).encode(encoding)


@pytest.mark.parametrize(
    "dialect",
    [
        {"encoding": "utf-8-sig"},
        {"encoding": "cp1252", "delimiter": ";", "decimal": ","},
        {"encoding": "utf-16", "delimiter": "\t"},
        {"encoding": "utf-16-be", "above": "\ufeff"},
        {"encoding": "mac-roman", "end": "\r"},
        {"decimal": ",", "end": "\n"},
        {
            "delimiter": ";",
            "above": "Grades, week 3, lab, A, B, C, D, E, F\r\n;;;\r\n",
            "below": ";;;\r\n\r\n",
        },
    ],
    ids=str,
)
@pytest.mark.parametrize("lms", SHEETS)
def test_a_sheet_keeps_its_dialect(export, lms, dialect):
    source = "" if lms == "brightspace" else lms  # Folders, as a name in mac-roman is not read rightly.
    done = export(lms=source, sheet=resaved(SHEETS[lms].format("", ""), **dialect))
    assert done.file == resaved(SHEETS[lms].format("25", "12.5"), **dialect)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["ID", "Vollständiger Name", "Bewertung", "Bestwertung", "Teilnehmer/in"]),
        ("gbk", ["标识符", "全名", "成绩", "最高成绩", "参与者"]),
        ("cp932", ["ID", "フルネーム", "評点", "最大評点", "参加者"]),
        ("cp1251", ["Идентификатор", "Полное имя", "Оценка", "Максимальная оценка", "Участник"]),
    ],
)
def test_a_translated_moodle_worksheet(export, encoding, words):
    sheet = MOODLE.replace("Één", "One")
    for english, word in zip(
        ["Identifier", "Full name", "Grade,", "Maximum Grade", "Participant "], words, strict=True
    ):
        sheet = sheet.replace(english, word + "," * english.endswith(","))
    done = export(lms="moodle", sheet=sheet.format("", "").encode(encoding))
    assert done.file == sheet.format("25", "12.5").encode(encoding)


def test_brightspace_s_sheet_needs_names_or_logins(export):
    sheet = "Username,Lab Points Grade,End-of-Line Indicator\n#student_1,{},#\n"
    assert "Last Name" in export(lms="brightspace", sheet=sheet.format("")).err
    assert export("--out-of", "4", lms="", sheet=sheet.format("")).file.decode() == sheet.format("4")


@pytest.mark.parametrize("org_id", ["N0123456", "alee"])
def test_brightspace_s_org_id_finds_the_row_even_of_a_namesake(export, org_id):
    sheet = "OrgDefinedId,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:8>\n"
    sheet += "#N9,Lee,Ann,\n#{},Lee,Ann,{}\n"
    student = brightspace.read_name(f"31-77 - {org_id} - Ann Lee- Mar 1, 2026 905 PM - a.ipynb").student
    done = export(sheet=sheet.format(org_id, ""), students=[student_result(student)])
    assert done.file.decode() == sheet.format(org_id, "8")


@pytest.mark.parametrize(
    ("status", "open", "listed"),
    [
        ("Submitted for grading - Graded", "Yes", ""),
        ("Draft (not submitted)", "Yes", "only a draft"),
        ("Submitted for grading - 3 mins 31 secs late - Released", "Yes", "late in Moodle"),
        ("Submitted for grading", "No", "locked in Moodle"),
        ("Zur Bewertung abgegeben", "Ja", ""),
        ("Entwurf (nicht abgegeben)", "Ja", "Status: Entwurf"),
        ("Zur Bewertung abgegeben", "Nein", "Offen: Nein"),
    ],
)
def test_moodle_s_drafts_late_and_locked_rows_are_listed(export, status, open, listed):
    header, usual = (
        "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed",
        "No submission,,8,Yes",
    )
    if open in ("Ja", "Nein"):
        header, usual = "ID,Name,Status,Bewertung,Bestwertung,Offen", "Zur Bewertung abgegeben,,8,Ja"
    sheet = f"{header}\nP 1,Ann Lee,{status},{{}},8,{open}\nP 2,Bo Kim,{usual}\nP 3,Cy Kim,{usual}\n"
    done = export(sheet=sheet.format(""), students=[student_result(Identity("a", "Ann Lee", "moodle", "1"))])
    assert done.file.decode() == sheet.format("8")
    assert listed in done.out and ("Filled in, but" in done.out) == bool(listed)


def test_a_group_s_number_is_never_taken_for_a_participant_s(export):
    done = export(
        sheet=MOODLE.format("", ""), students=[student_result(Identity("A", "Team A", "moodle", "101"))]
    )
    assert done.file.decode() == MOODLE.format("", "") and "neither a group's" in done.out


def test_a_row_put_under_the_header_hides_nobody(export):
    sheet = MOODLE.replace('comments"\n', 'comments"\nid,name,e-mail,status,points,points,,\n')
    assert export(lms="moodle", sheet=sheet.format("", "")).file.decode() == sheet.format("25", "12.5")


def test_marks_are_replaced_only_on_request_and_excuses_never(export):
    kept = export(sheet=CANVAS.format("25.00", "0"))
    assert kept.file.decode() == CANVAS.format("25.00", "0") and "0, not 12.5" in kept.out
    replaced = export("--replace-marks", sheet=CANVAS.format("EX", "0"))
    assert replaced.file.decode() == CANVAS.format("EX", "12.5")


def test_the_column_and_the_points_are_asked_for_when_unclear(export):
    sheet = CANVAS.replace("Lab: classic", "Lab").replace("25.00", '"1,000"')
    assert "Essay (70)\n  Lab (71)" in export(sheet=sheet.format("", "")).err
    assert "--out-of" in export("--column", "lab", sheet=sheet.format("", "")).err
    done = export("--column", "71", "--out-of", "1000", sheet=sheet.format("", ""))
    assert done.file.decode() == sheet.format("1000", "500")


def test_canvas_s_columns_may_be_moved_and_its_points_left_out(export):
    sheet = "ID,Lab (71),Student\n101,{},One\n105,,Five\n"
    done = export("--out-of", "4", sheet=sheet.format(""))
    assert done.file.decode() == sheet.format("4") and "Five (105)" in done.out


def test_a_row_with_two_submissions_is_left(export):
    twice = [student_result(Identity("a_101", "a", "canvas", "101")), student_result("student_1", WRONG)]
    done = export(sheet=CANVAS.format("", ""), students=twice)
    assert done.file.decode() == CANVAS.format("", "") and "a_101, student_1" in done.out


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (b"PK\3\4xl/workbook.xml", "CSV UTF-8"),
        (b"", "not a grade sheet"),
        (bytes(range(256)), "--encoding"),
        (bytes(range(128)), "not text"),
        ("name,grade\none,3\n", "not a grade sheet"),
        (MOODLE.replace("student_", "other_"), "came from Canvas"),
    ],
)
def test_a_useless_sheet_is_refused(export, tmp_path, sheet, message):
    done = export(sheet=sheet)
    assert done.code == 1 and message in done.err and not (tmp_path / "out.csv").exists()


def test_only_an_unchanged_export_is_replaced_unasked(export, tmp_path):
    sheet = CANVAS.format("", "")
    assert "--force" in export("--out", "sheet.csv", sheet=sheet).err
    assert (tmp_path / "sheet.csv").read_bytes().decode() == sheet
    assert export().code == 0 and export(sheet=sheet).code == 0
    (tmp_path / "out.csv").write_text("edited", encoding="utf-8")
    assert export().code == 1 and (tmp_path / "out.csv").read_text(encoding="utf-8") == "edited"
    assert export("--force").code == 0


def table(done):
    return list(csv.DictReader(io.StringIO(done.file.decode("utf-8-sig"))))


def test_the_plain_table_has_no_score_that_is_not_final(export):
    rows = table(export())
    assert [row["score"] for row in rows] == ["8", "4", "", "", "8"]
    assert [row["score_so_far"] for row in rows] == ["8", "4", "", "6", "8"]
    assert [row["affine"] for row in rows] == ["4", "0", "", "4", "4"]
    assert (rows[2]["status"], rows[2]["remarks"]) == ("needs_review", "classic.ipynb is empty.")


def test_students_text_is_no_formula(export):
    (row,) = table(export(students=[student_result("=1+1", repairs=("@x.ipynb was renamed.",))]))
    assert (row["id"], row["name"], row["remarks"]) == ("'=1+1", "'=1+1", "'@x.ipynb was renamed.")
