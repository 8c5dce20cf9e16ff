import shutil

import pytest

from courses import new_course
from nnlm_lab.run import limits


@pytest.fixture(scope="module", autouse=True)
def short_limits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "LIMITS", limits.Limits(seconds=1, memory_bytes=100 << 20))
        yield


@pytest.fixture(scope="session")
def fresh_course(tmp_path_factory):
    """Makes copies of one new course."""
    original = new_course(tmp_path_factory.mktemp("original"))
    return lambda: shutil.copytree(original, tmp_path_factory.mktemp("course") / original.name)


@pytest.fixture
def course(fresh_course, monkeypatch):
    monkeypatch.chdir(folder := fresh_course())
    return folder
