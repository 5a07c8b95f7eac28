"""Inbox: what capture was unsure of, what was turned down, and what would no longer be kept."""

from ui import rejudging, review, show
from ui.context import t

waiting, dismissed, again = show.tabs([t("Suggestions"), t("Dismissed"), t("Judge again")], "box")
if waiting.open:
    with waiting:
        review.queue()
if dismissed.open:
    with dismissed:
        review.dismissed()
if again.open:
    with again:
        rejudging.panel()
