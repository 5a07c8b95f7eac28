"""What a request to forget points at."""

from memtether.privacy.discretion import off_the_record
from memtether.privacy.forget_requests import asks_to_forget

__all__ = ["asks_to_forget", "off_the_record"]
