"""No notebook assumes the bundled text: here it is Chinese, with a dozen words and a context of two."""

import contextlib
import re

import pytest

import stories
from nnlm_course.building.masters import executed
from nnlm_course.cli import main
from nnlm_lab.files import kit_path, sha256

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learner")
    (folder / "text.txt").write_bytes(stories.chinese(" ").encode())
    with contextlib.chdir(folder):
        assert main(["start", "--no-lab"]) == 0
        assert main(["data", "build", "text.txt", "--out", "own.mat", "--context-size", "2"]) == 0
        assert main(["data", "use", "own.mat"]) == 0
        assert main(["start", "--no-lab", "--assignment", "from_scratch"]) == 0
    return folder


def test_every_notebook_runs_on_it(learner):
    later = learner / "my-course" / "from_scratch"
    assert sha256(later / "data" / "data.mat") == sha256(learner / "own.mat")
    # The warm-up and `transformer` do not use this data.
    for path in sorted(kit_path("solutions").glob("[cf]*/[!0]*.ipynb")):
        outputs = [output for cell in executed(later, path).cells for output in cell.get("outputs", [])]
        text = "\n".join(output.get("text") or output.data["text/plain"] for output in outputs)
        # The masters' quiz answers are those of the bundled data.
        assert not re.search("^○|^✗ (?!quiz_)|Warning", text, re.M), path.name
        assert re.search("|".join(stories.CHINESE_WORDS), text), path.name
