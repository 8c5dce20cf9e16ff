"""The quiz. Its key is computed from the recorded experiments of the data in use."""

from pathlib import Path

from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import _
from nnlm_lab.quiz.experiment_log import load_record
from nnlm_lab.quiz.kinds import Miss, Question, unreadable
from nnlm_lab.quiz.loss_questions import LOSS_QUESTIONS
from nnlm_lab.quiz.typed import as_text
from nnlm_lab.quiz.word_questions import WORD_QUESTIONS

__all__ = ["QUESTIONS", "judge_answer"]

QUESTIONS: dict[str, Question] = {**LOSS_QUESTIONS, **WORD_QUESTIONS}


def judge_answer(name: str, answer: object, folder: Path | None = None) -> Verdict:
    """Judge an answer by the record in a data folder, by default the one in use. None is no answer.

    Raises KitError, naming the command that makes one, if the data has no record.
    """
    question, record = QUESTIONS[name], load_record(folder)
    text = as_text(answer)
    if answer is None or answer is ... or text == "":
        return Verdict(name, "unattempted", advice=_("Make the function return your answer."))
    outcome = unreadable(_("Return one short answer.")) if text is None else question.judge(text, record)
    if isinstance(outcome, Miss):
        return Verdict(name, "failed", outcome.cause, advice=outcome.advice, mistake=outcome.mistake)
    return Verdict(name, "passed", advice=outcome)
