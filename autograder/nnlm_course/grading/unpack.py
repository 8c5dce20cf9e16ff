"""Going through the files of one attempt, and the zips among them. No notebook is parsed here."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from nnlm_course.course.readme import is_as_released
from nnlm_course.course.workspace import DATA_FILES
from nnlm_course.grading.attempts import Attempt, File
from nnlm_course.lms.archives import Entry, list_zip, open_zip
from nnlm_course.lms.identity import Identity, composed
from nnlm_lab.answers.finding import NOTEBOOK_NAME
from nnlm_lab.errors import KitError
from nnlm_lab.files import kit_path
from nnlm_lab.language import _

MB = 1_000_000
MAX_UNPACKED_BYTES = 250 * MB
MAX_SCRIPT_BYTES = 1 * MB
MAX_DOCUMENT_BYTES = 20 * MB  # A larger one is only named.
MAX_FILES = 20_000
MAX_ZIP_DEPTH = 3
_HEAD_BYTES = 4096
_OTHER_ARCHIVE = re.compile(r"\.(rar|7z|tar|tgz|gz|bz2|xz)$", re.IGNORECASE)
_ZIPS_OF_OTHER_KINDS = re.compile(r"\.(docx|xlsx|pptx|od[tsp]|pages|key|npz|whl)$", re.IGNORECASE)
# What a release brings, or the kit writes in a student's folder. Any other file may hold an answer.
THE_KITS = re.compile(
    rf"(^|/)data/({'|'.join(map(re.escape, DATA_FILES))})$"
    r"|(^|/)((experiments|borrowed|solutions)\.json|experiments-[^/]*\.png|[^/]*\.(mat|npz))$"
)


@dataclass(frozen=True)
class Arrival:
    """An attempt that is not stored yet, with the contents of its files by their hashes."""

    attempt: Attempt
    contents: dict[str, bytes]

    def having(self, **fields: object) -> "Arrival":
        return replace(self, attempt=replace(self.attempt, **fields))  # type: ignore[arg-type]


def unpack(student: Identity, entries: Iterable[Entry]) -> Arrival:
    files = [entry for entry in entries if entry.open]
    if len(files) > MAX_FILES:
        problem = _("The submission holds more than {limit:,} files.", limit=MAX_FILES)
        return Arrival(Attempt(student, problem=problem), {})
    search = _Search(MAX_FILES - len(files))
    for entry in files:
        search.look_at(entry)
    return Arrival(Attempt(student, tuple(search.files)), search.contents)


def _is_the_kits(entry: Entry) -> bool:
    """A README is, unless the student has written in it."""
    if entry.parts[-1].lower() != "readme.md":
        return bool(THE_KITS.search(entry.path))
    content, ours = entry.read(MAX_SCRIPT_BYTES), kit_path("data") / "README.md"
    if not THE_KITS.search(entry.path):
        return is_as_released(content)
    # Other data and older releases have other text, so only an addition to this one can be told.
    return not (ours.is_file() and set(content.splitlines()) > set(ours.read_bytes().splitlines()))


@dataclass
class _Search:
    files_left: int
    bytes_left: int = MAX_UNPACKED_BYTES
    files: list[File] = field(default_factory=list)
    contents: dict[str, bytes] = field(default_factory=dict)

    def look_at(self, entry: Entry, depth: int = 0) -> None:
        try:
            self._sort(entry, depth)
        except KitError as error:
            cause = f"{composed(entry.path)} {str(error).rstrip('.')}."
            self._add(entry, "notebook", b"?" if entry.size else b"", cause)

    def _sort(self, entry: Entry, depth: int) -> None:
        name, head = entry.parts[-1].lower(), entry.read(_HEAD_BYTES)
        text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        if text.startswith(b"{") and re.search(rb'"(cells|cell_type|nbformat)"', text):
            self._add(entry, "notebook", self._take(entry))
        elif name.endswith(".zip") or (head.startswith(b"PK\3\4") and not _ZIPS_OF_OTHER_KINDS.search(name)):
            self._open_zip(entry, depth)
        elif name.endswith(".py") and entry.size > MAX_SCRIPT_BYTES:
            raise KitError(f"is larger than {MAX_SCRIPT_BYTES // MB} MB")
        elif name.endswith(".py") or NOTEBOOK_NAME.search(name):
            self._add(entry, "script" if name.endswith(".py") else "notebook", self._take(entry))
        elif _OTHER_ARCHIVE.search(name):
            raise KitError("is not a zip, the one kind of archive that is read")
        elif not _is_the_kits(entry):
            is_small = entry.size <= min(MAX_DOCUMENT_BYTES, self.bytes_left // 2)
            self._add(entry, "document", self._take(entry) if is_small else b"")

    def _add(
        self, entry: Entry, kind: Literal["notebook", "script", "document"], content: bytes, error: str = ""
    ) -> None:
        self.contents[sha256 := hashlib.sha256(content).hexdigest()] = content
        self.files.append(File(composed(entry.path), sha256, kind, (entry.upload, *entry.modified), error))

    def _take(self, entry: Entry) -> bytes:
        if entry.size > self.bytes_left:
            raise KitError(f"takes the submission past its limit of {MAX_UNPACKED_BYTES // MB} MB")
        self.bytes_left -= entry.size
        return entry.read(entry.size)

    def _open_zip(self, entry: Entry, depth: int) -> None:
        if depth == MAX_ZIP_DEPTH:
            raise KitError(f"is a zip inside {MAX_ZIP_DEPTH} others")
        with open_zip(self._take(entry)) as archive:
            files = [member for member in list_zip(archive)[0] if member.open]
            if len(files) > self.files_left:
                raise KitError(f"takes the submission past its limit of {MAX_FILES:,} files")
            if not files:
                self._add(entry, "notebook", b"", _("{file} is empty.", file=composed(entry.path)))
            self.files_left -= len(files)
            for file in files:
                self.look_at(replace(file, parts=entry.parts + file.parts, upload=entry.upload), depth + 1)
