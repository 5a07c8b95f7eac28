"""Inbox: what capture was unsure of, what was turned down, and what would no longer be kept."""

from ui import rejudging, review, show
from ui.context import is_admin, t

panels = {t("Suggestions"): review.queue, t("Dismissed"): review.dismissed}
if is_admin():
    panels[t("Judge again")] = rejudging.panel
for tab, panel in zip(show.tabs(list(panels), "box"), panels.values(), strict=True):
    if tab.open:
        with tab:
            panel()
