import contextlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import nnlm_course.formgrader  # noqa: F401  # It makes importing nbformat quick.
from nnlm_course.cli import main
from nnlm_course.confinement import NotConfined, confinement

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """Without paths, run the quick tests on every core. With paths, run all that is there."""
    if config.args_source == config.ArgsSource.ARGS:
        if not any(arg.startswith("-m") for arg in map(str, config.invocation_params.args)):
            config.option.markexpr = ""
    elif getattr(config.option, "numprocesses", 0) is None and not hasattr(config, "workerinput"):
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # More would only compete with the other workers.
        config.option.numprocesses, config.option.dist = "auto", "loadfile"


@pytest.fixture(scope="session")
def confined():
    """The confinement that grading would use here."""
    try:
        return confinement([])
    except NotConfined as refusal:
        pytest.skip(str(refusal))


@pytest.fixture(scope="session")
def shared_data():
    """The original's data and Octave's outputs, which may not be redistributed."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the original assignment's files in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright: uv sync --group ci")
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_BROWSER)
        page = browser.new_page(
            viewport={"width": 1200, "height": 5000}
        )  # JupyterLab draws only what is in view.
        page.set_default_timeout(90_000)
        yield page
        browser.close()


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def nnlm(capfd):
    """Run the `nnlm` command in this process."""

    def run(*args):
        capfd.readouterr()
        try:
            code = main([str(arg) for arg in args])
        except SystemExit as stop:
            code = stop.code
        return Finished(code, *capfd.readouterr())

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test is skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def away_from_the_checkout(tmp_path_factory):
    """Commands look for a learner's folder where they run, and there may be one in the checkout."""
    with contextlib.chdir(tmp_path_factory.mktemp("cwd")):
        yield
