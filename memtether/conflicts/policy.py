"""From a verdict's scores to what is done about a pair."""

from typing import Literal

from memtether.settings import ConflictSettings

Outcome = Literal["same", "supersede", "queue", "coexist"]


def decide(
    same: float,
    replaces: float,
    *,
    old_confidence: float,
    new_confidence: float,
    imported: bool,
    protected: bool,
    settings: ConflictSettings,
    announced: bool = False,
) -> Outcome:
    """What to do with a judged pair.

    In an import, time decides and doubt queues nothing. A protected memory is replaced only by a person. Whoever
    announces a change has already confirmed it.
    """
    if same >= settings.same_threshold and same > replaces:
        return "same"
    if replaces < settings.replace_threshold:
        return "queue" if replaces >= settings.doubt_threshold and not imported else "coexist"
    both_confident = min(old_confidence, new_confidence) > settings.confirm_above
    return "queue" if protected or (both_confident and not imported and not announced) else "supersede"
