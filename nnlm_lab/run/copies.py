"""Which of several copies of a notebook counts."""

from dataclasses import replace

from nnlm_lab.answers.combining import Answers, combined
from nnlm_lab.answers.quiz import quiz_verdict
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.run.verdicts import Runner

MAX_COPIES = 8  # Of one notebook that are tried, the newest first.


def with_best_copies(runner: Runner) -> Answers:
    """The copy that passes most visible checks counts, whole."""
    answers, passes = runner.answers, dict[str, int]()
    course = answers.asked.exercises or None
    for stem, copies in answers.copies.items():
        different = list({tuple(cell.python for cell in each.cells): each for each in copies[::-1]}.values())
        rivals = [each for each in copies if each in different and each.rank()[:2] == copies[0].rank()[:2]]
        own = answers.asked.asked_in(stem)
        for copy in rivals[:MAX_COPIES] if len(rivals) > 1 else []:
            tried = combined(answers, answers.all_files, passes | {copy.label: len(own) + 1})
            exams = {name: stored_exam(name, course) for name in answers.exercises if name in own}
            verdicts = [*replace(runner, answers=tried, trials={}).verdicts(exams).values()]
            verdicts += [
                quiz_verdict(name, tried.quiz[name], runner.data) for name in own & tried.quiz.keys()
            ]
            passes[copy.label] = sum(verdict.status == "passed" for verdict in verdicts)
    return combined(answers, answers.all_files, passes) if passes else answers
