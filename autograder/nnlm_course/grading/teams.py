"""Giving each member of a team the result of the team's one submission.

Nothing but the roster is stored, so a corrected roster or mark reaches everyone with no regrading.
"""

from collections import defaultdict
from dataclasses import asdict, replace

from nnlm_course.grading.records import Records
from nnlm_course.grading.results import ClassResults, Mark, StudentResult
from nnlm_course.lms.canvas import spells
from nnlm_course.lms.identity import Identity, composed, id_key, name_words, safe_id, share_a_word
from nnlm_course.lms.people import Person, find_people
from nnlm_course.lms.roster import Member

_ROSTER = "teams"


def save_roster(records: Records, members: list[Member]) -> None:
    records.save_list(_ROSTER, [asdict(member) for member in members])


def load_roster(records: Records) -> list[Member]:
    return [Member(tuple(m["ids"]), m["name"], tuple(m["teams"])) for m in records.read_list(_ROSTER)]


def with_teams(results: ClassResults, roster: list[Member]) -> ClassResults:
    """The class with every member of a team that has handed in, and remarks on whom the roster misses."""
    if not roster:
        return results
    students, remarks = dict(results.students), []
    works: dict[str, list[StudentResult]] = defaultdict(list)  # By team.
    senders: dict[str, Member] = {}
    teams = list(dict.fromkeys(team for member in roster for team in member.teams))
    for (id, result), members in zip(results.students.items(), _in_roster(results, roster), strict=True):
        named = [team for team in teams if is_named_after(result.student, team)]
        if len(named) == 1 and not (members and result.student.lms != "moodle"):
            works[named[0]].append(result)
        elif len(members) > 1:
            students[id] = _to_review(
                result, f"Several students in the roster of teams may be {id}. Give it this id."
            )
        elif members and members[0].teams:
            senders[id] = members[0]
            for team in members[0].teams:
                works[team].append(result)
        else:
            remarks.append(
                f"{id} {'has no team' if members else 'was not found'} in the roster, and is graded alone."
            )
    shared = {team: _team_result(team, own, senders) for team, own in works.items() if own}
    for team, own in works.items():
        students |= {each.student.id: replace(shared[team], student=each.student) for each in own}
    for member in roster:
        if work := next((shared[team] for team in member.teams if team in shared), None):
            work = _to_review(work, _two_teams(member)) if member.teams[1:] else work
            for student in _identities(member, work.student, senders, students):
                students[student.id] = replace(work, student=student)
    remarks += [f"Nothing was handed in for the team {team}." for team in teams if team not in shared]
    if not shared:
        remarks.append(
            "No submission fits the roster. It needs the students' full names, or their ids in the download."
        )
    return replace(results, students=dict(sorted(students.items())), team_remarks=tuple(remarks))


def owners(senders: list[Identity], roster: list[Member]) -> dict[str, list[Identity]]:
    """By submission, all whose work it is: who handed it in and, with a team, the team and its members."""
    found = {each.id: [each] for each in senders}
    results = ClassResults("", (), {each.id: StudentResult(each) for each in senders})
    students = with_teams(results, roster).students
    for id in (id for id in found if students[id].team):
        team = students[id].team
        found[id] += [Identity(team, team), *(e.student for e in students.values() if e.team == team)]
    return found


def _in_roster(results: ClassResults, roster: list[Member]) -> list[list[Member]]:
    """For each submission, the members who may have handed it in."""
    students = [result.student for result in results.students.values()]
    # The number in Brightspace's download is in none of its sheets.
    people = [
        Person((s.id, *(() if s.lms == "brightspace" else (s.lms_id, *s.other_ids))), s.name)
        for s in students
    ]
    found = zip(students, find_people(people, list(roster)), strict=True)
    return [_likeliest(student, [roster[at] for at in places]) for student, places in found]


def _likeliest(student: Identity, members: list[Member]) -> list[Member]:
    if student.lms == "moodle":  # The number may be a group's.
        return [each for each in members if not each.name or share_a_word(student.name, each.name)]
    if student.lms == "canvas":  # The file's name may hold several numbers.
        return [each for each in members if any(spells(student, each.name, id) for id in each.ids)] or members
    return members


def is_named_after(student: Identity, team: str) -> bool:
    """A group's submission in an LMS, or a folder for the team."""
    return "".join(name_words(student.name)) == "".join(name_words(team))


def _team_result(team: str, works: list[StudentResult], senders: dict[str, Member]) -> StudentResult:
    """Copies with the same answers are one submission. It is as early as the first, with all their marks."""
    first = min(works, key=lambda each: (bool(each.reasons), each.late, each.hours_late, str(each.time)))
    note = f"This is the work of the team {team}, handed in by {first.student.name}."
    result = replace(first, team=team, handed_in_by=first.student.id, notes=(note, *first.notes))
    ids = " and ".join(each.student.id for each in works)
    if any(_answers(each) != _answers(first) for each in works):
        return _to_review(
            result, f"The team {team} handed in different work, as {ids}. All but one must be removed."
        )
    if all(each.student.id in senders and senders[each.student.id].teams[1:] for each in works):
        return _to_review(result, _two_teams(senders[first.student.id]))
    items = {}
    for name, item in first.items.items():
        marks = [each.items[name].mark for each in works]
        given = [mark for mark in marks if mark.score is not None or mark.extra_credit]
        if len({(mark.score, mark.extra_credit) for mark in given}) > 1:
            return _to_review(result, f"The team's work has different marks for {name}, under {ids}.")
        comment = "\n\n".join(dict.fromkeys(mark.comment for mark in marks if mark.comment))
        items[name] = replace(
            item, mark=replace(min(given, key=lambda m: m.outdated, default=Mark()), comment=comment)
        )
    return replace(result, items=items)


def _answers(result: StudentResult) -> object:
    return bool(result.reasons), [(item.answer, item.automatic_score) for item in result.items.values()]


def _two_teams(member: Member) -> str:
    who = member.name or next(filter(None, member.ids))
    return f"The roster puts {who} in more than one team: {' and '.join(member.teams)}."


def _to_review(result: StudentResult, reason: str) -> StudentResult:
    return replace(result, reasons=tuple(dict.fromkeys([*result.reasons, reason])))


def _identities(
    member: Member, sender: Identity, senders: dict[str, Member], students: dict[str, StudentResult]
) -> list[Identity]:
    """The member as the downloads name them, or else as the roster does."""
    if own := [students[id].student for id, each in senders.items() if each is member]:
        # The roster may have the id for the sheet that a folder's name lacks.
        return [
            each
            if each.lms
            else replace(each, name=member.name or each.name, other_ids=member.ids, from_roster=True)
            for each in own
        ]
    id = safe_id(composed(next(filter(None, member.ids), member.name)))
    while id.casefold() in map(str.casefold, students):
        id = safe_id(f"{id}.")  # No safe id ends in a full stop, so this adds a hash.
    # The member's id in the LMS is in the column that has the sender's.
    pairs = zip(senders[sender.id].ids, member.ids, strict=True) if sender.id in senders else ()
    lms_id = next((ours for theirs, ours in pairs if theirs and id_key(theirs) == id_key(sender.lms_id)), "")
    return [
        Identity(
            id, member.name or id, sender.lms if lms_id else "", lms_id, "", member.ids, from_roster=True
        )
    ]
