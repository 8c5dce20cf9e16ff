"""nbgrader's exchange: the names of its folders, and its timestamps."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from nnlm_course.lms.identity import Upload, plain_identity

SECRET_FILE = "submission_secret.txt"
# A + may start the zone, or the random text that follows the time.
_NAME = re.compile(
    r"(?P<id>[^+]+)\+(?P<assignment>[^+]+)\+(?P<time>(?:[^+0-9]*[0-9]){6}[^+]*(?:\+[0-9:]{2,5})?)(?:\+.*)?"
)
_WITH_PLACE = re.compile(r"(?P<clock>.*?)(?: (?P<place>[A-Za-z]+/[-+/\w]+))?")
_DATES = (datetime(2001, 1, 1), datetime(2002, 2, 2))  # dateutil takes a part that is missing from these.


def read_name(name: str) -> Upload | None:
    if not (match := _NAME.fullmatch(name)):
        return None
    time = nbgrader_time(match["time"])
    doubt = "" if time else "has a time that cannot be read, so it was not told apart from other attempts"
    return Upload(plain_identity(match["id"]), time=time, assignment=match["assignment"], doubt=doubt)


def nbgrader_time(text: str) -> datetime | None:
    """In any format that dateutil reads, as in nbgrader. It has a zone only if the text names just one."""
    if match := _WITH_PLACE.fullmatch(text.strip("\ufeff \t\r\n")):
        with suppress(ValueError, OverflowError):
            time, other = (parser.parse(match["clock"], default=date, tzinfos=_zone) for date in _DATES)
            if time == other:
                return time.replace(tzinfo=_zone(match["place"])) if match["place"] else time
    return None


@cache
def _zone(name: str | None, seconds: int | None = None) -> tzinfo | None:
    """None for a short name such as CST, which is one time in Chicago and another in Shanghai."""
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    if not name:
        return None
    places = available_timezones()
    if "/" in name:
        return ZoneInfo(name) if name in places else None
    seasons = (datetime(2026, month, 15, tzinfo=ZoneInfo(place)) for place in places for month in (1, 7))
    offsets = {season.utcoffset() or timedelta() for season in seasons if season.tzname() == name}
    return timezone(offsets.pop()) if len(offsets) == 1 else None
