"""Grade synthetic classes with `nnlm grade` and with stock nbgrader, on the same cores. Linux only.

speed     a class of 30 on from_scratch, by both
scale     classes of 30 and 300, by `nnlm grade`
export    `nnlm export` of a graded and marked class of 1,000
fairness  one student for each accident and shortcut, on classic, by both
"""

import argparse
import compileall
import csv
import itertools
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path

import psutil

from nnlm_course.course.folder import Course
from nnlm_course.course.masters import read_assignment
from nnlm_course.formgrader.current_scores import load_results
from nnlm_course.reports.pages import results_folder, write_pages
from nnlm_lab.files import kit_path, write_atomically

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))
import notebook_edits as edits  # noqa: E402
from synthetic_class import ACCIDENTS, KINDS, SHORTCUTS, hand_in  # noqa: E402

DAMAGED = (
    "stripped_metadata renamed_copy deleted_check warning endless_loop name_reused truncated input_above"
)
WRONG = ["wrong_sign", "raises", "wrong_sign", "blank", "wrong_sign"] * 2
MIX = [kind for row in itertools.zip_longest(["right"] * 12, WRONG, DAMAGED.split()) for kind in row if kind]
STOCK_MEMORY = 4 << 30  # nbgrader sets no limit, and one synthetic student takes all the memory there is.
CORES = len(os.sched_getaffinity(0))
SCRIPTS = Path(sys.executable).parent


def measure(folder: Path, *commands: list[str]) -> tuple[float, float]:
    """Run commands side by side. Returns the seconds, and the peak MB of all their processes together."""
    env = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}", "OPENBLAS_NUM_THREADS": "1"}
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (STOCK_MEMORY, STOCK_MEMORY))
    start, peak, started = time.perf_counter(), 0, set()
    with (folder / "out").open("wb") as out, (folder / "log").open("ab") as log:
        running = [
            psutil.Popen(
                command,
                cwd=folder,
                env=env,
                stdout=out,
                stderr=log,
                preexec_fn=limit if command[0] == "nbgrader" else None,
            )
            for command in commands
        ]
        while running := psutil.wait_procs(running, timeout=0.25)[1]:
            with suppress(psutil.Error):
                family = [each for top in running for each in (top, *top.children(recursive=True))]
                started.update(family)
                peak = max(peak, sum(each.memory_info().rss for each in family))
    seconds = time.perf_counter() - start
    for process in started:  # nbgrader may leave a kernel in its endless loop.
        with suppress(psutil.Error):
            process.kill()
    return seconds, peak / 1e6


@cache
def saved_outputs(name: str) -> dict[str, list]:
    return {cell["id"]: cell.get("outputs") for cell in edits.master(name)["cells"]}


def as_worked_on(student: str, notebook: dict, name: str) -> None:
    """Real notebooks hold their plots, and no two students' cells are alike, which would flatter a cache."""
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["outputs"] = saved_outputs(name).get(cell["id"]) or []
            if cell["metadata"].get("nbgrader", {}).get("solution"):
                cell["source"] = f"{edits.source_of(cell)}\n# {student}"


def make_class(folder: Path, assignment: str, kinds: list[str]) -> dict[str, str]:
    students = {f"student_{number:03}": kind for number, kind in enumerate(kinds, 1)}
    for student, kind in students.items():
        work = folder / "submitted" / student / assignment
        hand_in(work, assignment, KINDS[kind].edit, partial(as_worked_on, student))
    return students


def by_the_kit(folder: Path, assignment: str, jobs: int) -> tuple[list[float], dict[str, float | None]]:
    """The seconds, the feedback's share of them and the peak MB; and each student's score."""
    course = Path(tempfile.mkdtemp(dir=folder))
    subprocess.run([SCRIPTS / "nnlm", "init", course], check=True, capture_output=True)
    command = ["nnlm", "grade", assignment, str(folder / "submitted"), "--json", f"--jobs={jobs}"]
    seconds, peak = measure(course, command)
    report = json.loads((course / "out").read_bytes())
    if not report["confined"]:
        print("bubblewrap is not in use.", file=sys.stderr)
    load_results(Course(course), assignment)  # The command has paid for importing nbgrader already.
    start = time.perf_counter()
    write_pages(load_results(Course(course), assignment), results_folder(Course(course), assignment))
    return [seconds, time.perf_counter() - start, peak], {
        id: one["score"] for id, one in report["students"].items()
    }


def by_stock(folder: Path, assignment: str, *, feedback: bool) -> tuple[list[float], dict[str, float | None]]:
    """As `by_the_kit`. nbgrader uses one core, so the class is shared out to a process for each."""
    from nbgrader.api import Gradebook

    shutil.copytree(kit_path("solutions") / assignment, folder / "solutions" / assignment)
    shutil.copy(kit_path("nbgrader_config.py"), folder)
    measure(folder, ["nbgrader", "generate_assignment", assignment])
    students = sorted(path.name for path in (folder / "submitted").iterdir())
    others = [",".join(sorted(set(students) - set(students[core::CORES]))) for core in range(CORES)]
    shares = [[assignment, f"--CourseDirectory.student_id_exclude={ids}"] for ids in others]
    seconds, peak = measure(folder, *(["nbgrader", "autograde", *share] for share in shares))
    pages = (
        measure(folder, *(["nbgrader", "generate_feedback", *share] for share in shares))[0]
        if feedback
        else 0
    )
    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}", "nnlm") as book:
        scores = {each.student_id: each.code_score for each in book.find_assignment(assignment).submissions}
    if not any(scores.values()):
        raise SystemExit((folder / "log").read_text(encoding="utf-8")[-3000:])
    # `nbgrader export` gives 0 to whoever has no score.
    return [seconds, pages, peak], {student: scores.get(student, 0.0) for student in students}


def graded_rightly(assignment: str, students: dict[str, str], scores: dict[str, float | None]) -> list[str]:
    """The kinds of the students who have the score they deserve, or none if their work is unreadable."""
    items = [
        item for item in read_assignment(kit_path("solutions") / assignment).items if item.kind != "written"
    ]

    def deserved(kind: str) -> float | None:
        readable = KINDS[kind].status != "needs_review"
        return sum(item.points for item in items if item.name not in KINDS[kind].lost) if readable else None

    return [kind for student, kind in students.items() if scores[student] == deserved(kind)]


def timing(scratch: Path, sizes: list[int], stock_size: int | None, jobs: list[int]) -> None:
    print("| Grader | Students | Seconds | Per student | Feedback, seconds | Peak MB | Graded rightly |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratio = ""
    for size in sizes:
        folder = scratch / str(size)
        students = make_class(folder, "from_scratch", list(itertools.islice(itertools.cycle(MIX), size)))
        counts = jobs if size == sizes[0] else jobs[-1:]
        runs = {f"`nnlm grade --jobs {n}`": by_the_kit(folder, "from_scratch", n) for n in counts}
        if size == stock_size:
            runs["`nbgrader autograde`"] = by_stock(folder, "from_scratch", feedback=True)
            *_, ours, stock = (figures[0] for figures, _ in runs.values())
            ratio = f"\n`nnlm grade` with feedback is {stock / ours:.1f} times as fast as nbgrader without."
        for grader, ((seconds, pages, peak), scores) in runs.items():
            right = len(graded_rightly("from_scratch", students, scores))
            figures = f"{seconds:.1f} | {seconds / size:.2f} | {pages:.1f} | {peak:.0f}"
            print(f"| {grader} | {size} | {figures} | {right} |", flush=True)
        shutil.rmtree(folder)
    print(ratio, end="\n\n")


def exporting(folder: Path, size: int) -> None:
    """One student of each kind is graded, and the others get those files and verdicts under their own ids."""
    kinds = make_class(folder, "from_scratch", list(dict.fromkeys(MIX)))
    subprocess.run([SCRIPTS / "nnlm", "init", course := folder / "course"], check=True, capture_output=True)
    measure(course, ["nnlm", "grade", "from_scratch", str(folder / "submitted")])
    for number, model in zip(range(len(kinds), size), itertools.cycle(kinds)):
        for place in ("submitted", "records/from_scratch/attempts"):
            shutil.copytree(
                course / place / model, own := course / place / f"copy_{number}", copy_function=os.link
            )
        for log in own.glob("log*.json"):
            write_atomically(log, log.read_text(encoding="utf-8").replace(model, own.name))
    measure(course, ["nnlm", "grade", "from_scratch"])
    with closing(sqlite3.connect(course / "gradebook.db")) as db, db:
        db.execute("UPDATE grade SET manual_score = 1, needs_manual_grade = 0 WHERE auto_score IS NULL")
    print(
        "| Command | Students | Final scores | Seconds | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|--:|"
    )
    start = sum(os.times()[2:4])
    seconds, peak = measure(course, ["nnlm", "export", "from_scratch"])
    with (course / "results/from_scratch/grades.csv").open(encoding="utf-8-sig") as table:
        scores = [row["score"] for row in csv.DictReader(table)]
    figures = f"{sum(map(bool, scores))} | {seconds:.1f} | {sum(os.times()[2:4]) - start:.1f} | {peak:.0f}"
    print(f"| `nnlm export` | {len(scores)} | {figures} |\n")


def fairness(folder: Path, kinds: list[str], with_stock: bool) -> None:
    # A cell pasted twice may end nbgrader's whole run, so that student comes last.
    students = make_class(folder, "classic", sorted(kinds, key=lambda kind: kind == "pasted_twice"))
    runs = {"`nnlm grade`": by_the_kit(folder, "classic", CORES)[1]}
    if with_stock:
        runs["`nbgrader autograde`"] = by_stock(folder, "classic", feedback=False)[1]
    print("| Grader | Accidents graded rightly | Shortcuts that earn nothing | Graded wrongly |")
    print("|---|--:|--:|---|")
    for grader, scores in runs.items():
        right = set(graded_rightly("classic", students, scores))
        counts = [
            f"{len(right & group.keys())} of {len(group.keys() & kinds)}" for group in (ACCIDENTS, SHORTCUTS)
        ]
        wrong = ", ".join(kind.replace("_", " ") for kind in kinds if kind not in right)
        print(f"| {grader} | {' | '.join(counts)} | {wrong or 'none'} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--part", action="append", choices=("speed", "scale", "export", "fairness"), help="(default: all)"
    )
    parser.add_argument(
        "--students", type=int, default=30, help="in the small class; the large has ten times as many"
    )
    parser.add_argument(
        "--kinds", nargs="+", choices=KINDS, default=["right", *ACCIDENTS, *SHORTCUTS], metavar="KIND"
    )
    parser.add_argument(
        "--no-stock", action="store_true", help="leave out nbgrader, which takes most of the time"
    )
    parser.add_argument(
        "--jobs", type=int, nargs="+", default={1, CORES}, metavar="N", help="(default: 1, and one per core)"
    )
    args = parser.parse_args()
    parts, small = args.part or ("speed", "scale", "export", "fairness"), args.students
    for package in ("nnlm_lab", "nnlm_ref", "autograder/nnlm_course"):
        compileall.compile_dir(ROOT / package, quiet=1)
    print(f"{CORES} cores\n")
    with tempfile.TemporaryDirectory() as scratch:
        if "speed" in parts or "scale" in parts:
            stock_size = small if "speed" in parts and not args.no_stock else None
            timing(
                Path(scratch),
                [small, 10 * small] if "scale" in parts else [small],
                stock_size,
                sorted(args.jobs),
            )
        if "export" in parts:
            exporting(Path(scratch, "export"), 1000)
        if "fairness" in parts:
            fairness(Path(scratch, "fairness"), args.kinds, not args.no_stock)


if __name__ == "__main__":
    main()
