"""Text to vectors, with a sentence-transformers model that is exported once and then runs without torch."""

import os

from memtether.inference.loading import load_embedder, load_pair_reader, load_reranker, load_span_reader
from memtether.inference.protocols import Embedder, Reranker, Vectors
from memtether.inference.runtime import PairReader, SpanReader

__all__ = [
    "Embedder",
    "PairReader",
    "Reranker",
    "SpanReader",
    "Vectors",
    "load_embedder",
    "load_pair_reader",
    "load_reranker",
    "load_span_reader",
]

# Both libraries report on their use unless told otherwise before they are imported, which is only ever done lazily.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
