"""Tells one failure from another, by HTTP status where a program gives one, and else by its words."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dodo_flow.agents.call import Outcome

_STATUS = re.compile(r"""(?:status|error|code|http)["':= (]{1,4}([45]\d\d)\b""", re.IGNORECASE)
# These come with any status: an empty account is a 429 at one provider and a 400 at another.
_WHATEVER_THE_STATUS: dict[Outcome, str] = {
    "overflow": r"prompt is too long|context.(window|length)|ContextOverflow|token count.{0,40}exceeds"
    r"|input exceeds",
    "login": r"credit balance|insufficient.(quota|credit|balance)|quota exceeded\. check your plan"
    r"|api key not valid|out of credits|your spend cap|to use codex with",
    "rate_limit": r"reached your (specified )?(workspace )?API usage limits",
    "crash": r"model\b.{0,60}\bnot found",
}
_WITH_NO_STATUS: dict[Outcome, str] = {
    "login": r"unauthori[sz]ed|unauthenticated|authentication.(failed|error|required)|invalid.{0,12}api.?key"
    r"|not logged in|/login|(log|sign) in again|auth method|ProviderAuthError|API_KEY|api key is missing",
    "rate_limit": r"rate.?limit|too many requests|usage limit|hit your.{0,20} limit|quota|resource.exhausted",
    "overload": r"overloaded|high demand|at capacity|unavailable|internal server error"
    r"|(cannot|unable to) connect|connection (failed|error|refused)|fetch failed|stream disconnected"
    r"|ECONN(REFUSED|RESET)|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|timed out|socket hang up|usually temporary"
    r"|API Error: terminated",
}
_WAIT = re.compile(r"(?:again in|retry in|retry after|resets? in|reset after) ([\w .,]{1,60})", re.IGNORECASE)
_WAIT_PART = re.compile(r"(\d+(?:\.\d+)?) ?(ms|milli|[dhms])", re.IGNORECASE)
_UNIT_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_REGAIN = re.compile(r"regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(
    r"(?:again at|resets?(?: at| on)?) "
    rf"(?:(?P<month>{'|'.join(_MONTHS)})\w* (?P<day>\d\d?)\w*,? (?:\d{{4}} |at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap])m(?: \((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)


def classify(message: str, status: int | None = None) -> Outcome:
    if outcome := _by_words(message, _WHATEVER_THE_STATUS):
        return outcome
    if status is None and (stated := _STATUS.search(message)):
        status = int(stated[1])
    if status is None:
        return _by_words(message, _WITH_NO_STATUS) or "crash"
    by_status: dict[int, Outcome] = {401: "login", 402: "login", 403: "login", 413: "overflow", 429: "rate_limit"}
    return by_status.get(status, "overload" if status >= 500 or status == 408 else "crash")


def stated_wait(message: str, now: datetime | None = None) -> float | None:
    """The seconds until the time that a message names: "try again in 2m30s", or "resets 3pm (Asia/Tokyo)"."""
    if (wait := _WAIT.search(message)) and (parts := _WAIT_PART.findall(wait[1])):
        return sum(float(number) * _UNIT_SECONDS[unit.lower()] for number, unit in parts)
    if regain := _REGAIN.search(message):
        then = datetime.fromisoformat(f"{regain[1]}T{regain[2]}Z")
        return max((then - (now or datetime.now()).astimezone(UTC)).total_seconds(), 0)
    if not (clock := _CLOCK.search(message)):
        return None
    try:
        now = (now or datetime.now()).astimezone(ZoneInfo(clock["zone"]) if clock["zone"] else None)
        hour = int(clock["hour"]) % 12 + (12 if clock["half"].lower() == "p" else 0)
        then = now.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
        if clock["month"]:
            month = _MONTHS.index(clock["month"].lower()) + 1
            then = then.replace(year=now.year + (month < now.month), month=month, day=int(clock["day"]))
    except (ZoneInfoNotFoundError, ValueError):
        return None
    # The time is given to the minute, so the limit may hold until that minute is over.
    left = then + timedelta(minutes=1) - now
    return max((left if clock["month"] else left % timedelta(days=1)).total_seconds(), 0)


def header_wait(headers: dict[str, str]) -> float | None:
    """The seconds that a response asks for, in Retry-After or its finer form."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    return None


def _by_words(message: str, patterns: dict[Outcome, str]) -> Outcome | None:
    return next((kind for kind, words in patterns.items() if re.search(words, message, re.IGNORECASE)), None)
