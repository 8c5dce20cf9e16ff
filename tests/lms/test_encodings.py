"""Sheets, names in zips and receipts, in the encodings that Windows writes."""

import json

import pytest

from lms_samples import class_results, collect, notebook, student_result, zipped, zipped_in
from nnlm_course.course.folder import SEED_FILE
from nnlm_course.lms.identity import Identity
from nnlm_lab.files import kit_path

CLASSIC = kit_path("solutions") / "classic"
# The code pages of documents and of names in zips, and common names of that region.
REGIONS = [
    ("cp1250", "cp852", "Łukasz Wiśniewski,Małgorzata Dąbrowska,Paweł Woźniak"),
    ("cp1250", "cp852", "Jiří Dvořák,Tomáš Černý,Kateřina Němcová"),
    ("cp1251", "cp866", "Иван Петров,Мария Смирнова,Алексей Кузнецов"),
    ("cp1252", "cp850", "Jürgen Müller,Sören Weiß,Käthe Schäfer"),
    ("cp1252", "cp850", "João Gonçalves,Inês Araújo,Søren Jørgensen"),
    ("cp1252", "cp437", "José Muñoz,María García,François Lefèvre"),
    ("cp1253", "cp737", "Γιώργος Παπαδόπουλος,Μαρία Νικολάου,Ελένη Γεωργίου"),
    ("cp1254", "cp857", "Ayşe Yılmaz,Çağlar Şahin,İbrahim Öztürk"),
    ("cp1255", "cp862", "דוד כהן,שרה לוי,יוסף מזרחי"),
    ("cp1256", "cp720", "محمد أحمد,فاطمة علي,خالد حسن"),
    ("cp1257", "cp775", "Jānis Bērziņš,Līga Kalniņa,Mārtiņš Ozoliņš"),
    ("cp1258", "cp1258", "Lê Văn Đông,Trương Thu Hương,Đô\u0303 Văn Sơn"),
    ("cp874", "cp874", "สมชาย ใจดี,สุดา รักไทย,วิชัย ทองคำ"),
    ("cp932", "cp932", "佐藤 太郎,鈴木 花子,高橋 さくら"),
    ("cp936", "cp936", "张伟,王芳,李娜"),
    ("cp949", "cp949", "김민준,이서연,박지훈"),
    ("cp950", "cp950", "陳怡君,林志豪,許雅婷"),
]
EVERYONE = ",".join(names for *_, names in REGIONS)
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


def canvas_sheet(names, mark=""):
    rows = [f"{name},{100 + n},A,{'' if n else mark}" for n, name in enumerate(["First", *names.split(",")])]
    return "\r\n".join(["Student,ID,Section,classic (71)", "Points Possible,,,8", *rows, ""])


@pytest.fixture
def export(nnlm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / SEED_FILE).touch()
    results = class_results(student_result(Identity("first_100", "First", "canvas", "100")))
    monkeypatch.setattr("nnlm_course.term.export.renewed_results", lambda *_, **__: results)

    def run(content, *options):
        (tmp_path / "sheet.csv").write_bytes(content)
        done = nnlm("export", "classic", "--sheet", "sheet.csv", "--out", "out.csv", *options)
        done.file = (tmp_path / "out.csv").read_bytes() if done.code == 0 else None
        return done

    return run


@pytest.mark.parametrize(
    ("encoding", "names"),
    [*((page, names) for page, _, names in REGIONS), *((form, EVERYONE) for form in UNICODE)],
    ids=lambda text: text[:9],
)
def test_a_sheet_is_read_and_keeps_its_bytes(export, encoding, names):
    done = export(canvas_sheet(names).encode(encoding))
    assert done.file == canvas_sheet(names, "8").encode(encoding)
    assert all(name in done.out for name in names.split(","))
    assert ("--encoding" in done.out) == (encoding not in UNICODE)


def test_a_character_with_two_codes_keeps_its_own(export):
    def saved(mark):
        text = canvas_sheet("佐藤 太郎,鈴木 花子", mark).replace("First", "髙橋")
        return text.encode("cp932").replace("髙".encode("cp932"), b"\xfb\xfc")  # As Windows writes it.

    assert saved("").decode("cp932").encode("cp932") != saved("")
    assert export(saved("")).file == saved("8")


def test_the_option_overrules_the_guess_for_a_sheet(export):
    content = canvas_sheet("Иван Петров").encode("koi8-r")
    assert "It was read as koi8" in export(content).out
    assert "йЧБО рЕФТПЧ" in export(content, "--encoding", "cp1251").out
    for wrong, cause in [("utf-8", "see line 4"), ("klingon", "not the name of an encoding")]:
        refused = export(content, "--encoding", wrong)
        assert refused.code == 1 and cause in refused.err


@pytest.mark.parametrize(("encoding", "names"), [region[1:] for region in REGIONS], ids=lambda text: text[:9])
def test_names_in_a_zip_are_read(tmp_path, encoding, names):
    source = tmp_path / "class.zip"
    source.write_bytes(zipped_in(encoding, {f"{name}/classic.ipynb": b"" for name in names.split(",")}))
    expected = names.replace("ô\u0303", "ỗ").split(",")
    assert {student.name for student in collect(source, CLASSIC).students} == set(expected)


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "utf-16", "utf-8-sig"])
def test_a_receipt_is_read(tmp_path, encoding):
    receipt = "Имя: Иван Петров (i_petrov)\r\nЗадание: hw\r\n".encode(encoding)
    (tmp_path / "class.zip").write_bytes(zipped({"hw_i_petrov_attempt_2026-03-01-10-00-00.txt": receipt}))
    named = encoding if encoding == "koi8-r" else None
    (student,) = collect(tmp_path / "class.zip", CLASSIC, encoding=named).students
    assert (student.id, student.name) == ("i_petrov", "Иван Петров")


@pytest.mark.slow
def test_the_option_overrules_the_guess_for_a_zip(nnlm, tmp_path, monkeypatch):
    nnlm("init", tmp_path / "course")
    monkeypatch.chdir(tmp_path / "course")
    source = tmp_path / "class.zip"
    source.write_bytes(zipped_in("koi8-r", {"Иван Петров/classic.ipynb": notebook(solved=False)}))
    refused = nnlm("grade", "classic", source, "--encoding", "utf-8")
    assert refused.code == 1 and "not in the encoding utf-8" in refused.err
    done = nnlm("grade", "classic", source, "--encoding", "koi8-r", "--json")
    assert list(json.loads(done.out)["students"]) == ["Иван Петров"]
