"""What the instructor is told after grading, as text and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from nnlm_course.grading.results import ClassResults, ItemResult, StudentResult
from nnlm_course.reports.wording import LEFT_OUT, change_text, deadline_remarks, lateness, message
from nnlm_course.similarity.groups import Group
from nnlm_course.term.grade import Outcome

MOST_SHOWN = 8  # Of each kind. The report and --json have all.
_AS_THEY_ARE = (
    "status score max_score final late marking_due reasons repairs notes missing to_mark ticked_but_failed "
    "hours_late penalty team handed_in_by"
)


def run_summary(outcome: Outcome) -> list[str]:
    results, students = outcome.results, outcome.results.students
    counts = Counter(result.status for result in students.values())
    lines = [
        f"{results.assignment}: {len(outcome.graded)} graded now, {len(outcome.unchanged)} unchanged. "
        f"Of {len(students)} in all: {counts['graded']} graded, {counts['repaired']} repaired, "
        f"{counts['needs_review']} to review."
    ]
    scored = {id: result for id, result in students.items() if not result.reasons}
    review: dict[str, list[str]] = defaultdict(list)
    for id, result in students.items():
        review[" ".join(result.reasons)] += [id] if result.reasons else []
    sections = {
        "Needs review, and has no score": [f"{_few(ids)}: {why}" for why, ids in review.items() if ids],
        "Held, until you correct the mark in Formgrader": [
            f"{id}, {name}: {each.held}"
            for id, result in scored.items()
            for name, each in result.items.items()
            if each.held
        ],
        "Lacks whole notebooks, which count as 0": [
            f"{id}: {', '.join(result.missing)}" for id, result in scored.items() if result.missing
        ],
        f"Changed scores (all are in records/{results.assignment}/changed_scores.csv)": [
            *map(change_text, results.changes)
        ],
        "Passed over, as other work counts (to use such a file, give it with --student)": [
            f"{id}: {_few(labels)}" for id, labels in outcome.passed_over.items()
        ],
        "About the download": list(results.strays),
        LEFT_OUT: [_few(each.id for each in left_out)] if (left_out := outcome.reports.left_out) else [],
        "Teams": list(results.team_remarks),
        "Removed from the class, with files and marks kept (--student ID --add undoes it)": outcome.removed,
        "Late" if any(result.penalty for result in scored.values()) else "Late, with no penalty": [
            f"{id}: {text}" for id, result in students.items() if (text := lateness(result))
        ],
        "About the deadline": deadline_remarks(results),
        "The saved notebook shows a tick, but grading failed the answer": [
            f"{id}: {', '.join(each.ticked_but_failed)}"
            for id, each in scored.items()
            if each.ticked_but_failed
        ],
        "Similar work, which is a reason to ask and no proof (see the report)": [
            *map(_group_text, outcome.reports.similar.groups)
        ],
        "Like the public solutions (see the report)": [*map(_group_text, outcome.reports.similar.copies)],
        "Waiting for hand marks in Formgrader": _to_mark(results),
    }
    for heading, entries in sections.items():
        rest = [f"and {len(entries) - MOST_SHOWN} more"] if entries[MOST_SHOWN:] else []
        lines += [f"{heading}:", *(f"  {entry}" for entry in entries[:MOST_SHOWN] + rest)] if entries else []
    return lines


def run_json(outcome: Outcome) -> dict[str, Any]:
    results = outcome.results
    return {
        "assignment": results.assignment,
        "students": {id: _student_json(result) for id, result in results.students.items()},
        "graded": outcome.graded,
        "unchanged": outcome.unchanged,
        "removed": outcome.removed,
        "passed_over": outcome.passed_over,
        "changes": [*map(asdict, results.changes)],
        "strays": results.strays,
        "similar": [*map(_group_json, outcome.reports.similar.groups)],
        "copies": {
            id: [{"item": e.item, "kind": e.kind, "evidence": e.shared(id)} for e in group.evidence]
            for group in outcome.reports.similar.copies
            for id in group.students
        },
        "team_remarks": results.team_remarks,
        "deadline_remarks": deadline_remarks(results),
        "not_in_feedback_zip": [each.id for each in outcome.reports.left_out],
        "confined": outcome.confined,
        "report": str(outcome.reports.report),
    }


def _to_mark(results: ClassResults) -> list[str]:
    own = {id: each.to_mark for id, each in results.students.items() if each.handed_in_by in ("", id)}
    due = {item.name: [id for id, names in own.items() if item.name in names] for item in results.items}
    return [f"{name}: {_few(ids)}" for name, ids in due.items() if ids]


def _group_text(group: Group) -> str:
    return f"{_few(group.students)}: {_few(dict.fromkeys(e.item or 'added text' for e in group.evidence))}"


def _group_json(group: Group) -> dict[str, Any]:
    evidence = [
        {"item": e.item, "kind": e.kind, "others": e.others, "shared": {id: e.shared(id) for id in e.texts}}
        for e in group.evidence
    ]
    return {"students": group.students, "strength": group.strength, "evidence": evidence}


def _few(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")


def _student_json(result: StudentResult) -> dict[str, Any]:
    kinds: dict[str, dict[str, Any]] = {"exercise": {}, "quiz": {}, "written": {}}
    for name, one in ({} if result.reasons else result.items).items():
        kinds[one.item.kind][name] = {**_verdict_json(one), "score": one.score, "max_score": one.item.points}
    return {
        **{field: getattr(result, field) for field in _AS_THEY_ARE.split()},
        "exercises": kinds["exercise"],
        "quiz": kinds["quiz"],
        "written": kinds["written"],
        "name": result.student.name,
        "time": result.time and result.time.isoformat(),
    }


def _verdict_json(one: ItemResult) -> dict[str, Any]:
    return (
        one.verdict.as_json() | {"message": message(one)} if one.verdict else {"answered": bool(one.answer)}
    )
