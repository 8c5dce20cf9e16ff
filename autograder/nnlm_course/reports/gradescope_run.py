"""What run_autograder runs on Gradescope: the same collector and engine as `nnlm grade`."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnlm_course.confinement import NotConfined, confinement
from nnlm_course.course.folder import Course
from nnlm_course.grading.attempts import Log
from nnlm_course.grading.collect import arrival_from
from nnlm_course.grading.engine import Scheme, judge_work
from nnlm_course.grading.results import ItemResult, StudentResult
from nnlm_course.grading.score import Facts, score
from nnlm_course.lms.identity import Identity
from nnlm_course.reports.gradescope_zip import ASSIGNMENT_FILE
from nnlm_course.reports.wording import diagnosis, message, points
from nnlm_lab.files import write_atomically
from nnlm_lab.language import _
from nnlm_lab.run import limits

# The container has 768 MB in all. Past that it is killed, and the student gets nothing for any exercise.
ANSWER_MEMORY_BYTES = 300 << 20


def main(root: Path) -> None:
    limits.LIMITS = replace(limits.LIMITS, memory_bytes=ANSWER_MEMORY_BYTES)
    course = Course(root / "source")
    masters = course.masters((course.root / ASSIGNMENT_FILE).read_text(encoding="utf-8"))
    results = root / "results" / "results.json"
    try:
        # The container holds one student's work, and its network is not ours to close.
        confined = confinement([course.root, results.parent], network_may_be_open=True)
    except NotConfined as refusal:
        print(refusal)
        said = _("NOT GRADED. The grader is not set up to run code safely. Please tell your instructor.")
        write_atomically(results, json.dumps(_not_graded([said])))
        return
    if confined.network_is_open:
        print("Students' code can use the network here. It cannot read the solutions or write the results.")
    scheme = Scheme.read(masters, course.seed, course.data)
    new = arrival_from(root / "submission", Identity("student", "student"), masters.name)
    log = Log((replace(new.attempt, number=1),))
    judgement = judge_work(log.work, lambda file: new.contents[file.sha256], scheme, confined)
    result = score(Facts(log, {log.work.key: judgement}), scheme)
    with result.speaking():
        write_atomically(results, json.dumps(_results(result), indent=1))
    for one in result.items.values():  # Gradescope shows what is printed to instructors alone.
        if one.verdict and one.verdict.status == "failed":
            print(message(one))


def _not_graded(lines: list[str]) -> dict[str, Any]:
    """Gradescope has no way to say "no score", and hides the reason unless it gets a number."""
    return _report("needs_review", 0, lines, [])


def _report(status: str, total: float, lines: list[str], tests: list[dict[str, Any]]) -> dict[str, Any]:
    shown = {"score": total, "output": "\n".join(lines), "output_format": "text", "tests": tests}
    return shown | {"stdout_visibility": "hidden", "extra_data": {"status": status}}


def _results(result: StudentResult) -> dict[str, Any]:
    if result.reasons:
        return _not_graded(
            [_("NOT GRADED. Fix this and submit again, or ask your instructor."), *map(_, result.reasons)]
        )
    lines = [_("{name} was not handed in.", name=f"{stem}.ipynb") for stem in result.missing]
    lines += map(_, [*result.notes, *result.repairs])
    if by_hand := sum(one.item.points for one in result.items.values() if not one.verdict):
        lines.append(_("The written questions, worth {points}, are marked by hand.", points=points(by_hand)))
    tests = [_test(one) for one in result.items.values() if one.verdict]
    return _report(result.status, round(result.score or 0.0, 2), lines, tests)


def _test(result: ItemResult) -> dict[str, Any]:
    assert result.verdict
    passed, said = result.verdict.status == "passed", (*diagnosis(result), result.credit_note)
    return {
        "name": result.item.name,
        "score": result.score or 0.0,
        "max_score": result.item.points,
        "status": "passed" if passed else "failed",
        "output": _("Correct.") if passed else " ".join(filter(None, said)) or _("Not attempted."),
        "visibility": "visible",
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]))
