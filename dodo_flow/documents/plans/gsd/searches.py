"""Telling a `grep` that is meant to find nothing. As written, such a check fails just when the work is done."""

import re
import shlex

from dodo_flow.documents.plans import shell
from dodo_flow.documents.plans.paths import mentioned_paths

_PROGRAM = r"(?:git grep|[ef]?grep|rg)\b"
_SEARCH = re.compile(rf"{_PROGRAM}[^|;]*+(?:\| *+{_PROGRAM}(?= -\w*v)[^|;]*+)*+")
_NOTHING = re.compile(
    r"(?i)\b(?:nothing|(?:no|zero|0) (?:\w+ )?(?:match|result|hit|output|line|occurrence)"
    r"|(?:be|is|returns?|expect\w*:?) empty"
    r"|not (?:match|find|be found|appear)|exits? (?:with )?(?:code |status )?(?:1\b|non-?zero)|(?:should|must) fail)"
    r"|^\W*(?:empty|none)\W*$"
)
_OF_A_SEARCH = re.compile(r"(?i)\b(?:[ef]?grep\w*|rg|search(?:ing)? for|match(?:es)?|hits?|occurrences?)\b")
_NO_COUNT = re.compile(
    r"(?i)(?:\b(?:returns?|prints?|outputs?|is|be|equals|expect\w*:?)|[=→>]=?(?<!>=)|^\W*)\W*(?:0|zero)\b"
)
_FAILS_IF_FOUND = re.compile(
    r"(?i)^(?:(?:it|grep|the \w+) )?(?:(?:prints|finds|outputs|matches) (?:any|a |some)"
    r"|any (?:\w+ )?(?:match|output|line|hit))"
)
_FILLER = (
    r"(?:[\s`'\"*,/()-]|(?:any|all|the|a|more|remaining|stale|direct|old|legacy|unused|dead|deprecated|references?|uses?"
    r"|occurrences?|usages?|calls?|mentions?|imports?|matches|instances?|of|to|for|contains?|has|have|string|literal"
    r"|statements?|function|helper|or|and|\0)(?!\w))"
)
_GONE = re.compile(
    r"(?i)(?:(?<![\w-])(?:no|zero|remove[sd]|delete[sd]|not|no longer)|(?:^\W*|, |\band )(?:remove|delete|drop)) "
    rf"(?!and\b|or\b){_FILLER}{{0,60}}\0"
    rf"|\0{_FILLER}{{0,60}}(?:(?:is|are|been|was|were) (?:\w+ly )?(?:gone|removed|absent|deleted|eliminated)"
    r"|(?:no longer|(?:does|do|must|should) not) (?:appear|exist|occur|remain)|appears nowhere)"
)
_MAX_CLAUSE = 1000


class Searches:
    """The searches of one task. `outcome` is its title and what it says must hold, and `scripts` has its commands."""

    def __init__(self, outcome: str, scripts: str) -> None:
        clauses = (each.strip() for each in re.split(r"\n|(?<=[\w`)])[.;] ", outcome))
        self._clauses = [each for each in clauses if 0 < len(each) < _MAX_CLAUSE and each not in scripts]
        self._is_alone = len(re.findall(rf"(?m)(?:^|&&)[ \t]*+{_PROGRAM}", scripts)) == 1
        self.negated: list[str] = []

    def as_meant(self, command: str, remark: str) -> str:
        """`command`, with `!` before each search that is to find nothing. `remark` is what the plan says beside it."""
        if re.search(r"\|\||;", shell.masked(command)) or len(command) > shell.MAX_COMMAND:
            return command
        steps = shell.split_at("&&", command)
        # `grep x && exit 1` fails either way, and `grep x && echo FAIL` fails when all is well.
        alarm = re.compile(r"""exit [1-9]|false$|echo ["']?(?:FAIL|ERROR)""")
        alarmed = next((index - 1 for index, step in enumerate(steps) if index and alarm.match(step)), None)
        if alarmed is not None and _SEARCH.fullmatch(shell.masked(steps[alarmed])):
            steps, remark = steps[: alarmed + 1], "nothing"
        before = len(self.negated)
        for index, step in enumerate(steps):
            if _SEARCH.fullmatch(shell.masked(step)) and self._wants_nothing(step, remark * (index == len(steps) - 1)):
                self.negated.append(step)
                steps[index] = f"! {step}"
        return " && ".join(steps) if len(self.negated) > before else command

    def _wants_nothing(self, search: str, remark: str) -> bool:
        try:
            words = shlex.split(shell.split_at("|", search)[0])[1 + search.startswith("git") :]
        except ValueError:
            return False
        flags = "".join(word for word in words if re.fullmatch(r"-\w+", word))
        pattern, *files = [word for word in words if not re.match(r"-|\d*>", word)] or [""]
        terms = [term for each in re.split(r"\\?\|", pattern) if (term := re.sub(r"\\b|[\\^$]", "", each).strip("()"))]
        if not terms or "v" in flags or "L" in flags:
            return False

        def says_nothing(words: str) -> bool:
            return bool(_NOTHING.search(words) or ("c" in flags and _NO_COUNT.search(words)))

        if says_nothing(remark) or _is_gone(remark, terms):
            return True
        votes = []
        for clause in self._clauses:
            places = mentioned_paths(clause.replace(pattern, ""))
            if files and places and not any(one in other or other in one for one in places for other in files):
                continue
            if pattern in clause or all(term in clause for term in terms):
                # "parse returns nothing" speaks of the code, and not of a search for `parse`.
                rest = clause.replace(pattern, "")
                votes.append((bool(_OF_A_SEARCH.search(rest)) and says_nothing(rest)) or _is_gone(clause, terms))
            elif self._is_alone and not re.search(rf"`|{_PROGRAM} +[-'\"]", clause):
                is_about_it = re.match(r"(?i)\W*(?:the )?(?:grep|search|rg|expect\w*|should|must|returns)\b", clause)
                is_failure = _FAILS_IF_FOUND.match(clause.removeprefix("Fails when: ")) and clause.startswith("Fails")
                votes += [True] if is_failure or (is_about_it and says_nothing(clause)) else []
        # The title may name the thing without saying what becomes of it.
        return any(votes) and votes.count(True) >= votes.count(False)


def _is_gone(clause: str, terms: list[str]) -> bool:
    marked = re.sub("|".join(map(re.escape, sorted(terms, key=len, reverse=True))), "\0", clause)
    return bool(_GONE.search(marked)) and all(term in clause for term in terms)
