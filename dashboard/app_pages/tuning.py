"""Tuning: move a setting, see the logged history replayed, apply it, and revert it."""

from ui import settings, show, tune_capture, tune_others
from ui.context import t

panels = {
    t("Capture"): tune_capture.panel,
    t("Conflicts"): tune_others.conflicts_panel,
    t("Recall"): tune_others.recall_panel,
    t("Expiry"): tune_others.expiry_panel,
    t("Changes"): settings.change_log,
}
settings.resume_trial()
for tab, (label, panel) in zip(show.tabs(list(panels), "tune"), panels.items(), strict=True):
    if tab.open:
        settings.left_at()["tune"] = label
        with tab:
            panel()
