from datetime import UTC, datetime

import pytest

from memtether.capture import Extractor, Utterance, grade
from memtether.settings import ExtractionSettings, MemorySettings


class Reader:
    """An extractor with the default settings filled in."""

    def __init__(self, extractor):
        self.extractor = extractor

    def candidates(self, text, *, at_work=False, **settings):
        said_at = datetime(2026, 9, 16, 9, tzinfo=UTC)
        return self.extractor.extract([Utterance(text, said_at, at_work)], ExtractionSettings(**settings))[0]

    def kept(self, text, **settings):
        found = self.candidates(text, **settings)
        return [one for one in found if grade(one.confidence, one.veto, MemorySettings()) == "active"]

    def texts(self, text, **settings):
        return [candidate.text for candidate in self.kept(text, **settings)]


@pytest.fixture(scope="session")
def make_reader(tmp_path_factory):
    def make(embedder, corrections=(), cache=None):
        return Reader(Extractor(embedder, cache or tmp_path_factory.mktemp("cache"), corrections))

    return make


@pytest.fixture(scope="session")
def reader(make_reader, embedder):
    return make_reader(embedder)


@pytest.fixture(scope="session")
def keyword_reader(make_reader):
    return make_reader(None)


@pytest.fixture(params=["reader", "keyword_reader"])
def either_reader(request):
    return request.getfixturevalue(request.param)
