"""What the other processes of these tests do: `child.py ROLE HOME [ARGUMENT...]`. Each line printed is JSON."""

import contextlib
import itertools
import json
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
from pathlib import Path

from memtether import Hub, limits
from memtether.errors import MemTetherError, StaleVersion
from memtether.store.sqlite import migrate


def tell(value):
    # In one write: a kill must not fall between a line and its end.
    print(f"{json.dumps(value)}\n", end="", flush=True)


def outcome(call, *arguments, **options):
    """`ok`, or the error's class and message."""
    try:
        call(*arguments, **options)
    except MemTetherError as error:
        return f"{type(error).__name__}: {error}"
    return "ok"


def one_of_many(home, name, barrier):
    barrier.wait()
    with Hub.open(home, model="off") as hub:
        for number in range(4):
            memory = hub.remember(f"Locker {name}x{number} is empty", namespace=f"room{number}")
            hub.correct(memory.id, f"Locker {name}x{number} is full", expected_version=1)
            assert hub.search(f"{name}x{number}", memory.namespace)[0].memory.id == memory.id
        contested = hub.remember("The lockers are by the door")
        barrier.wait()
        with contextlib.suppress(StaleVersion):
            tell(hub.correct(contested.id, f"The lockers belong to {name}", expected_version=1).content)


def crowd(home, size):
    """Forks, so that Python starts only once."""
    with tempfile.TemporaryDirectory() as scratch, Hub.open(scratch, model="off") as hub:
        for state in ("empty", "full"):
            hub.remember(f"This locker is {state}, and loads what the forks need")
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(int(size), timeout=120)
    processes = [forking.Process(target=one_of_many, args=(home, f"p{n}", barrier)) for n in range(int(size))]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    tell([process.exitcode for process in processes])


def kill_after(seconds):
    threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGKILL)).start()


def writes(home, name, seconds):
    with Hub.open(home) as hub:
        for number in itertools.count():
            memory = hub.remember(f"Locker {name}x{number} is empty", namespace=f"{name}-{number}")
            hub.correct(memory.id, f"Locker {name}x{number} is full")
            tell(memory.id)
            if number % 3 == 2:
                hub.erase(hub.remember(f"A slip of paper {name}x{number}", namespace="slips").id)
            if not number:
                kill_after(seconds)


def capture(home, name, seconds):
    with Hub.open(home) as hub:
        for number in itertools.count():
            text = f"Remember that locker {name}x{number} is mine."
            hub.turn(text, key=text, conversation=name, namespace=f"{name}-{number}")
            tell(f"{name}-{number}")
            if number % 2 == 0:
                hub.capture_pending()
            if not number:
                kill_after(seconds)


def history(name):
    return [{"id": str(number), "text": f"Remember that locker {name}x{number} is mine."} for number in range(12)]


def importing(home, name, seconds):
    from memtether.engine import importer

    importer._BATCH = 3
    with Hub.open(home) as hub:
        hub.observe("Warming up", "elsewhere")
        kill_after(seconds)
        for number in itertools.count():
            tell(f"{name}-{number}")
            hub.import_messages(history(f"{name}-{number}"), f"{name}-{number}")


def migration(home, name, seconds):
    import filelock  # noqa: F401 - loaded before the timer starts

    migrate.MIGRATIONS += sorted(Path(home).parent.glob("*.sql"))
    kill_after(seconds)
    Hub.open(home).close()
    signal.pause()


def doomed(home):
    """Run each requested role in a fork that is killed, so that Python starts only once."""
    with Hub.open(home) as hub:
        hub.observe("Remember that this loads what the forks need.", "elsewhere")
    for line in sys.stdin:
        role, *arguments = json.loads(line)
        if not (pid := os.fork()):
            globals()[role](*arguments)
        tell({"signal": os.WTERMSIG(os.waitpid(pid, 0)[1])})


def disk_full(home):
    with Hub.open(home) as hub:
        stored = [hub.remember("The kettle is copper").content]
        hub.turn("Remember that I play the oboe.", key="1", conversation="chat")
        _, highest = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (Path(home, "memory.db-wal").stat().st_size + 200_000, highest))
        for number in itertools.count():
            content = f"Crate {number} holds " + "straw " * 1000
            if (error := outcome(hub.remember, content, namespace=f"crate{number}")) != "ok":
                break
            stored.append(content.strip())
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, highest))
        report = {"error": error, "stored": stored, "found": len(hub.search("kettle")), "backup": outcome(hub.backup)}
        report["problems"] = hub.health().problems
        resource.setrlimit(resource.RLIMIT_FSIZE, (highest, highest))
        report["afterwards"] = [outcome(hub.remember, "The lamp is brass"), len(hub.search("oboe")), hub.health().ok]
        tell(report)


def read_only(home):
    with Hub.open(home) as hub:
        hub.remember("The kettle is copper")
    os.chdir(home)
    home, paths = Path.cwd(), [Path(), *Path().iterdir()]
    for path in paths:
        path.chmod(0o555)
    if root := os.geteuid() == 0:  # who may write anywhere
        os.seteuid(65534)
    tell(outcome(lambda: Hub.open(home).remember("The lamp is brass")))
    tell(outcome(Hub.open, home / "new"))
    if root:
        os.seteuid(0)
    for path in [Path(), *Path().iterdir()]:
        path.chmod(0o700)


def past_limits(home):
    with Hub.open(home) as hub:
        hub.observe("Remember that this loads what is needed.")
        used = int(Path("/proc/self/statm").read_text(encoding="ascii").split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 300 * 2**20,) * 2)
        huge, many = "word " * 20_000_000, [str(number) for number in range(5000)]
        refused = [outcome(call, huge) for call in (hub.remember, hub.observe, hub.search, hub.context, hub.get)]
        refused += [
            outcome(hub.turn, huge, key="1", conversation="chat"),
            outcome(hub.search, "kettle", namespace=huge),
            outcome(hub.search, "kettle", namespace=many),
            outcome(hub.search, "kettle", top_k=10**9),
            outcome(hub.remember, "The kettle", tags=many),
            outcome(hub.remember, "The kettle", attributes=dict.fromkeys(many, "")),
            outcome(hub.remember, "The kettle", attributes={"note": huge}),
        ]
        longest = "word " * (limits.MESSAGE_CHARS // 5)
        accepted = [outcome(call, longest) for call in (hub.observe, hub.search)]
        tell({"refused": refused, "accepted": [*accepted, outcome(hub.remember, longest[: limits.CONTENT_CHARS])]})


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
