"""What a release leaves in English, and the catalogue in which an instructor can translate it."""

from nnlm_course.course.editions import exercises_sentences, own_catalogue, translator
from nnlm_course.course.folder import Course
from nnlm_course.translation import catalogues
from nnlm_course.translation.sources import shown_passages
from nnlm_lab.assignment import Assignment


def note_untranslated(course: Course, masters: Assignment, blanks: Assignment, language: str) -> list[str]:
    """Bring the course's catalogue up to date. Returns sentences for the instructor."""
    path, say = (
        own_catalogue(course.root, language, masters.name),
        translator(language, masters.name, course.root),
    )
    said = dict.fromkeys(exercises_sentences(masters), "A hint, or a cause that `check` gives")
    passages = shown_passages(blanks.notebooks.values()) | said
    solved = {
        text: note
        for text, note in shown_passages(masters.notebooks.values()).items()
        if text not in passages
    }
    written = {each.id for each in catalogues.read(path)}
    wanted = {
        text: note for text, note in (passages | solved).items() if text in written or not say.find(text)
    }
    if not wanted:
        return []
    if catalogues.is_stale(path, wanted):
        catalogues.update(path, wanted, keep_obsolete=True)
    left, of_solutions = ([text for text in texts if not say.find(text)] for texts in (passages, solved))
    if not left and not of_solutions:
        return []
    words = sum(len(text.split()) for text in left)
    more = f", and {len(of_solutions)} of the solutions" if of_solutions else ""
    return [
        f"Left in English: {len(left)} of {len(passages)} passages ({words} words){more}.",
        f"Translate them in {path}, with any PO editor, and release again.",
        *(f"  {problem}" for problem in catalogues.problems(path, missing=False)),
    ]
