"""Terms played at random through the commands. After each step, every output agrees with term_model.py."""

import contextlib
import functools
import io
import itertools
import os
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from traitlets.config import Config

import notebook_edits as edits
import small_course as small
from courses import gradebook
from nnlm_course.cli import main
from nnlm_course.confinement import confinement
from nnlm_course.nbgrader_hooks import use_engine
from term_model import Sent, Term

pytestmark = pytest.mark.slow

TERMS = int(os.environ.get("NNLM_RANDOM_TERMS", 3))  # Of each LMS.
# What each day's download holds. Notebooks are left out, come again unchanged, and go back to what they were.
A1, A2, A3, B1, B2 = (1, "Because."), (2, "Because."), (1, "It is so."), (1, ""), (2, "")
DAYS = [
    {"ann": {"a": A1, "b": B2}, "bob": {"b": B1}},
    {"ann": {"b": B1}, "bob": {"a": A2, "b": B2}},
    {"ann": {"a": A3, "b": B2}, "bob": {"a": A1, "b": B1}},
    {"ann": {"a": A1, "b": B1}},
]
kills = st.none() | st.integers(0, 30)
choices = st.integers(0, 5)


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(write):
    """From that write on, no file is put in place, moved or deleted, and the gradebook commits nothing."""
    count = itertools.count()

    def guarded(action):
        def run(*args, **options):
            if next(count) >= write:
                raise Killed
            return action(*args, **options)

        return run

    class Connection(sqlite3.Connection):
        commit = guarded(sqlite3.Connection.commit)

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        patch.setattr(Path, "replace", guarded(Path.replace))
        patch.setattr(shutil, "move", guarded(shutil.move))
        patch.setattr(sqlite3, "connect", functools.partial(sqlite3.connect, factory=Connection))
        yield


def in_class(machine):
    return list(machine.term.scores())


class Terms(RuleBasedStateMachine):
    def __init__(self, course, lms):
        super().__init__()
        self.course, self.term = course, Term(lms)
        small.write_masters(course)

    def teardown(self):
        shutil.rmtree(self.course)

    def nnlm(self, *args):
        with contextlib.chdir(self.course), contextlib.redirect_stdout(out := io.StringIO()):
            return main([str(arg) for arg in args]), out.getvalue()

    def grade(self, kill, change, *args):
        """A killed run leaves each score as it was, as it will be, or withheld. Then it is repeated."""
        before = self.term.scores()
        change()
        if kill is not None:
            with killed_at(kill):
                self.nnlm("grade", "hw", *args, "--jobs", 1)
            if self.nnlm("export", "hw")[0] == 0:
                for name, score in small.exported(self.course).items():
                    assert score in (None, before.get(name), self.term.scores().get(name))
        if self.nnlm("grade", "hw", *args, "--jobs", 1)[0]:
            assert kill is not None and "--add" in args and self.nnlm("grade", "hw")[0] == 0

    def who(self, choice):
        return in_class(self)[choice % len(in_class(self))]

    def id_of(self, name):
        return name if self.term.lms == "blackboard" else f"{name}_{100 + sum(name.encode())}"

    def write_settings(self):
        days = {name: own.extension for name, own in self.term.students.items()}
        lines = [f"{name} = 2027-03-0{1 + more}T23:59:00" for name, more in days.items() if more]
        text = "\n".join([small.DEADLINE, "[due.hw.extensions]", *lines]) if self.term.penalty else ""
        (self.course / "course.toml").write_text(text, encoding="utf-8")

    @initialize(days=st.permutations(range(len(DAYS))), diligent=st.sampled_from([True, True, False]))
    def start(self, days, diligent):
        """A `diligent` marker marks what is due after each step, so that most scores are final."""
        self.diligent = diligent
        self.switch_deadline()
        for day in days[:3]:
            self.grade_download(day, None)

    @rule(day=st.integers(0, 3), kill=kills)
    def grade_download(self, day, kill):
        def change():
            for name, notebooks in DAYS[day].items():
                self.term.download(name, Sent(day, notebooks))

        sent = {name: {s: small.notebook(s, *v) for s, v in own.items()} for name, own in DAYS[day].items()}
        self.grade(kill, change, small.download(self.course / "download.zip", self.term.lms, day, sent))

    @precondition(in_class)
    @rule(choice=choices, stem=st.sampled_from("ab"), version=st.sampled_from([A1, A2, A3]), kill=kills)
    def replace(self, choice, stem, version, kill):
        name, version = self.who(choice), version if stem == "a" else (version[0], "")
        path = edits.save(small.notebook(stem, *version), self.course / f"{stem}.ipynb")
        self.grade(kill, lambda: self.term.replace(name, {stem: version}), path, "--student", name)

    @precondition(in_class)
    @rule(choice=choices, place=choices, kill=kills)
    def pick(self, choice, place, kill):
        """One of the student's own attempts, by the number that `nnlm show` gives it."""
        attempts = self.term.students[name := self.who(choice)].attempts
        places = [at for at, each in enumerate(attempts) if not each.by_instructor]
        numbers = re.findall(r"^Attempt (\d+)(?!.*instructor)\b", self.nnlm("show", "hw", name)[1], re.M)
        assert len(numbers) == len(places)
        change = functools.partial(self.term.pick, name, places[place % len(places)])
        self.grade(kill, change, "--student", name, "--attempt", numbers[place % len(places)])

    @rule(choice=choices, kill=kills)
    def remove_or_bring_back(self, choice, kill):
        name, own = list(self.term.students.items())[choice % len(self.term.students)]
        flag = "--add" if own.removed else "--remove"
        self.grade(kill, lambda: setattr(own, "removed", not own.removed), "--student", name, flag)

    @precondition(in_class)
    @rule(choice=choices, score=st.sampled_from([0, 1, 2, 2, -1, 7]))
    def mark(self, choice, score):
        small.mark_essay(self.course, self.id_of(name := self.who(choice)), score)
        self.term.students[name].mark = score, self.term.essay(name), self.term.points

    @rule()
    def change_the_solution(self):
        self.term.adds = 3 - self.term.adds
        small.write_masters(self.course, self.term.adds, self.term.points)

    @rule()
    def change_the_points(self):
        self.term.points = 6 - self.term.points
        small.write_masters(self.course, self.term.adds, self.term.points)

    @rule()
    def switch_deadline(self):
        self.term.penalty = not self.term.penalty
        self.write_settings()

    @precondition(in_class)
    @rule(choice=choices, days=st.integers(0, 2))
    def extend(self, choice, days):
        self.term.students[self.who(choice)].extension = days
        self.write_settings()

    @precondition(in_class)
    @invariant()
    def check_and_mark(self):
        self.compare_outputs(scores := self.term.scores())
        if self.diligent and None in scores.values():
            for choice in range(len(scores)):
                self.mark(choice, 1)
            self.compare_outputs(self.term.scores())

    def compare_outputs(self, expected):
        assert small.exported(self.course) == expected
        use_engine(config := Config())
        with gradebook(self.course) as book:
            config.ExportApp.plugin_class(to=str(self.course / "nbgrader.csv")).export(book)
            in_formgrader = {name: book.find_submission("hw", self.id_of(name)) for name in expected}
            for name, work in in_formgrader.items():
                shown = (
                    None if work.needs_manual_grade else round(work.score - work.late_submission_penalty, 6)
                )
                assert shown == expected[name]
        by_nbgrader = {row["student_id"]: row["score"] for row in small.rows(self.course / "nbgrader.csv")}
        for name, score in expected.items():
            assert by_nbgrader[self.id_of(name)] == ("" if score is None else str(float(score)))
            page = (self.course / f"results/hw/feedback/{self.id_of(name)}.html").read_text(encoding="utf-8")
            on_page = re.search(r'class="big">(.*?)<', page)[1]
            is_open = on_page == "No score yet" or "marking is not finished" in page
            assert (None if is_open else float(on_page)) == score
        report = (self.course / "results/hw/report.html").read_text(encoding="utf-8")
        counts = re.findall(r'>(\d+)</p><p class="quiet">to (?:review|mark by hand)', report)
        assert sum(map(int, counts)) == list(expected.values()).count(None)


@pytest.mark.parametrize("lms", ["blackboard", "canvas", "moodle"])
def test_every_output_agrees_with_the_model(fresh_course, monkeypatch, lms):
    confined = confinement([])  # Its self-test would take most of each step.
    for module in ("batch", "grade"):
        monkeypatch.setattr(f"nnlm_course.term.{module}.confinement", lambda hidden: confined)
    how = settings(
        max_examples=TERMS,
        stateful_step_count=12,
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Terms(fresh_course(), lms), settings=how)
