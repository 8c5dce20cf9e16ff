"""No mark lands in another person's row: random classes, from each system's download to its sheet.

Names, logins and numbers come from small pools, so they collide in every way that they can.
"""

import csv
import io
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import pytest

from lms_samples import class_results, student_result, zipped
from nnlm_course.grading.results import Mark
from nnlm_course.grading.teams import with_teams
from nnlm_course.lms.archives import list_zip, open_zip
from nnlm_course.lms.downloads import CourseNames, sort_by_student
from nnlm_course.lms.roster import read_roster
from nnlm_course.lms.sheet import read_sheet
from nnlm_course.lms.systems import read_grades
from nnlm_course.reports.fill_sheet import fill

FIRST = ["Ann", "Lee", "Kim", "José", "伟", "Mary-Jane", "Student 1", "Test_2", "देवी", "देव"]
LAST = ["Lee", "Kim", "de la Cruz", "O'Neil", "张", "Ann"]
GROUPS = ["Team 1", "Team 11", "R&D", "a_b", "C++", "C#", "第一组", "Lee", "7"]
FILES = ["classic.ipynb", "2_forward.ipynb", "2026_hw.ipynb", "20261234_1_a.ipynb", "4711_90210_b - c.ipynb"]
SEEDS = range(12)


@dataclass
class Person:
    number: int
    first: str
    last: str
    login: str
    group: str
    work: int = 0  # Which submission is theirs, if any. It is also the mark that it earns.
    name: str = field(init=False)

    def __post_init__(self):
        self.name = f"{self.first} {self.last}"


def make_class(rng):
    numbers = rng.sample([*range(1, 13), 42, 111, 711, 4711, 14711, 24711, 50210, 2026], 12)
    logins = rng.sample([a + b for a in ("", "ann_", "s_", "2_") for b in ("lee", "1", "2", "4711")], 12)
    groups = rng.sample(GROUPS, 5)
    people = [
        Person(number, rng.choice(FIRST), rng.choice(LAST), login, rng.choice(groups))
        for number, login in zip(numbers, logins, strict=True)
    ]
    for work, person in enumerate(people[:9], 1):
        person.work = work
    return people


def uploads(rng, people):
    """One or two files of each student who hands in, with the id that Canvas gives each."""
    attachments = iter(rng.sample(range(90_000, 91_000), 50))
    return [
        (p, file, next(attachments))
        for p in people
        if p.work
        for file in rng.sample(FILES, rng.randint(1, 2))
    ]


def canvas(rng, people, quiz=False):
    files = {}
    for p, file, attachment in uploads(rng, people):
        name = f"{p.last}, {p.first}".lower()
        if quiz:
            name = (
                re.sub(r"[^-\w]", "", name.replace(" ", "_"), flags=re.ASCII) + f"{p.number}_question_88001"
            )
        else:
            name = re.sub(r"\W", "", name) + "_LATE" * (p.work == 3) + f"_{p.number}"
        files[f"{name}_{attachment}_{file}"] = p.work
    header = [["Student", "ID", "SIS Login ID", "classic (71)"], ["Points Possible", "", "", "8"]]
    return files, header, lambda p: [f"{p.last}, {p.first}", p.number, p.login, ""]


def moodle(rng, people, teams=False):
    if teams:
        groups = list(dict.fromkeys(p.group for p in people))
        numbers = dict(zip(groups, rng.sample([p.number for p in people], len(groups)), strict=True))
        for p in people:
            p.work = groups.index(p.group)
    files, between = {}, rng.choice(["/", "_/", "_"])
    for p, file, _ in uploads(rng, people):
        name, number = (p.group, numbers[p.group]) if teams else (p.name, p.number)
        files[
            f"{re.sub('[&]', '', name).replace('_', ' ')}_{number}_assignsubmission_file{between}{file}"
        ] = p.work
    label, *header = rng.choice(
        [
            "Participant ,Identifier,Full name,ID number,Status,Group,Grade,Maximum Grade,Open",
            "Teilnehmer/in,ID,Name,ID-Nummer,Status,Gruppe,Bewertung,Bestwertung,Offen",
        ]
    ).split(",")
    header = [title for title in header if teams or title not in ("Group", "Gruppe")]
    return (
        files,
        [header],
        lambda p: [f"{label}{p.number}", p.name, p.login, "x", *[p.group] * teams, "", 8, "y"],
    )


def blackboard(rng, people):
    title, word = (
        rng.choice(["Lab", "hw_2", "hw_2_2026"]),
        rng.choice(["attempt", "poging", "尝试", "lần thử"]),
    )
    files, has_receipts = {}, rng.random() < 0.7
    for p, file, _ in uploads(rng, people):
        start = f"{title}_{p.login}_{word}_2026-03-0"
        files |= {f"{start}1-10-00-00_{file}": 0, f"{start}2-09-00-00_{file}": p.work}
        if has_receipts:
            files[f"{start}2-09-00-00.txt"] = f"Naam: {p.name} ({p.login})"
    header = ["Last Name", "First Name", "Username", "classic [Total Pts: 8] |71"]
    return files, [header], lambda p: [p.last, p.first, p.login, ""]


def brightspace(rng, people):
    files, between = {"index.html": "<html>"}, rng.choice(["/", " - "])
    for p, file, _ in uploads(rng, people):
        for hours, work in ((0, p.work), (rng.choice([1, 4, 13, 24 * 30]), 0)):
            time = datetime(2026, 4, 2, 1 + p.number % 23) - timedelta(hours=hours)
            written = f"{time:%b} {time.day}, 2026 {int(f'{time:%I}')}{time:%M %p}"
            files[f"{p.number}-80551 - {p.name} - {written}{between}{file}"] = work
    header = [
        "OrgDefinedId",
        "Username",
        "Last Name",
        "First Name",
        "classic Points Grade <Numeric MaxPoints:8>",
    ]
    return (
        files,
        [[*header, "End-of-Line Indicator"]],
        lambda p: [f"#{p.number + 1}", f"#{p.login}", p.last, p.first, "", "#"],
    )


SYSTEMS = {
    "canvas": canvas,
    "canvas quiz": lambda rng, people: canvas(rng, people, quiz=True),
    "moodle": moodle,
    "moodle teams": lambda rng, people: moodle(rng, people, teams=True),
    "blackboard": blackboard,
    "brightspace": brightspace,
}


def graded(files):
    """The results of a download, in which each submission earns the number that its files hold."""
    entries, _ = list_zip(open_zip(zipped({name: str(content) for name, content in files.items()})))
    students, strays = sort_by_student(entries, Path("x.zip"), CourseNames("classic", set(), set()), [], None)
    assert all(stray.endswith(tuple(f" graded as {each.id}." for each in students)) for stray in strays)
    results = []
    for student, attempts in students.items():
        (work,) = {int(file.read(9)) for file in attempts[-1].files}
        results.append(student_result(student, mark=Mark(2.0, work - 8), answer=f"work {work}"))
    assert len(results) == len({work for work in files.values() if isinstance(work, int)} - {0})
    return class_results(*results)


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def marks(path, results, people):
    """The mark that each person's row gets, and what the instructor is told."""
    sheet = read_sheet(path, "utf-8")
    grades = read_grades(sheet, "classic", None)
    outcome = fill(sheet, grades, results, None, False)
    rows = list(csv.reader(io.StringIO(sheet.to_bytes().decode())))[-len(people) :]
    return [int(row[grades.column] or 0) for row in rows], outcome.remarks


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_mark_is_in_its_owner_s_row_or_is_listed(tmp_path, system):
    for seed in SEEDS:
        rng = Random(seed)
        people = make_class(rng)
        files, header, row = SYSTEMS[system](rng, people)
        names = [person.name for person in people]
        # One has left the course. On Brightspace, nothing could tell them from a namesake who has stayed.
        gone = rng.choice([p for p in people if system != "brightspace" or names.count(p.name) == 1])
        results, enrolled = graded(files), [p for p in rng.sample(people, len(people)) if p is not gone]
        lacks_receipts = system == "blackboard" and not any(name.endswith(".txt") for name in files)
        got, remarks = marks(
            write_csv(tmp_path / "sheet.csv", header + [*map(row, enrolled)]), results, enrolled
        )
        for person, mark in zip(enrolled, got, strict=True):
            is_unclear = lacks_receipts or (system == "brightspace" and names.count(person.name) > 1)
            assert mark in ({person.work, 0} if is_unclear else {person.work}), (seed, person)
        unfilled = [name for heading, names in remarks.items() if "Not filled" in heading for name in names]
        assert len(unfilled) == len(results.students) - len(set(got) - {0}), seed


@pytest.mark.parametrize("system", [name for name in SYSTEMS if name != "moodle teams"])
def test_a_roster_takes_a_mark_to_the_team_and_to_nobody_else(tmp_path, system):
    for seed in SEEDS:
        rng = Random(seed)
        people = make_class(rng)
        teams = list(dict.fromkeys(p.group for p in people))
        senders = {p.group: p for p in rng.sample(people, len(people))}
        for p in people:
            p.work = teams.index(p.group) if senders[p.group] is p else 0  # The first team hands in nothing.
        files, header, row = SYSTEMS[system](rng, people)
        has_ids = system in ("moodle", "canvas", "canvas quiz")
        lines = [[p.group, p.name, p.number if has_ids else p.login] for p in people]
        roster = read_roster(write_csv(tmp_path / "teams.csv", [["Team", "Name", "ID"], *lines]), "utf-8")
        results = with_teams(graded(files), roster)
        got, _ = marks(write_csv(tmp_path / "sheet.csv", header + [*map(row, people)]), results, people)
        names = [sorted(p.name.split()) for p in people]
        lacks_receipts = system == "blackboard" and not any(name.endswith(".txt") for name in files)
        for person, mark in zip(people, got, strict=True):
            sender = senders[person.group]
            is_unclear = lacks_receipts or any(
                names.count(sorted(p.name.split())) > 1 for p in (sender, person)
            )
            assert mark in ({sender.work, 0} if is_unclear else {sender.work}), (seed, person)
