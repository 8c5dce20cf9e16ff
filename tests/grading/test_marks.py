"""Marking sheets, from writing them to the gradebook."""

import base64
import csv
import json
import shutil
import zipfile

import openpyxl
import pytest
from nbconvert import HTMLExporter
from python_calamine import load_workbook

import notebook_edits as edits
from courses import editing, grade, gradebook, mark, run_in
from nnlm_course.lms.workbook import workbook
from nnlm_lab.files import write_atomically

pytestmark = pytest.mark.slow

WHY, HOW = "written_why", "written_how"
MASTER = """<!-- BEGIN SOLUTION -->
It is seldom moved.
<!-- BEGIN MARK SCHEME -->
2 points for rarity.
<!-- END MARK SCHEME -->
<!-- END SOLUTION -->"""
FORMULA, BLANK = '=1+1, "she" said;\nthen 中文', "YOUR ANSWER HERE"
ANSWERS = {
    "ada": ("It is rare.", FORMULA),
    "bob": ("It is rare. \n", FORMULA),
    "cyd": ("Few updates.", "Unsure."),
    "dee": ("007", "Unsure."),
}


def with_questions(notebook, *answers):
    for name, text in zip((WHY, HOW), answers, strict=True):
        tags = {"grade": True, "solution": True, "locked": False, "schema_version": 3, "points": 4}
        answer = edits.new_cell(text, "markdown") | {"id": name}
        answer["metadata"]["nbgrader"] = tags | {"grade_id": name}
        question = edits.new_cell(f"Old news.\n\n## Rare words\n\nExplain {name}.", "markdown")
        notebook["cells"] += [question | {"id": f"ask_{name}"}, answer]
    return notebook


def hand_in(course, **answers):
    for student, texts in answers.items():
        edits.save(
            with_questions(edits.release("classic"), *texts), course / "in" / student / "classic.ipynb"
        )
    grade(course, "classic", "in")


@pytest.fixture(scope="module")
def graded(fresh_course):
    course = fresh_course()
    with editing(course / "solutions/classic/classic.ipynb") as master:
        with_questions(master, MASTER, MASTER)
    hand_in(course, **ANSWERS)
    return course


@pytest.fixture
def course(graded, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shutil.copytree(graded, tmp_path / "course"))
    return folder


def write(course, *args):
    """The rows of each new sheet, by marker."""
    before = set(course.glob("results/classic/*/*.xlsx"))
    run_in(course, "marks", "classic", "--markers", *args)
    paths = set(course.glob("results/classic/*/*.xlsx")) - before
    tables = {path.stem: load_workbook(path).get_sheet_by_index(0).to_python() for path in paths}
    return {name: [dict(zip(top, row, strict=True)) for row in rows] for name, (top, *rows) in tables.items()}


def row_of(rows, start, given="", **cells):
    row = next(row for row in rows if row["Answer"].startswith(start))
    return row | {"Mark": given} | {title.replace("_", " "): text for title, text in cells.items()}


def saved(path, *rows, encoding="utf-8-sig", delimiter=","):
    if path.suffix == ".xlsx":
        path.write_bytes(workbook(dict.fromkeys(rows[0], 9), [list(row.values()) for row in rows], []))
        return path
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([rows[0].keys(), *(row.values() for row in rows)])
    return path


def marks(course, item=WHY):
    """As nbgrader has them."""
    with gradebook(course) as book:
        ids = [student.id for student in book.students]
        grades = {id: book.find_grade(item, "classic", "classic", id) for id in ids}
        return {
            id: (each.manual_score, book.find_comment(item, "classic", "classic", id).manual_comment)
            for id, each in grades.items()
            if each.manual_score is not None and not each.needs_manual_grade
        }


@pytest.fixture
def rows(course):
    return write(course, "kim")["kim"]


@pytest.fixture
def read(course, nnlm):
    """Reads each list of rows as a sheet."""

    def run(*sheets, options=()):
        paths = [saved(course / f"{number}.xlsx", *rows) for number, rows in enumerate(sheets)]
        return nnlm("marks", "classic", "--read", *paths, *options)

    return run


def test_a_sheet_holds_all_that_a_marker_needs_and_each_answer_once(course):
    sheets = write(course, "kim", "lee", "max")
    assert sorted(sheets) == ["kim", "lee"]
    assert [(row["Students"], row["Answer"]) for row in sheets["kim"]] == [
        ("ada\nbob", "It is rare."),
        ("cyd", "Few updates."),
        ("dee", "007"),
    ]
    first = sheets["kim"][0]
    assert first["Question"].endswith(f"\n\nExplain {WHY}.") and "Old news" not in first["Question"]
    assert (first["Model answer"], first["Rubric"]) == ("It is seldom moved.", "2 points for rarity.")
    assert (first["Out of"], first["Mark"], first["Comment"]) == ("4", "", "")
    assert [row["Students"] for row in sheets["lee"]] == ["ada\nbob", "cyd\ndee"]
    assert sheets["lee"][0]["Answer"] == FORMULA


def test_by_student_and_without_names(course):
    sheets = write(course, "kim", "lee", "--by", "student", "--anonymous")
    assert not any(
        name in str([list(r.values())[:-1] for s in sheets.values() for r in s]) for name in ANSWERS
    )
    assert sorted(map(len, sheets.values())) == [2, 3]
    assert any({row["Answer"] for row in rows} >= {"It is rare.", FORMULA} for rows in sheets.values())


def test_the_rubric_reaches_no_student(course):
    run_in(course, "release", "classic", "--solutions")
    files = [*course.glob("assignments/classic/**/*.*"), *course.glob("autograded/*/*/*")]
    assert not any(b"for rarity" in path.read_bytes() for path in files)


def test_a_csv_holds_no_formula_and_no_sheet_is_replaced(course, nnlm):
    command = ("marks", "classic", "--markers", "kim", "--format", "csv", "--out", "sheets")
    assert nnlm(*command).code == 0
    with (course / "sheets/kim.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {f"'{FORMULA}", "'007"} < {row["Answer"] for row in csv.DictReader(file)}
    assert "may hold marks" in nnlm(*command).err


@pytest.mark.parametrize(
    ("name", "given", "form"),
    [
        ("back.xlsx", "2.5", {}),
        ("back.csv", "2,50", {"encoding": "cp1252", "delimiter": ";"}),
        ("back.txt", " ２.５", {"encoding": "utf-16", "delimiter": "\t"}),
    ],
)
def test_marks_reach_the_gradebook_once(course, rows, nnlm, name, given, form):
    comment = 'Très bien; "presque" complète,\nà revoir.'
    filled = [row_of(rows, "Few", "0"), row_of(rows, "=1"), row_of(rows, "It is", given, Comment=comment)]
    path = saved(course / name, *(dict(reversed(row.items())) for row in filled), **form)
    assert "Marks entered: 3." in nnlm("marks", "classic", "--read", path).out
    assert marks(course) == {"ada": (2.5, comment), "bob": (2.5, comment), "cyd": (0, None)}
    stored = {path: path.read_bytes() for path in course.glob("records/*/*.json")}
    again = nnlm("marks", "classic", "--read", path)
    assert again.code == 0 and "Marks entered: 0. There already: 3." in again.out
    assert stored == {path: path.read_bytes() for path in stored}
    assert f"bob, {WHY}: 2.5 from kim" in nnlm("marks", "classic", "--history").out
    assert "It is rare." not in [row["Answer"] for row in write(course, "kim")["kim"]]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"Mark": "4.5"}, "out of range (0 to 4)"),
        ({"Mark": "-1"}, "out of range"),
        ({"Mark": "100%"}, "a percentage"),
        ({"Mark": "nan"}, "not a number"),
        ({"Mark": "3/4"}, "not a number"),
        ({"Comment": "Good"}, "no mark"),
        ({"Mark": "1", "Comment": "#NAME?"}, "for a formula"),
        ({"Mark": "1", "Key": "k0"}, "key is missing"),
        ({"Mark": "1", "Answer": "Few updates."}, "another answer"),
    ],
)
def test_a_doubtful_row_is_listed_and_the_others_are_entered(course, rows, read, cells, cause):
    done = read([row_of(rows, "It is") | cells, row_of(rows, "Few", "4")])
    assert done.code == 1 and cause in done.out and "0.xlsx, row 2" in done.out
    assert marks(course) == {"cyd": (4, None)}


def test_markers_who_disagree_are_listed_and_those_who_agree_are_both_recorded(course, rows, read, nnlm):
    second = write(course, "lee")["lee"]
    sheets = (
        [row_of(rows, "Few", "1"), row_of(rows, "007", "2", Comment="Short.")],
        [row_of(second, "Few", "3"), row_of(second, "007", "2", Comment="Odd.")],
    )
    for _ in range(2):
        done = read(*sheets)
        assert done.code == 1 and "disagree" in done.out and "3 from lee" in done.out
        assert marks(course) == {"dee": (2, "Short.\n\nOdd.")}
    assert nnlm("marks", "classic", "--history").out.count(f"dee, {WHY}: 2 from") == 2


def test_a_mark_changes_only_for_a_reason_and_an_old_sheet_undoes_nothing(course, rows, read, nnlm):
    first, second = [row_of(rows, "Few", "1")], [row_of(rows, "Few", "3", Marker="lee")]
    read(first)
    assert "has 1 from kim, not 3 from lee" in read(second).out and marks(course) == {"cyd": (1, None)}
    second[0]["Reason for change"] = "An appeal"
    assert "3 from lee, in place of 1. Reason: An appeal" in read(first, second).out
    assert read(first, second).code == 0 and marks(course) == {"cyd": (3, None)}
    mark(course, "cyd", WHY, 2, "In Formgrader.")
    assert "changed since" in read(second).out and marks(course) == {"cyd": (2, "In Formgrader.")}
    read(first, options=["--replace", "Moderated"])
    assert marks(course) == {"cyd": (1, "In Formgrader.")}
    mark(course, "cyd", WHY, 4)
    mark(course, "dee", "affine", 0.5)
    history = nnlm("marks", "classic", "--history").out
    assert "in place of 2. Reason: Moderated" in history.partition("Marks from sheets")[2]
    assert f"cyd, {WHY}: 4, in place of 1" in history and "dee, affine: 0.5" in history


def test_a_changed_answer_is_listed_and_comes_on_the_next_sheet(course, rows, read):
    read([row_of(rows, "Few", "1", Comment="Thin.")])
    hand_in(course, bob=("Rewritten.", "So."), cyd=("Also new.", "So."), eve=("It is rare.", "So."))
    done = read([row_of(rows, "It is", "4")])
    assert done.code == 1 and "has changed since: 1" in done.out and f"bob, {WHY}" in done.out
    assert marks(course) == {"ada": (4, None), "eve": (4, None)}
    again = row_of(write(course, "kim")["kim"], "Also", "2")
    assert again["Current mark"] == "1 for an earlier answer or other points: Thin."
    assert "in place of 1" in read([again]).out and marks(course)["cyd"] == (2, None)


def test_marks_out_of_other_points_are_not_entered(course, rows, read):
    with editing(course / "solutions/classic/classic.ipynb") as master:
        edits.find_cell(master, WHY)["metadata"]["nbgrader"]["points"] = 8
    assert "points have changed" in read([row_of(rows, "Few", "4")]).out and marks(course) == {}


@pytest.mark.parametrize("content", [b"", b"id,score\nada,3\n", b"PK\3\4 cut short", b"%PDF\0\xff"])
def test_a_file_that_is_no_sheet_stops_the_reading(course, rows, nnlm, content):
    (course / "odd.xlsx").write_bytes(content)
    done = nnlm(
        "marks", "classic", "--read", saved(course / "good.csv", row_of(rows, "Few", "1")), "odd.xlsx"
    )
    assert done.code == 1 and "odd.xlsx" in done.err and marks(course) == {}


def test_a_sheet_holds_only_the_students_who_are_due(course, read):
    mark(course, "ada", WHY, 1)
    row = row_of(write(course, "kim")["kim"], "It is", "3")
    assert row["Students"] == "bob" and read([row]).code == 0
    assert marks(course) == {"ada": (1, None), "bob": (3, None)}


def as_ods(path, rows):
    """The mark of the first row is a percentage. Equal neighbours are stored once."""
    spaces = " ".join(
        f'xmlns:{part}="urn:oasis:names:tc:opendocument:xmlns:{part}:1.0"'
        for part in ("office", "table", "text")
    )
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="{}" office:value="1"/>'.format
    lines = [text("Key") + text("Comment") + text("Notes") + text("Mark")]
    for row, kind in zip(rows, ("percentage", "float"), strict=True):
        lines.append(
            text(row["Key"]) + '<table:table-cell table:number-columns-repeated="2"/>' + number(kind)
        )
    table = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    body = f'<office:spreadsheet><table:table table:name="a">{table}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")


def as_xlsx(path, rows):
    tab = openpyxl.Workbook().active
    for cells in (["Key", "Comment", "Mark"], *([row["Key"], "", 1] for row in rows)):
        tab.append(cells)
    tab["C2"].number_format = "0%"
    tab.parent.save(path)


@pytest.mark.parametrize(("name", "save"), [("back.xlsx", as_xlsx), ("back.ods", as_ods)])
def test_a_cell_that_shows_100_percent_is_not_one_point(course, rows, nnlm, name, save):
    save(course / name, [row_of(rows, "It is"), row_of(rows, "Few")])
    done = nnlm("marks", "classic", "--read", name)
    assert done.code == 1 and "row 2: 100%" in done.out and marks(course) == {"cyd": (1, None)}


def graded_work(course, **files):
    """Each student hands in these files. A dict is a notebook."""
    for student, own in files.items():
        for name, content in own.items():
            text = json.dumps(content) if isinstance(content, dict) else content
            write_atomically(course / "more" / student / name, text)
    return grade(course, "classic", "more")["students"]


def right_code(*answers):
    return with_questions(edits.solved("classic"), *answers or (BLANK, BLANK))


def test_blanks_wait_only_if_something_was_added_and_share_one_row(course, read):
    students = graded_work(
        course,
        bare={"classic.ipynb": edits.append(right_code(), "hand_in()")},
        coder={"classic.ipynb": edits.append(right_code(), "rarity")},
        slides={"classic.ipynb": right_code(), "talk.pptx": b"PK"},
        typist={"classic.ipynb": right_code(), "Submission Field.txt": "It is seldom seen."},
    )
    assert [students[id]["marking_due"] for id in ("bare", "coder", "slides", "typist")] == [0, 1, 1, 1]
    rows = [row for row in write(course, "kim")["kim"] if row["Students"] in students.keys() - ANSWERS]
    coder, slides, typist = rows
    for row, added in zip(rows, ("rarity", "talk.pptx", "It is seldom seen."), strict=True):
        assert row["Answer"].count(added) == 1 and WHY in row["Question"] and HOW in row["Question"]
    done = read([coder | {"Mark": "0"}, slides | {"Mark": "3"}, typist | {"Mark": "1,5; 0"}])
    assert done.code == 1 and "one mark for each" in done.out
    assert marks(course) == {"coder": (0, None), "typist": (1.5, None)}
    assert marks(course, HOW) == {"coder": (0, None), "typist": (0, None)}


def test_a_marker_sees_the_whole_answer(course):
    with editing(course / "solutions/classic/classic.ipynb") as master:
        edits.find_cell(master, HOW).update(
            edits.new_cell("plot()") | {"metadata": edits.find_cell(master, HOW)["metadata"]}
        )
    photo, plot = (base64.b64encode(name * 9_000).decode() for name in (b"photo", b"plot"))
    work = right_code(f"Before. ![](data:image/png;base64,{photo}) After.", "plot(counts)")
    drawn = {"output_type": "display_data", "metadata": {}, "data": {"image/png": plot}}
    edits.find_cell(work, HOW).update(cell_type="code", outputs=[drawn], execution_count=1)
    work["cells"].insert(edits.index_of(work, WHY) + 1, edits.new_cell("Beside it.", "markdown"))
    graded_work(
        course,
        eve={"classic.ipynb": work, "old.ipynb": with_questions(edits.release("classic"), "Draft.", "")},
    )
    why, how = (row["Answer"] for row in write(course, "kim")["kim"] if row["Students"] == "eve")
    assert (
        all(part in why for part in ("kim.html", "After.", "Beside it.", "Draft.")) and "plot(counts)" in how
    )
    (page,) = course.glob("results/classic/*/kim.html")
    in_formgrader = HTMLExporter().from_filename(str(course / "autograded/eve/classic/classic.ipynb"))[0]
    for shown in (page.read_text(encoding="utf-8"), in_formgrader):
        assert (
            f'src="data:image/png;base64,{photo}"' in shown
            and f"base64,{plot}" in shown
            and "After." in shown
        )


def test_the_same_words_about_different_files_are_marked_apart(course):
    work = right_code("See my PDF.", "Also essay.pdf.")
    graded_work(course, **{id: {"classic.ipynb": work, "essay.pdf": id} for id in ("eve", "fay")})
    assert [row["Students"] for row in write(course, "kim")["kim"] if "PDF" in row["Answer"]] == [
        "eve",
        "fay",
    ]
    assert "essay.pdf" not in str(write(course, "kim", "--anonymous"))
