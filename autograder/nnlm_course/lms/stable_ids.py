"""Giving a student the same id in every download, and never another student's."""

import sys
from collections.abc import Iterable
from dataclasses import replace

from nnlm_course.lms import canvas
from nnlm_course.lms.identity import Identity, composed, safe_id


def stable_ids(students: list[Identity], known: Iterable[Identity]) -> list[Identity]:
    """Keep the ids given before, and keep apart those that differ only in case, which some disks ignore."""
    by_id = {student.id: student for student in known}
    earlier = {key: id for id, student in by_id.items() for key in _keys(student)}
    spellings = {id.casefold(): id for id in by_id}
    settled, used = [], set()
    for student in students:
        id = next((earlier[key] for key in _keys(student, sought=True) if key in earlier), "")
        if not id or id in used:
            id, other = student.id, by_id.get(student.id)
            # The end of one user name may be all of another.
            if other and student.lms == "blackboard" and (student.other_ids or other.other_ids):
                id = safe_id(student.filed_as)
                id = safe_id(f"{id}.") if id in by_id else id
        may_change = student.lms or sys.platform != "linux"
        while id in used or (
            may_change and id not in by_id and spellings.setdefault(id.casefold(), id) != id
        ):
            id = safe_id(f"{id}.")  # No safe id ends in a full stop, so this adds a hash.
        used.add(id)
        other = by_id.get(id, student)
        # A folder's name, an anonymous file's, or one with no receipt, says less than what is known.
        says_less = not student.lms or (_is_unclear(student) and other.lms and not _is_unclear(other))
        attachments = tuple(dict.fromkeys(other.attachments + student.attachments))
        name = other.name if says_less or student.name == student.lms_id else student.name
        settled.append(replace(other if says_less else student, id=id, name=name, attachments=attachments))
    return settled


def _is_unclear(student: Identity) -> bool:
    return canvas.is_anonymous(student) or (student.lms == "blackboard" and bool(student.other_ids))


def _keys(student: Identity, sought: bool = False) -> list[tuple[str, ...]]:
    """What tells for certain that two downloads hold one student. An id that may be misread does not."""
    keys: list[tuple[str, ...]] = []
    if student.lms == "brightspace" or not student.other_ids:
        keys.append((student.lms, student.lms_id or composed(student.id)))
    elif student.lms == "canvas":
        keys.append(("either", *sorted({student.lms_id, *student.other_ids})))
    if student.lms == "blackboard":
        return keys + [("filed as", text) for text in (student.filed_as, *student.other_ids[:1]) if text]
    if student.lms == "canvas":
        # An attachment joins an anonymous student to a named one, and never two named ones.
        kinds = ("anonymous", "named") if canvas.is_anonymous(student) else ("named", "anonymous")
        keys += [(kinds[sought], id) for id in (student.attachment, *student.attachments) if id]
    return keys
