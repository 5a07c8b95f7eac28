"""Finding credentials: by their shape, by where they stand, or by what the text calls them."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from memtether.privacy.passwords import labelled_credentials
from memtether.privacy.spans import Span, replace, value_span

REDACTED = "[redacted]"

# Each rule is tried only on a text that holds one of its cues, in lower case. A group marks the secret part.
_RULES = [
    (("private key",), r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
                       r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{0,40}-----"
                       r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)*+)"),
    (("://",), r"://[^\s:/@\0]{0,100}+:(?![$<{*]|\d{1,5}[/?])([^\s/\0]{1,200})@(?=[\w\[])"),
    (("hook",), r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/([\w/-]{20,}+)"),
    (("sig=", "signature="), r"[?&](?i:sig|(?:x-amz-|x-goog-)?signature)=([\w%+/=-]{20,}+)"),
    (("bearer",), r"(?i:\bbearer) ++(?=[\w.~+/-]{0,40}\d|[\w.~+/-]{24})([\w.~+/-]{7,}[\w=]=?)"),
    (("authorization",), r"""(?i:authorization["']?: ?["']?(?:basic|token|bearer)) ++(?!YOUR)([\w.~+/=-]{8,}+)"""),
    (("cookie:",), r"(?i:\bcookie): ?([\w.-]{1,60}=[^\s;'\"\0]{8,}+(?:; ?[\w.-]{1,60}=[^\s;'\"\0]++)*+)"),
    (("curl",), r"""\s(?:-u|--user)[ =]?["']?[\w.@-]{1,100}+:(?![$<{]|\d++\s)([^\s"'\0]++)"""),
    (("mysql", "mariadb"), r"""\b(?:mysql|mariadb)[^\n|;]{0,120}? -p["']?(?![$<{])([^\s"'\0]++)"""),
    (("sshpass",), r"""sshpass -p ?["']?(?![$<{])([^\s"'\0]++)"""),
    (("identified by",), r"(?i:identified by) '([^'\n\0]{1,200})'"),
    (("mt_sk_",), r"mt_sk_[\w-]{5,}+"),
    (("sk-", "sk_", "rk_"), r"(?<![A-Za-z0-9-])(?:sk[-_]|rk_)(?=[\w.-]{0,60}[A-Z0-9]|[\w-]{0,20}[a-z]{16})"
                            r"[\w-]{10,}+(?:\.[\w-]++)*+"),
]  # fmt: skip
_CUED = [(cues, re.compile(pattern, re.ASCII)) for cues, pattern in _RULES]

# Prefixes that detect-secrets lacks, and the commonest that it has, which then need not wait for its import.
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?:gh[pousr]|hf|gsk|r8|npm|whsec|ntn|lin_api|dop_v1|shp(?:at|ss|ca)|sbp|pcsk)_[A-Za-z0-9]{20}"
    r"|(?:github_pat_|glpat-|AIza|ya29\.|GOCSPX-|hvs\.|lsv2_|sb_secret_|AGE-SECRET-KEY-)[\w-]{20}"
    r"|(?:xai|pplx|tvly(?:-dev)?|nvapi)-[A-Za-z0-9]{20}|(?:xox[a-z]|xapp)-\d[\w-]{8}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|LTAI[A-Za-z0-9]{12}|AKID[A-Za-z0-9]{28}|dapi[0-9a-f]{32}"
    r"|eyJ[\w-]{8,300}+\.[\w-]{2}"
    r")[\w-]*+(?:\.[\w-]++)*+",
    re.ASCII,
)
_LONG_WORD = re.compile(r"[\w.:-]{20,}+", re.ASCII)
# Upper case, lower case and digits in one run, unlike words, paths and commit hashes; or hex with a vendor's affix.
_KEY_LIKE = re.compile(
    r"(?<![A-Za-z0-9])(?:(?=[A-Za-z]*+\d)(?=[a-z\d]*+[A-Z])(?=[A-Z\d]*+[a-z])[A-Za-z\d]{16}"
    r"|SK[\da-f]{32}|[\da-f]{32}-us\d)"
)
_LONGEST_KEY = 600  # bounds the work of patterns that are not ours
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "square_oauth": "SquareOAuthDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}


def redact(text: str) -> str:
    """The text without its credentials."""
    return replace(text, find_credentials, lambda _: REDACTED)


def find_credentials(text: str) -> Iterator[Span]:
    """Where a text holds a key, a token or a password."""
    lowered = text.lower()
    for cues, pattern in _CUED:
        for cue in cues:
            if cue in lowered:
                yield from map(value_span, pattern.finditer(text))
                break
    for word in _LONG_WORD.finditer(text):
        yield from _vendor_keys(word)
    yield from labelled_credentials(text, lowered)


def _vendor_keys(word: re.Match[str]) -> list[Span]:
    spans = [match.span() for match in _PREFIXED.finditer(word.string, *word.span())]
    head = word[0][:_LONGEST_KEY]
    if spans or not _KEY_LIKE.search(head):
        return spans
    end = word.start() + len(word[0].rstrip(".:"))
    return [(word.start() + match.start(), end) for pattern in _vendor_patterns() if (match := pattern.search(head))]


@cache
def _vendor_patterns() -> list[re.Pattern[str]]:
    """The patterns of detect-secrets, loaded late because its import is slow. Its online checks are never called."""
    detectors = (getattr(import_module(f"detect_secrets.plugins.{name}"), cls) for name, cls in _DETECTORS.items())
    return [pattern for detector in detectors for pattern in detector.denylist]
