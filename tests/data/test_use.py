import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import scipy.io

import stories
from nnlm_course.cli import main
from nnlm_course.course.folder import SEED_FILE
from nnlm_course.course.workspace import SPEECH_FILES
from nnlm_course.datasets import original, switching
from nnlm_lab.files import kit_path, sha256
from nnlm_lab.model.data import load_data
from nnlm_lab.model.weights import load_model
from nnlm_lab.quiz.experiment_log import load_record

QUICK = "--no-experiments"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A data set built from a small text."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "a.txt").write_bytes(stories.english(40).encode())
    assert main(["data", "build", str(folder / "a.txt"), "--out", str(folder / "own.mat")]) == 0
    return folder / "own.mat"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A checkout that holds a learner's folder with both assignments. The commands run in that folder."""
    root = tmp_path / "我的 kit"
    for folder in (root, root / "my-course/classic", root / "my-course/from_scratch"):
        unused = shutil.ignore_patterns(*SPEECH_FILES) if folder != root else None
        shutil.copytree(kit_path("data"), folder / "data", ignore=unused)
        (folder / "nnlm_lab").mkdir()
        (folder / "work.ipynb").write_bytes(b"{}")
    (root / "nnlm_ref").mkdir()
    monkeypatch.chdir(root / "my-course")
    return root


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def folders_on(file, root):
    found = [path for path in root.rglob("data/data.mat") if sha256(path) == sha256(file)]
    assert all(load_model(path.with_name("model.mat")).vocab == load_data(file).vocab for path in found)
    return sorted(path.parents[1].name for path in found)


@pytest.mark.parametrize(
    ("place", "switched"),
    [
        (".", ["classic", "from_scratch"]),
        ("my-course", ["classic", "from_scratch"]),
        ("my-course/classic", ["classic"]),
        ("my-course/classic/data", ["classic"]),
    ],
)
def test_a_learners_folder_is_switched_and_never_the_kit(nnlm, home, own, monkeypatch, place, switched):
    monkeypatch.chdir(home / place)
    done = nnlm("data", "use", own, QUICK)
    assert done.code == 0 and "nnlm experiments" in done.out
    assert folders_on(own, home) == switched
    assert snapshot(home / "data") == snapshot(kit_path("data"))


@pytest.mark.slow
def test_the_model_and_the_quiz_follow(nnlm, home, own, monkeypatch):
    assert nnlm("data", "use", own).code == 0
    for folder in (home / "my-course").iterdir():
        assert load_record(folder / "data").vocab_size == len(load_data(own).vocab)
        assert sha256(own) in (folder / "data/README.md").read_text(encoding="utf-8")
        monkeypatch.chdir(folder)
        assert nnlm("predict", "the", "naïve", "fox").code == 0


def test_what_was_replaced_is_kept_and_can_be_brought_back(nnlm, home, own, monkeypatch):
    monkeypatch.chdir(classic := home / "my-course/classic")
    before = snapshot(classic / "data")
    nnlm("data", "use", own, QUICK)
    assert "already" in nnlm("data", "use", own, QUICK).out
    assert snapshot(classic / "earlier-data/1") == before
    assert "Training" not in nnlm("data", "use", "earlier-data/1/data.mat", QUICK).out
    assert snapshot(classic / "data") == before
    assert sha256(classic / "earlier-data/2/data.mat") == sha256(own)


def test_data_copied_in_by_hand_gets_its_model(nnlm, home, own):
    shutil.copy(own, "classic/data/data.mat")
    nnlm("data", "use", "classic/data/data.mat", QUICK)
    assert folders_on(own, home) == ["classic", "from_scratch"]


def test_a_resaved_file_is_stored_in_the_originals_layout(nnlm, home, own, tmp_path):
    data = load_data(own)
    rows = {"trainData": data.train.T * 1.0, "validData": data.valid.T, "testData": data.test.T}
    scipy.io.savemat(tmp_path / "rows.mat", {**rows, "vocab": data.vocab})
    nnlm("data", "use", tmp_path / "rows.mat", QUICK)
    assert folders_on(own, home) == ["classic", "from_scratch"]


def test_a_course_is_switched_from_anywhere_inside_it(nnlm, home, own, tmp_path, monkeypatch):
    course = tmp_path / "course"
    shutil.copytree(home / "data", course / "data")
    shutil.copytree(home / "my-course/classic", course / "assignments/classic")
    (course / SEED_FILE).write_bytes(json.dumps({"format": 1, "seed": 1}).encode())
    monkeypatch.chdir(course / "assignments/classic")
    assert "nnlm release" in nnlm("data", "use", own, QUICK).out
    assert folders_on(own, course) == ["course"]


def test_without_a_users_folder_nothing_changes(nnlm, home, own, monkeypatch):
    monkeypatch.chdir(home)
    shutil.rmtree("my-course")
    assert "nnlm start" in nnlm("data", "use", own).err
    (home / SEED_FILE).write_bytes(b"{}")
    assert "the kit's own data" in nnlm("data", "use", own).err
    assert snapshot(home / "data") == snapshot(kit_path("data"))


def test_a_bad_file_or_an_interrupt_changes_nothing(nnlm, home, own, monkeypatch):
    def interrupt(folder):
        raise KeyboardInterrupt

    before = snapshot(home)
    monkeypatch.setattr(switching, "build_model", interrupt)
    assert "not a .mat file" in nnlm("data", "use", own.with_name("a.txt")).err
    assert nnlm("data", "use", own).code == 130
    assert snapshot(home) == before


@pytest.fixture
def server(own, monkeypatch):
    """A server on loopback stands in for the real address, and a small file for the original."""
    content = own.read_bytes()
    pages = {"/data.mat": content, "/login": b"<html>", "/short": content[:200], "/long": content * 500}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "*")
        for name, value in {
            "URL": f"{server.url}/data.mat",
            "SHA256": sha256(own),
            "SIZE": len(content),
        }.items():
            monkeypatch.setattr(original, name, value)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_original_is_downloaded_once(nnlm, home, own, server):
    assert "Downloading" in nnlm("data", "original", QUICK).out
    assert folders_on(own, home) == ["classic", "from_scratch"]
    again = nnlm("data", "original", QUICK)
    assert again.code == 0 and "Downloading" not in again.out


@pytest.mark.parametrize(
    ("page", "cause"),
    [("login", "SHA-256"), ("short", "SHA-256"), ("long", "SHA-256"), ("gone", "Not Found")],
)
def test_a_bad_download_changes_nothing(nnlm, home, server, page, cause):
    before = snapshot(home)
    refused = nnlm("data", "original", "--url", f"{server.url}/{page}")
    assert refused.code == 1 and cause in refused.err and "nnlm data original FILE" in refused.err
    assert snapshot(home) == before


def test_offline_it_says_what_to_do_and_a_copy_works(nnlm, home, own, server):
    server.shutdown()
    server.server_close()
    refused = nnlm("data", "original")
    assert refused.code == 1 and "offline" in refused.err and original.URL in refused.err
    assert nnlm("data", "original", own, QUICK).code == 0
    assert folders_on(own, home) == ["classic", "from_scratch"]


def test_only_the_original_passes_for_it(nnlm, home, shared_data):
    assert original.is_original(shared_data / "original/data.mat")
    refused = nnlm("data", "original", shared_data / "original/toronto_2013.mat")
    assert "not the original" in refused.err and "nnlm data use" in refused.err


def test_commands_above_the_learners_folder_follow_its_data(nnlm, own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert nnlm("start", "--no-lab").code == nnlm("data", "use", own, QUICK).code == 0
    finished = nnlm("nearest", "queen")
    assert finished.code == 0 and "my-course" in finished.err


def test_a_file_of_the_wrong_kind_is_called_what_it_is(nnlm, own, home):
    assert "holds a data set, where a model is needed" in nnlm("nearest", "queen", "--model", own).err
    assert "nnlm data build" in nnlm("data", "use", own.with_name("a.txt")).err
