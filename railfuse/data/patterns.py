"""`dataset.pattern`: the fields in a file's name, as in `{label}_{group}_{rpm}.mat`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from railfuse.data.readers.cells import key
from railfuse.errors import UserError, require

TOKEN = re.compile(r"(\{[^{}]*\}|\*+)")
NAMED_GROUP = re.compile(r"\(\?P?<(?=\w+>)")
PICKS = re.compile(r"(?<=[\w$])(#[^#/{}\\|]+)+$")
NUMERIC = re.compile(r"rpm|(.*_)?rate|speed_kmh")
NUMBER = r"\d+(?:\.\d+)?"
ANY_ENDING = r"(?:\.[A-Za-z]\w{0,7})?"
MOST_FIELDS = 12


@dataclass
class Pattern:
    """It fits the end of a file's path: its name or, if it has slashes, its folders too.

    Parameters
    ----------
    text : as the user wrote it.
    readings : expressions that must agree. A template has two: with each field as short and as long as it can be.
    by_code : one in which the label is among the codes of `dataset.classes`, which settles it where they do not.
    picks : the channels after the name, as in `#x#y`.
    """

    text: str
    readings: list[re.Pattern]
    by_code: list[re.Pattern]
    picks: str = ""

    @classmethod
    def parse(cls, text: str, codes: Sequence[str] = ()) -> Pattern:
        """A template, or a regular expression with named groups."""
        picks = PICKS.search(text)
        picks = picks if picks and "." in text[: picks.start()] and not NAMED_GROUP.search(picks[0]) else None
        name = text[: picks.start()] if picks else text
        try:
            if NAMED_GROUP.search(name):
                readings = [re.compile(rf"(?:^|/)(?:{NAMED_GROUP.sub('(?P<', name).removeprefix('^')})[^/]*$")]
                by_code = []
            else:
                readings = [_compiled(name, greed, ()) for greed in ("?", "")]
                by_code = [_compiled(name, greed, codes) for greed in ("?", "")] if codes else []
        except re.error as error:
            raise UserError(f"dataset.pattern={text} cannot be read ({error.msg}); correct it") from error
        example = "name its fields, as in '{label}_{group}.mat'"
        require(
            0 < len(readings[0].groupindex) <= MOST_FIELDS,
            f"dataset.pattern={text} needs 1 to {MOST_FIELDS} fields; {example}",
        )
        return cls(text, readings, by_code, picks[0] if picks else "")

    def fields(self, name: Path) -> dict[str, str] | None:
        """None if the file does not fit."""
        found = _read(self.readings, name)
        if len(found) > 1:
            found = _read(self.by_code, name) or found
        if len(found) > 1:
            field = next(field for field in found[0] if found[0][field] != found[1][field])
            raise UserError(
                f"dataset.pattern={self.text} fits {name.as_posix()} in two ways ({field} is {found[0][field]!r} or "
                f"{found[1][field]!r}); list the labels in dataset.classes=, or use a regular expression"
            )
        return found[0] if found else None


def _read(readings: Sequence[re.Pattern], name: Path) -> list[dict[str, str]]:
    """The distinct ones."""
    matches = filter(None, (reading.search(name.as_posix()) for reading in readings))
    found = [{key(field): value or "" for field, value in match.groupdict().items()} for match in matches]
    return found[:1] if len(found) > 1 and found[0] == found[1] else found


def _compiled(template: str, greed: str, codes: Sequence[str]) -> re.Pattern:
    """`*` and `{}` stand for anything. A field that comes twice must be the same both times."""
    tokens = TOKEN.split(template.replace("\\", "/").removeprefix("./").replace("**/", ""))
    require(len(tokens) <= 2 * MOST_FIELDS + 1, f"dataset.pattern={template} has over {MOST_FIELDS} fields; use fewer")
    parts = []
    for place, token in enumerate(tokens):
        field = key(token.partition(":")[0])
        if place % 2 == 0:
            require(not re.search("[{}]", token), f"dataset.pattern={template} has an unmatched brace; correct it")
            parts.append(re.escape(token))
        elif not field:
            parts.append("[^/]*")
        elif any(f"(?P<{field}>" in part for part in parts):
            parts.append(f"(?P={field})")
        elif field == "label" and codes:
            parts.append(f"(?P<label>{'|'.join(map(re.escape, sorted(codes, key=len, reverse=not greed)))})")
        else:
            is_last = place == len(tokens) - 2 and not tokens[-1]  # and must leave the ending
            is_followed_by_any = any(later.startswith(("*", "{}")) for later in tokens[place + 2 :: 2])
            anything = "[^/]+?" if is_last or is_followed_by_any else f"[^/]+{greed}"
            parts.append(f"(?P<{field}>{NUMBER if NUMERIC.fullmatch(field) else anything})")
    return re.compile(f"(?:^|/){''.join(parts)}{ANY_ENDING}$", re.IGNORECASE)
