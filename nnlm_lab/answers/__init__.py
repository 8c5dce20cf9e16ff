"""Which of a student's files count, and what in them is the student's. Nothing here runs their code."""

from nnlm_lab.answers.reading import read_answers

__all__ = ["read_answers"]
