"""Whose work is whose, in each kind of download."""

import unicodedata

import pytest

from lms_samples import STEMS, collect, notebook, write_tree, zipped, zipped_in
from nnlm_course.lms.systems import feedback_name
from nnlm_lab.errors import KitError
from nnlm_lab.files import kit_path

CLASSIC = kit_path("solutions") / "classic"
ONE, TWO, THREE = (notebook(by=name) for name in "123")
RECEIPT = "Name: Student One (student_1)\r\nAssignment: hw_2\r\n"
DOWNLOADS = {
    "canvas": {
        "samename_1001_5001_classic.ipynb": ONE,
        "samename_LATE_1002_5002_work.zip": zipped({"classic/classic.ipynb": TWO}),
    },
    "moodle": {
        "Same Name_1001_assignsubmission_file_/classic.ipynb": ONE,
        "Same Name_1001_assignsubmission_onlinetext/onlinetext.html": b"<p>hello",
        "Same Name_1002_assignsubmission_file_classic.ipynb": TWO,
    },
    "blackboard": {
        "hw_2_student_1_attempt_2026-03-01-10-00-00.txt": RECEIPT.encode(),
        "hw_2_student_1_attempt_2026-03-01-10-00-00_classic.ipynb": THREE,
        "hw_2_student_1_attempt_2026-03-02-10-00-00_classic.ipynb": ONE,
        "hw_2_student_2_attempt_2026-03-01-09-00-00_classic.ipynb": TWO,
    },
    "brightspace": {
        "1001-80551 - Same Name - Mar 1, 2026 1205 PM - classic.ipynb": THREE,
        "1001-80551 - Same Name - Mar 1, 2026 905 PM/classic.ipynb": ONE,
        "1002-80551 - Same Name - Mar 1, 2026 900 AM - work - 1_2_3.zip": zipped({"classic.ipynb": TWO}),
        "index.html": b"<html>",
    },
    "exchange": {
        "inbound/student_1+classic+2026-03-01 10:00:00.000001 UTC+a-_b/classic.ipynb": THREE,
        "inbound/student_1+classic+2026-03-02 10:00:00.000001 UTC+c/classic.ipynb": ONE,
        "inbound/student_2+classic+2026-03-01 09:00:00.000000 UTC/classic.ipynb": TWO,
        "outbound/classic/classic.ipynb": THREE,
    },
    "folders": {"student_1/classic.ipynb": ONE, "student_2/my-course/classic/classic.ipynb": TWO},
}
IDS = {"canvas": ["samename_1001", "samename_1002"], "moodle": ["Same_Name_1001", "Same_Name_1002"]}
IDS["brightspace"] = IDS["moodle"]


@pytest.fixture
def download(tmp_path):
    def make(files, form="zip", masters=CLASSIC, **options):
        source = tmp_path / f"{len(list(tmp_path.iterdir()))}"
        if "wrapped" in form:
            files = {f"Week 3/{name}": content for name, content in files.items()}
            files |= {"__MACOSX/Week 3/._classic.ipynb": b"\0\5", ".DS_Store": b"\0"}
        if "zip" in form:
            source.write_bytes(files if isinstance(files, bytes) else zipped(files))
        else:
            write_tree(source, files)
        collection = collect(source, masters, **options)
        return {submission.student.id: submission for submission in collection}, collection.strays

    return make


@pytest.mark.parametrize("form", ["zip", "folder", "wrapped zip", "wrapped folder"])
@pytest.mark.parametrize("system", DOWNLOADS)
def test_each_student_gets_their_own_latest_work(download, system, form):
    found, _ = download(DOWNLOADS[system], form)
    assert list(found) == IDS.get(system, ["student_1", "student_2"])
    assert [one.notebooks for one in found.values()] == [{"classic": ONE}, {"classic": TWO}]
    assert not any(one.problem or one.repairs or one.missing for one in found.values())


@pytest.mark.parametrize("system", ["blackboard", "exchange"])
def test_the_attempt_that_counts_and_its_time_are_told(download, system):
    found, strays = download(DOWNLOADS[system])
    (note,) = found["student_1"].notes
    assert note.replace(" UTC", "") == "From the attempt of 2026-03-02 10:00: classic.ipynb."
    assert f"{found['student_2'].time:%Y-%m-%d %H:%M}" == "2026-03-01 09:00" and not strays


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("Mar 29, 2026 1205 AM", "03-29 00:05"),
        ("Sept. 3, 2026 12_05 p.m.", "09-03 12:05"),
        ("29 March, 2026 2359", "03-29 23:59"),
        ("1 juil. 2026 9h05", "07-01 09:05"),
        ("29 de dezembro de 2026 905", "12-29 09:05"),
        ("2026年3月4日 1205", "03-04 12:05"),
        ("03-04-2026 1205", None),
    ],
)
def test_brightspace_s_times_are_read_or_reported(download, written, time):
    found, strays = download({f"7-8 - Ann - Lee - {written} - classic.ipynb": ONE, "index.html": b""})
    one = found["Ann_-_Lee_7"]
    assert (one.time and f"{one.time:%m-%d %H:%M}", len(strays), one.repairs) == (time, not time, ())


def test_a_last_attempt_with_no_notebook_leaves_the_one_before(download):
    files = DOWNLOADS["blackboard"] | {"hw_2_student_1_attempt_2026-03-03-10-00-00_work.pdf": b"%PDF"}
    last = download(files)[0]["student_1"]
    assert last.student.name == "Student One"
    assert last.notebooks == {"classic": ONE} and last.documents == ("work.pdf",) and not last.problem


@pytest.mark.parametrize(
    ("name", "lms_id", "late", "feedback"),
    [
        ("de_la_cruz_LATE_71_9_2_forward.ipynb", "71", True, "delacruz_71_9_feedback.ipynb"),
        ("student_1_4711_90210_2_forward.ipynb", "4711", False, "student1_4711_90210_feedback.ipynb"),
        ("王小明_101_500123_20261234_hw.ipynb", "101", False, "王小明_101_500123_feedback.ipynb"),
        ("20260042_101_202_link.ipynb", "101", False, "student20260042_101_202_feedback.ipynb"),
        ("LATE_anon_aB3x9_77_classic.ipynb", "anon_aB3x9", True, "anon_aB3x9_77_feedback.ipynb"),
        (
            "lee_ann4711_question_88001_90210_2_forward.ipynb",
            "4711",
            False,
            "leeann_4711_90210_feedback.ipynb",
        ),
        ("ann_42_90210_hw1_question_2_3_b.ipynb", "42", False, "ann_42_90210_feedback.ipynb"),
        ("one_4711_text.html", "4711", False, ""),
        (".A_B_12_assignsubmission_file/a.ipynb", "12", False, "AB_12_assignsubmission_file_feedback.html"),
    ],
)
def test_awkward_lms_names(download, name, lms_id, late, feedback):
    (one,) = download({name: ONE})[0].values()
    assert (one.student.lms_id, one.late, feedback_name(one.student)) == (lms_id, late, feedback)


def test_ids_last_through_a_second_zip_and_a_new_name(download):
    first, _ = download(DOWNLOADS["canvas"])
    known = [one.student for one in first.values()]
    second, _ = download({"newname_LATE_1001_6001_classic.ipynb": TWO}, known=known)
    assert list(second) == ["samename_1001"]
    assert second["samename_1001"].student.attachment == "6001"
    by_hand, _ = download({"samename_1002/classic.ipynb": TWO}, known=known)
    assert by_hand["samename_1002"].student == known[1]


NAMES = ["张伟", "Иван Петров", "محمد", "देवी", "José O'Neil", "Nguyễn"]


def test_a_folder_s_name_is_the_id_exactly(download):
    names = [*NAMES, "a.b [1]", "hw_1_2_x", "Twin", "twin", unicodedata.normalize("NFD", "Zoë")]
    assert set(download({f"{name}/hw_1_2_final.ipynb": ONE for name in names}, "folder")[0]) == set(names)


def test_ids_differ_in_more_than_case_where_disks_ignore_it(download, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    found, _ = download({"Twin/classic.ipynb": ONE, "twin/classic.ipynb": TWO})
    assert len({id.casefold() for id in found}) == 2
    again, _ = download({"twin/classic.ipynb": THREE}, known=[one.student for one in found.values()])
    assert list(again) == list(found)[1:]


def without_utf8_flag(names, encoding):
    return zipped_in(encoding, {f"{name}/classic.ipynb": ONE for name in names})


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_names_survive_a_zip_without_the_utf8_flag(download, form):
    found, strays = download(
        without_utf8_flag([unicodedata.normalize(form, name) for name in NAMES], "utf-8")
    )
    assert set(found) == set(NAMES) and not strays


@pytest.mark.parametrize(
    ("encoding", "names"), [("gbk", ["张伟", "王芳", "李娜"]), ("cp866", ["Иван Петров"])]
)
def test_a_guessed_code_page_is_reported(download, encoding, names):
    found, strays = download(without_utf8_flag(names, encoding))
    assert set(found) == set(names) and "was guessed" in strays[0]


def test_ids_from_a_zip_are_safe_and_distinct(download):
    names = ["a:b", "a?b", "CON", "end.", "长" * 200, "长" * 201]
    found, strays = download({f"{name}/classic.ipynb": ONE for name in names} | {"../../out.ipynb": ONE})
    assert sorted(one.student.name for one in found.values()) == sorted(names)
    assert all(len(id.encode()) < 140 and not set(id) & set(":?.") and id != "CON" for id in found)
    assert strays == ["../../out.ipynb points outside the zip and was not read."]


@pytest.mark.parametrize("form", ["zip", "folder"])
def test_nobody_and_nothing_is_lost(download, form):
    files = {
        "empty/": b"",
        "clutter/nnlm_lab/checker.py": b"",
        "fine/classic.ipynb": ONE,
        "loose.ipynb": TWO,
        "classic.ipynb": TWO,
        "roster.csv": b"id",
        "elsewhere/from_scratch/timestamp.txt": b"2026-03-01 10:00:00.1 UTC",
    }
    found, strays = download(files, form)
    problems = {id: one.problem for id, one in found.items()}
    assert problems == dict.fromkeys(["clutter", "empty"], "No file was handed in.") | {
        "fine": None,
        "loose": None,
    }
    assert [stray.split()[0] for stray in strays] == ["classic.ipynb", "elsewhere", "roster.csv"]


@pytest.mark.parametrize("inside", ["", "classic/", "my-course/classic/", "homework/"])
def test_a_class_of_one_is_no_wrapper(download, inside):
    found, _ = download({f"student_1/{inside}classic.ipynb": ONE}, "folder")
    assert list(found) == ["student_1"]


def test_a_file_each_and_one_student_s_own_files(download):
    found, _ = download({"a_2026_03_01.ipynb": ONE, "b_2026_03_01.ipynb": TWO, "c.pdf": b"%PDF"})
    assert [bool(one.problem) for one in found.values()] == [False, False, True]
    files = {f"{stem}.ipynb": notebook(stem) for stem in STEMS}
    (one,) = download(files, masters=CLASSIC.with_name("from_scratch"))[0].values()
    assert list(one.notebooks) == STEMS


def test_a_whole_download_in_one_student_s_place_needs_review(download):
    found, _ = download({"download.zip": zipped(DOWNLOADS["moodle"])}, "folder")
    assert "several students" in found["download"].problem


@pytest.mark.parametrize(
    ("content", "reason"),
    [(zipped(DOWNLOADS["canvas"])[:-40], "damaged"), (b"", "not a zip"), (zipped({}), "no submission")],
    ids=["cut", "empty", "no files"],
)
def test_a_useless_source_is_refused(download, content, reason):
    with pytest.raises(KitError, match=reason):
        download(content)


@pytest.mark.parametrize("field", ["Order is lost.", "There is no student submission text data.", ""])
def test_text_typed_into_blackboard_is_a_document(download, field):
    receipt = f"{RECEIPT}\r\nSubmission Field:\r\n{field}\r\n\r\nComments:\r\n".encode()
    files = DOWNLOADS["blackboard"] | {"hw_2_student_1_attempt_2026-03-02-10-00-00.txt": receipt}
    assert bool(download(files)[0]["student_1"].documents) == field.startswith("Order")


@pytest.mark.parametrize("first", [("a_b", "b"), ("b", "c")])
def test_late_work_without_a_receipt_never_replaces_another_students(download, first):
    def sent(*users):
        return {f"Lab_1_{user}_attempt_2026-03-01-10-00-00_classic.ipynb": ONE for user in users}

    known = [each.student for each in download(sent(*first))[0].values()]
    [late] = download(sent("a_b"), known=known)[0]
    assert late == ("a_b" if "a_b" in first else "1_a_b")
    assert list(download(sent("b"), known=known)[0]) == ["b"]
