"""One job: running notebooks, and writing down what each answer does. It sees no expected value."""

import contextlib
import importlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from nnlm_lab.checker.custom import names_needed
from nnlm_lab.checker.observing import observe, observe_error
from nnlm_lab.language import speaking
from nnlm_lab.run.guard import working_in
from nnlm_lab.run.notebook import Found, Work, run_notebooks

IMPORTING = "importing"


def run_job(job: dict[str, Any], folder: Path, report: Callable[[str], object]) -> None:
    """`job` holds a `Work`, the libraries that it `imports`, the `inputs` of each answer, and a `language`.

    Each line of JSON given to `report` is a step that begins, or what was found of an answer, or the end.
    With `find_spots`, which is an exam, the answer is searched for its spot instead.
    """
    steps, encode = [""], json.JSONEncoder().encode

    @contextlib.contextmanager
    def step(name: str) -> Iterator[None]:
        steps.append(name)
        report(encode({"step": name}))
        try:
            yield
        finally:
            steps.pop()
            report(encode({"step": steps[-1]}))

    def judge(found: Found) -> None:
        uses = found.uses | names_needed((job["inputs"][found.name] or {}).get("run", ""))
        facts = {"name": found.name, "at": found.step, "uses": sorted(uses), "failures": found.failures}
        report(encode(facts))
        if found.function and found.step not in work.skip:
            with step(found.step):
                report(encode(facts | {"observation": look_at(found.function, found.name)}))
        elif found.error:
            report(encode(facts | {"observation": observe_error(found.error)}))

    def look_at(function: Callable[..., Any], name: str) -> dict[str, Any]:
        if "find_spots" not in job:
            return observe(function, job["inputs"][name])
        from nnlm_lab.checker.spot import spots_as_json

        return spots_as_json(function, job["find_spots"])

    work = Work(**job["work"])
    with step(IMPORTING):
        for library in job["imports"]:
            with contextlib.suppress(Exception, SystemExit):  # Its cell tries again, and reports why.
                importlib.import_module(library)
    with speaking(job["language"]), working_in(folder):
        run_notebooks(work, list(job["inputs"]), judge, step)
    report(encode({"done": True}))
