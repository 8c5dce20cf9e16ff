"""The files of a folder or a zip, listed alike. Nothing is ever unpacked to disk."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from nnlm_course.decoding import decode
from nnlm_lab.errors import KitError

MAX_FILES = 500_000
MAX_FOLDER_DEPTH = 32
_LONGEST_NAME = 500  # Twice what a disk allows.
_TOO_MANY = f"holds more than {MAX_FILES:,} files"
_TOO_DEEP = f"is more than {MAX_FOLDER_DEPTH} folders deep"
_SPLIT_MARK_BYTES = 4  # All that may come before the first file.
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)
# What systems and tools leave behind, and the kit's own code. None of it is a student's work.
_CLUTTER = re.compile(
    r"__MACOSX|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|\.git|\.gitkeep|__pycache__|\.\w+_cache|\.?venv"
    r"|site-packages|nnlm_lab|nnlm_ref|nnlm_course",
    re.DOTALL,
)


@dataclass(frozen=True)
class Entry:
    """A file or a folder. A folder has no `open`."""

    parts: tuple[str, ...]
    open: Callable[[], IO[bytes]] | None = None
    size: int = 0
    modified: tuple[int, ...] = ()
    upload: int = 0  # Canvas numbers uploads in the order of time.
    is_refused: bool = False

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def below(self) -> "Entry":
        """The same entry, seen from inside its top folder."""
        return replace(self, parts=self.parts[1:])

    def read(self, size: int) -> bytes:
        """The first `size` bytes. A KitError says why not, in words that follow the file's name."""
        assert self.open
        try:
            with self.open() as file:
                return file.read(size)
        except _DAMAGE as error:
            raise KitError("is damaged") from error
        except OSError as error:
            raise KitError(f"cannot be opened ({error.strerror})") from error


def list_path(source: Path) -> list[Entry]:
    """The entries of a folder, or a lone file as one entry."""
    if not source.is_dir():
        return [_file_entry(source, (source.name,))]
    entries = list(islice(_walk(source, ()), MAX_FILES + 1))
    if len(entries) > MAX_FILES:
        raise KitError(f"{source} {_TOO_MANY}.")
    return entries


def open_zip(file: Path | bytes) -> zipfile.ZipFile:
    if isinstance(file, bytes) and file.count(b"PK\1\2") > MAX_FILES:  # zipfile would list them all first.
        raise KitError(_TOO_MANY)
    try:
        return zipfile.ZipFile(io.BytesIO(file) if isinstance(file, bytes) else file)
    except _DAMAGE as error:
        raise KitError("is damaged or is not a zip") from error


def list_zip(archive: zipfile.ZipFile, encoding: str | None = None) -> tuple[list[Entry], str]:
    """The entries, and the encoding in which names were read where the zip does not state one."""
    members = archive.infolist()
    if len(members) > MAX_FILES:
        raise KitError(_TOO_MANY)
    # Of a download that was cut short, zipfile would read the last student's own zip as if it were the whole.
    if members and min(member.header_offset for member in members) > _SPLIT_MARK_BYTES:
        raise KitError("is damaged or cut short")
    unmarked = {m: m.orig_filename.encode("cp437") for m in members if not m.flag_bits & _UTF8_FLAG}
    unmarked = {member: name for member, name in unmarked.items() if not name.isascii()}
    _, encoding = decode(b"\n".join(unmarked.values()), "has a name that", encoding)
    entries = []
    for member in members:
        name = unmarked[member].decode(encoding, "replace") if member in unmarked else member.orig_filename
        parts = tuple(part[:_LONGEST_NAME] for part in re.split(r"[/\\]", name) if part not in ("", "."))
        kept = next((index for index, part in enumerate(parts) if _CLUTTER.fullmatch(part)), len(parts))
        if len(parts) > MAX_FOLDER_DEPTH:
            entries.append(_refused(parts[:MAX_FOLDER_DEPTH], _TOO_DEEP))
        elif kept < len(parts) or name.endswith(("/", "\\")):
            entries.append(Entry(parts[:kept]))  # A student whose folder holds only clutter is still listed.
        else:
            opener = partial(_open_member, archive, member)
            entries.append(Entry(parts, opener, member.file_size, member.date_time))
    return [entry for entry in entries if entry.parts], encoding


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise KitError("is locked with a password")
    # Python unpacks the other methods without a bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise KitError("is packed by a method other than the usual Deflate")
    return archive.open(member)


def _walk(folder: Path, above: tuple[str, ...]) -> Iterator[Entry]:
    with os.scandir(folder) as listing:
        children = sorted(listing, key=lambda child: child.name)
    for child in children:
        if _CLUTTER.fullmatch(child.name):
            continue
        path, parts = Path(child.path), (*above, child.name)
        if child.is_file(follow_symlinks=False):
            yield _file_entry(path, parts)
        elif not child.is_dir(follow_symlinks=False):  # A link could lead to the solutions.
            yield _refused(parts, "is a link or a device, which is not followed")
        elif len(parts) > MAX_FOLDER_DEPTH:
            yield _refused(parts, _TOO_DEEP)
        else:
            yield Entry(parts)
            try:
                yield from _walk(path, parts)
            except OSError as error:
                yield _refused(parts, f"cannot be opened ({error.strerror})")


def _file_entry(path: Path, parts: tuple[str, ...]) -> Entry:
    status = path.stat()
    modified = datetime.fromtimestamp(max(status.st_mtime, 0)).timetuple()[:6]
    return Entry(parts, lambda: path.open("rb"), status.st_size, modified)


def _refused(parts: tuple[str, ...], reason: str) -> Entry:
    def refuse() -> IO[bytes]:
        raise KitError(reason)

    return Entry(parts, refuse, is_refused=True)
