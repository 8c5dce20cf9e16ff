"""Time `check` of each right answer in a real kernel, beside running its notebook down to there."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from kernels import kernel_for
from notebook_edits import grade_id, load, source_of


def seconds_in(path: Path) -> list[tuple[float, float]]:
    """For each exercise: a warm check, and the peer, which is the kernel running the other cells above it."""
    found, above = [], 0.0
    with kernel_for(path) as run:
        for cell in load(path)["cells"]:
            source, name = source_of(cell), str(grade_id(cell))
            is_slow = "skip-in-grading" in cell["metadata"].get("tags", []) or "my_functions(" in source
            if name.startswith("quiz_"):
                break
            if cell["cell_type"] != "code" or is_slow or source.startswith(("plots.", "progress(")):
                continue
            is_check = source.startswith(f"check({name})")
            if is_check:
                run(source, cell["id"])
            start = time.perf_counter()
            said = run(source, cell["id"])
            if is_check:
                assert said.startswith("✓"), said
                found.append((time.perf_counter() - start, above))
            else:
                above += time.perf_counter() - start
    return found


def main() -> None:
    print("| Assignment | Checks | Median, seconds | Slowest | Median, over running the cells above |")
    print("|---|--:|--:|--:|--:|")
    for assignment in sys.argv[1:] or ["from_scratch", "transformer"]:
        with tempfile.TemporaryDirectory() as scratch:
            start = ["start", scratch, "--assignment", assignment, "--solutions", "--no-lab"]
            subprocess.run([sys.executable, "-m", "nnlm_course", *start], check=True, capture_output=True)
            paths = sorted(Path(scratch).glob(f"solutions/{assignment}/[1-5]_*.ipynb"))
            pairs = [pair for path in paths for pair in seconds_in(path)]
        checks, ratio = [check for check, _ in pairs], statistics.median(a / b for a, b in pairs)
        figures = f"{statistics.median(checks):.2f} | {max(checks):.2f} | {ratio:.2f}"
        print(f"| `{assignment}` | {len(checks)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
