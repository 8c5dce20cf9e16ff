"""Weighing what submissions share by how few share it. The public solutions are one more source."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from statistics import median_low

from nnlm_course.grading.kit_digest import kit_digest
from nnlm_course.grading.records import digest, load, save
from nnlm_course.grading.results import ClassResults
from nnlm_course.similarity.texts import Kind, Text, given_runs, own_texts, public_texts

PUBLIC = ""  # In place of a student's id.
# How many runs that nobody else has make a strength of 1, at which work is listed: 20 words of prose in a
# row, 12 of a comment, 83 names, numbers and signs of code, or the wrong outputs of two exercises.
ENOUGH: dict[Kind, int] = {"written": 31, "comment": 15, "code": 60, "function": 1, "outputs": 2}
OURS: dict[Kind, int] = ENOUGH | {"comment": 7}  # Of a public comment, 8 words are enough.
MANY = 12  # What more sources than this have counts for nothing. So the cost grows as the class does.
FULL_CLASS = 60  # A smaller class says less about which code is rare.
PUBLIC_CODE = 0.4  # The most for one renamed function: ours is often the natural way to write it.


@dataclass(frozen=True)
class Evidence:
    """`texts` holds each student's text, cut so that every second part is shared."""

    item: str
    kind: Kind
    texts: dict[str, list[str]]
    others: int  # How many students outside the group have most of it too.

    def shared(self, student: str) -> str:
        return " … ".join(self.texts.get(student, [])[1::2])


@dataclass(frozen=True)
class Group:
    students: list[str]
    strength: float
    evidence: list[Evidence]
    identical: bool = False


@dataclass(frozen=True)
class Similar:
    """Each is strongest first. In `copies`, a group's work is the same, and like the public solutions."""

    groups: list[Group]
    copies: list[Group]
    key: str = ""  # A digest of all that was compared.


@dataclass(eq=False)
class _Source:
    """Submissions that are the same as a whole. They count as one, so that their number cannot hide them."""

    texts: list[Text]
    given: frozenset[int]
    students: list[str] = field(default_factory=list)
    runs: dict[int, Text] = field(init=False)

    def __post_init__(self) -> None:
        self.runs = {run: text for text in self.texts for run in text.fingerprints if run not in self.given}


def remembered(results: ClassResults, path: Path) -> Similar:
    """As `find_similar`, which is run again only if the work, the teams or the masters have changed."""
    masters = [cell.source for cell in results.asked.cells] if results.asked else []
    work = [
        (
            id,
            r.handed_in_by,
            r.own_text,
            [(i.answer, i.verdict and i.verdict.outputs) for i in r.items.values()],
        )
        for id, r in results.students.items()
    ]
    key, found = digest(kit_digest(), masters, work), load(path, Similar)
    if not found or found.key != key:
        save(path, found := replace(find_similar(results), key=key))
    return found


def find_similar(results: ClassResults) -> Similar:
    if not (asked := results.asked):
        return Similar([], [])
    given = given_runs(asked)
    public, sources = _Source(list(public_texts(asked)), given, [PUBLIC]), dict[frozenset[int], _Source]()
    teams = {result.team: id for id, result in results.students.items() if result.handed_in_by == id}
    for id, result in results.students.items():
        if teams.get(result.team, id) == id:
            texts = list(own_texts(result, asked))
            whole = frozenset(hash(text.whole) for text in texts if text.whole)
            sources[whole] = sources.get(whole) or _Source(texts, given)
            sources[whole].students.append(id)
    holders = Counter(run for each in sources.values() for _id in each.students for run in each.runs)
    trust = min(1, math.log(len(sources) + 2, FULL_CLASS))
    found = _groups(list(sources.values()), holders, public, trust)
    copies = [group for each in sources.values() if (group := _copy(each, holders, public, trust))]
    for groups in (found, copies):
        groups.sort(key=lambda each: (-each.strength, each.students))
    return Similar(found, copies)


def _weight(kind: Kind, sharing: int, trust: float) -> float:
    """Of one run that this many sources have. The same words are less often chance than the same code."""
    if kind == "function":
        return 0
    return (trust / (sharing - 1) if kind in ("code", "outputs") else (sharing - 1) ** -0.5) / ENOUGH[kind]


def _groups(sources: list[_Source], holders: Counter[int], public: _Source, trust: float) -> list[Group]:
    """`holders` counts the students who have each run."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and most runs compare nothing.

    having = defaultdict(list)
    for source in sources:
        for run in source.runs:
            if holders[run] > len(source.students) and run not in public.runs:
                having[run].append(source)
    rare = {run: tuple(each) for run, each in having.items() if len(each) <= MANY}
    shared = Counter((each, each[0].runs[run].kind) for run, each in rare.items())
    pairs: dict[tuple[_Source, _Source], float] = defaultdict(float)
    for (sharing, kind), count in shared.items():
        weight = count * _weight(kind, len(sharing), trust)
        for pair in combinations(sharing, 2):
            pairs[pair] += weight
    joined, strengths = DisjointSet(sources), dict[_Source, float]()
    for (first, second), strength in pairs.items():
        if round(strength, 6) >= 1:
            joined.merge(first, second)
            strengths[first] = max(strengths.get(first, 0), strength)
    own = {each: runs for each in sources if each.students[1:] and (runs := _own_runs(each, public))}
    for source, runs in own.items():
        strength = sum(_weight(source.runs[run].kind, 2, 1) for run in runs)
        strengths[source] = max(strengths.get(source, 1), strength)
    groups = []
    for subset in (each for each in joined.subsets() if not each.isdisjoint(strengths)):
        members = sorted(subset, key=lambda each: each.students)
        counts = Counter(run for each in members for run in each.runs if run in rare)
        runs = {run for run, count in counts.items() if count > 1}
        runs = runs.union(*(own.get(each, ()) for each in members))
        students = sorted(id for each in members for id in each.students)
        strength = max(strengths.get(each, 0) for each in members)
        evidence = [each for each in _evidence(members, runs, holders) if each.kind != "function"]
        groups.append(Group(students, round(strength, 2), evidence, len(members) == 1))
    return groups


def _own_runs(source: _Source, public: _Source) -> set[int]:
    """Those that make submissions which are the same as a whole a group: own words, and long code."""
    long = {text.item for text in source.texts if text.kind == "function"}
    words = {run for run, text in source.runs.items() if text.kind in ("written", "comment")}
    code = {run for run, text in source.runs.items() if text.kind == "code" and text.item in long}
    return words - public.runs.keys() | code


def _copy(source: _Source, holders: Counter[int], public: _Source, trust: float) -> Group | None:
    """Our words, and a long function with our names, count however many have them."""
    runs = source.runs.keys() & public.runs.keys()
    runs = {run for run in runs if source.runs[run].kind != "code" or holders[run] < MANY}
    pieces: dict[tuple[str, Kind], float] = defaultdict(float)
    for run in runs:
        text = source.runs[run]
        weight = _weight("code", holders[run] + 1, trust) if text.kind == "code" else 1 / OURS[text.kind]
        pieces[text.item, text.kind] += weight
    # Every right answer has a few of our phrases, so words count only where one item has enough.
    strength = sum(min(each, PUBLIC_CODE) for (_item, kind), each in pieces.items() if kind == "code")
    strength += sum(each for (_item, kind), each in pieces.items() if kind != "code" and round(each, 6) >= 1)
    if round(strength, 6) < 1:
        return None
    evidence = _evidence([source, public], runs, holders)
    whole = {each.item for each in evidence if each.kind == "function"}
    evidence = [each for each in evidence if each.kind != "code" or each.item not in whole]
    return Group(source.students, round(strength, 2), [e for e in evidence if e.texts.keys() != {PUBLIC}])


def _evidence(members: Sequence[_Source], runs: set[int], holders: Counter[int]) -> list[Evidence]:
    """One piece for each item and kind, the rarest first."""
    pieces: dict[tuple[str, Kind], dict[_Source, tuple[Text, set[int]]]] = defaultdict(dict)
    for source in members:
        for text in source.texts:
            if found := runs.intersection(text.fingerprints):
                piece = pieces[text.item, text.kind]
                piece[source] = max(piece.get(source, (text, found)), (text, found), key=lambda e: len(e[1]))
    evidence = []
    inside = Counter(run for each in members for id in each.students if id != PUBLIC for run in each.runs)
    for (item, kind), piece in pieces.items():
        found = set[int]().union(*(each for _text, each in piece.values()))
        others = median_low(holders[run] - inside[run] for run in found)
        texts = {id: _cut(text, found) for source, (text, _runs) in piece.items() for id in source.students}
        evidence.append(Evidence(item, kind, texts, others))
    return sorted(evidence, key=lambda each: each.others)


def _cut(text: Text, runs: set[int]) -> list[str]:
    if text.kind in ("function", "outputs"):
        return ["", text.text, ""]
    tokens, cuts = text.tokens(), [0]
    for number, run in enumerate(text.fingerprints):
        if run in runs:
            start, end = tokens[number][1], tokens[number + text.run - 1][2]
            cuts[-1:] = [end] if cuts[1:] and start <= cuts[-1] else [cuts[-1], start, end]
    return [text.text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text.text)], strict=True)]
