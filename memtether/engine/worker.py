"""The background thread. Without one, its work rides on ordinary calls."""

import threading
from collections.abc import Callable


class Worker:
    def __init__(self) -> None:
        self.closing = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    def start(self, work: Callable[[], None]) -> None:
        if self._thread is None:
            self._thread = threading.Thread(target=work, name="worker", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        self.closing.set()
        if self._thread:
            self._thread.join()
