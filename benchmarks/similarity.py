"""What the search for similar work adds to grading, for classes of 250 to 2,000.

Each student's functions are the model-written class's, with their statements in another order, and each has
about 250 words of prose and comments, drawn from that class's pairs of words.
"""

import random
import re
import sys
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from nnlm_course.similarity.groups import find_similar

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from evidence import model_class


def made_up(size: int, rng: random.Random) -> dict[str, dict[str, str]]:
    real, following = list(model_class.independent().values()), defaultdict(list)
    words = [word for own in real for name in model_class.WRITTEN for word in own[name].split()]
    for word, after in pairwise([*words, words[0]]):
        following[word].append(after)

    def prose(length: int) -> str:
        word = rng.choice(words)
        return " ".join(
            word := rng.choice(following[word] if rng.random() < 0.7 else words) for _ in range(length)
        )

    def answer(name: str, number: int) -> str:
        if name.startswith("written"):
            return prose(50)
        head, _, body = rng.choice(real).get(name, ours[name]).rpartition('"""')
        lines = [*body.split("\n"), f"    unused_{number} = 0" + f"  # {prose(8)}" * (rng.random() < 0.3)]
        return head + '"""\n' + "\n".join(rng.sample(lines, len(lines)))

    ours = {name: re.sub(" *#.*", "", text) for name, text in model_class.cells().items()}
    names = [name for name in model_class.cells() if not name.startswith("quiz")]
    return {f"s{number}": {name: answer(name, number) for name in names} for number in range(size)}


if __name__ == "__main__":
    print("| Students | Seconds | CPU seconds | Per student, ms |\n|--:|--:|--:|--:|")
    for size in map(int, sys.argv[1:] or (250, 500, 1000, 2000)):
        results = model_class.results(made_up(size, random.Random(size)))
        start, cpu = time.perf_counter(), time.process_time()
        find_similar(results)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        print(f"| {size:,} | {seconds:.1f} | {cpu:.1f} | {1000 * cpu / size:.1f} |", flush=True)
