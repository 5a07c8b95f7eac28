"""Dates in English and Chinese words. One grammar reads them, for capture and for recall."""

from memtether.dates.periods import named_period
from memtether.dates.validity import valid_from

__all__ = ["named_period", "valid_from"]
