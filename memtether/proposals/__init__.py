"""Accepted proposals: "B" or "yes please", resolved against the reply before it into one decision."""

from memtether.proposals.acceptance import LOOKED_BACK, Acceptance, Exchange, resolve
from memtether.proposals.answers import may_accept
from memtether.proposals.choices import only_accepts, shows_a_design
from memtether.proposals.wording import answer_the_same_question

__all__ = [
    "LOOKED_BACK",
    "Acceptance",
    "Exchange",
    "answer_the_same_question",
    "may_accept",
    "only_accepts",
    "resolve",
    "shows_a_design",
]
