"""The shipped weights and lexicons, and the examples that `retrain` or another embedder learns from."""

from pathlib import Path

ASSETS = Path(__file__).parent
