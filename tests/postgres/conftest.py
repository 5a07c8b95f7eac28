import contextlib

import pytest

from memtether import Hub


@pytest.fixture
def store(new_store):
    return new_store()


@pytest.fixture
def open_home(tmp_path):
    """Opens a home with no model, on a store if one is named."""
    with contextlib.ExitStack() as opened:

        def open_home(name, url=None, **options):
            (home := tmp_path / name).mkdir(exist_ok=True)
            if not (home / "config.yaml").exists():
                model = "" if "embedder" in options else "embedding: {model: null}\n"
                storage = f"storage: {{url: '{url}'}}\n" if url else ""
                (home / "config.yaml").write_text(f"{model}{storage}http: {{port: 8900}}\n", encoding="utf-8")
            return opened.enter_context(Hub.open(home, **options))

        yield open_home


@pytest.fixture
def pair(open_home, store):
    """Two homes on one store, as two machines would be."""
    return open_home("one", store), open_home("two", store)
