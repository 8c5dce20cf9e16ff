"""course.toml: what an instructor sets for the whole course."""

import difflib
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from nnlm_course.decoding import decode
from nnlm_lab.errors import KitError

SETTINGS_FILE = "course.toml"
_TIME = "2027-03-01T23:59:00"
_DUE_KEYS = ("at", "time_zone", "penalty_per_day", "extensions")


@dataclass(frozen=True)
class Due:
    """A table [due.ASSIGNMENT], with its times in UTC. `zone` is that of an LMS's times that name none."""

    at: datetime
    zone: tzinfo | None = None
    penalty_per_day: float = 0.0
    extensions: dict[str, datetime] = field(default_factory=dict)  # By a student's id or name, or a team.


@dataclass(frozen=True)
class Settings:
    credit: dict[str, float] = field(default_factory=dict)  # A share of the points, by "exercise.mistake".
    give: dict[str, list[str]] = field(default_factory=dict)  # What students are given, by assignment.
    due: dict[str, Due] = field(default_factory=dict)  # By assignment.


def read_settings(root: Path) -> Settings:
    if not (path := root / SETTINGS_FILE).exists():
        return Settings()
    try:
        tables = tomllib.loads(decode(path.read_bytes(), SETTINGS_FILE, None)[0])
    except tomllib.TOMLDecodeError as error:
        examples = f'"softmax.no_maximum" = 0.75 under [credit], or at = {_TIME} under [due.A]'
        raise bad_setting(f"{error}. A line reads like this: {examples}") from error
    for name, table in tables.items():
        if name not in ("credit", "give", "due") or not isinstance(table, dict):
            raise bad_setting(
                f"{name!r} is not known there. Put each line under [credit], [give] or [due.A]."
            )
    give = dict(_entries(tables.get("give", {})))
    for name, given in give.items():
        if not isinstance(given, list) or not all(isinstance(each, str) for each in given):
            raise bad_setting(f'under [give], {name} must be a list, such as ["make_batches"].')
    due = {name: _due(name, table, root) for name, table in tables.get("due", {}).items()}
    return Settings(dict(_entries(tables.get("credit", {}))), give, due)


def bad_setting(cause: str) -> KitError:
    return KitError(f"{SETTINGS_FILE}: {cause}")


def nearest(wanted: str, valid: Collection[str]) -> str:
    return ", ".join(f'"{each}"' for each in difflib.get_close_matches(wanted, valid, n=3, cutoff=0))


def _due(name: str, table: Any, root: Path) -> Due:
    known = [folder.name for folder in root.glob("solutions/*/")]
    if name not in known or not isinstance(table, dict):
        raise bad_setting(f"[due.{name}] names no assignment. The nearest are {nearest(name, known)}.")
    where, extensions = f"under [due.{name}],", table.get("extensions", {})
    for key in table.keys() - _DUE_KEYS:
        raise bad_setting(f"{where} {key!r} is not known. The keys are {', '.join(_DUE_KEYS)}.")
    share, zone = table.get("penalty_per_day", 0), _zone(table.get("time_zone"), where)
    if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
        raise bad_setting(f"{where} penalty_per_day must be a share from 0 to 1, such as 0.1 for 10%.")
    if not isinstance(extensions, dict):
        raise bad_setting(f"put extensions under [due.{name}.extensions], as in: cy = {_TIME}")

    def in_utc(key: str, time: Any, or_else: tzinfo | None) -> datetime:
        if not isinstance(time, datetime):
            raise bad_setting(f"{where} {key} must be a date with its time, in no quotes, such as {_TIME}.")
        if not (time.tzinfo or or_else):
            raise bad_setting(f'{where} {key} has no zone. Add a line such as time_zone = "Asia/Shanghai".')
        return time.replace(tzinfo=time.tzinfo or or_else).astimezone(UTC)

    at = in_utc("at", table.get("at"), zone)
    extended = {who: in_utc(who, time, zone or table["at"].tzinfo) for who, time in _entries(extensions)}
    return Due(at, zone, share, extended)


def _zone(name: object, where: str) -> tzinfo | None:
    try:
        return None if name is None else ZoneInfo(str(name))
    except (LookupError, ValueError, OSError):
        valid = nearest(str(name), available_timezones())
        raise bad_setting(f"{where} time_zone {name!r} is not known. The nearest are {valid}.") from None


def _entries(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads a key with a dot and no quotes as a table within the table."""
    for key, value in table.items():
        yield from _entries(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
