"""Check a set of wrong answers as `check` does, and print each message, the counts and the times.

python benchmarks/diagnosis.py tests/checker/wrong_answers/set6.json

Whether a message is true, or misleads, has to be judged by reading it.
"""

import json
import linecache
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe, observe_error
from nnlm_lab.checker.spot import find_spots
from nnlm_lab.checker.verdict import Verdict


def check(name: str, code: str, place: str) -> Verdict:
    """The verdict on one cell, among right answers to the other exercises."""
    exam = stored_exam(name)
    names = {"__name__": "__main__", "np": np} | {each: EXERCISES[each].reference for each in exam.others}
    linecache.cache[place] = (0, None, code.splitlines(keepends=True), place)
    try:
        exec(compile(code, place, "exec"), names)
    except Exception as error:
        return judge(exam, observe_error(error))
    verdict = judge(exam, observe(names[name], exam.inputs()))
    return verdict.with_spots(find_spots(names[name], exam)) if verdict.needs_spot else verdict


def main(path: Path) -> None:
    counts, times = Counter(), []
    for number, case in enumerate(json.loads(path.read_bytes())):
        start = time.process_time()
        verdict = check(case["exercise"], case["code"], f"<answer {number}>")
        times.append(time.process_time() - start)
        found = "named" if verdict.mistake else "spot only" if verdict.spot else "neither"
        counts[found if verdict.status == "failed" else verdict.status] += 1
        print(f"{number}. {case.get('truth') or case['cause']}\n{verdict.message}\n")
    print(dict(counts), f"CPU time: median {np.median(times):.2f} s, slowest {max(times):.2f} s", sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
