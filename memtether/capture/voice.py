"""A model's note about the user, put as the user would say it. The scorer has learned from their own words."""

import re

_THE_USER = re.compile(
    r"(?:the )?user(?:(?P<owns>['’]s)| (?P<verb>[a-z]+?)(?<![su])s\b)(?! (?:are|is|must|should)\b)", re.I
)
_IRREGULAR = {"i": "am", "ha": "have", "doe": "do", "wa": "was", "goe": "go", "alway": "always"}


def as_the_user_says_it(statement: str) -> str:
    if not (found := _THE_USER.match(statement)):
        return statement
    opening = "My" if found["owns"] else f"I {_IRREGULAR.get(found['verb'], found['verb'])}"
    return opening + statement[found.end() :]
