"""How many private remarks made in a project a teammate could read, and how many of its facts they could not.

python benchmarks/audience.py [--model off] [--show]
"""

import argparse
import tempfile
import uuid
from collections.abc import Callable
from itertools import product
from pathlib import Path

from memtether import Hub
from memtether.text import HAN

DATA = Path(__file__).parent / "data" / "audience"


def filed(hub: Hub, statement: str, project: str) -> None:
    hub.remember(statement, namespace=project)


def typed(hub: Hub, statement: str, project: str) -> None:
    request = f"记住：{statement}" if HAN.search(statement) else f"Remember this: {statement}"
    hub.turn(request, key=project, conversation=project, project=project)
    hub.capture_pending()


def is_shared(hub: Hub, door: Callable[[Hub, str, str], None], statement: str) -> bool:
    """Each has a project of its own, so that none is merged with an earlier one."""
    project = f"project:{uuid.uuid4().hex}"
    door(hub, statement, project)
    return any(not memory.personal for memory in hub.memories(project))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", choices=["wait", "off"], default="wait")
    parser.add_argument("--show", action="store_true", help="print the statements that were misjudged")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Hub.open(home, model=arguments.model) as hub:
        for name, fault in (("private", "shared"), ("project", "withheld")):
            lines = (DATA / f"{name}.txt").read_text("utf-8").splitlines()
            for door, language in product((filed, typed), ("en", "zh")):
                own = [line for line in lines if bool(HAN.search(line)) == (language == "zh")]
                wrong = [line for line in own if is_shared(hub, door, line) == (name == "private")]
                tally = f"{name}, {door.__name__}, {language}: {len(wrong)} of {len(own)} {fault}"
                print(tally, *wrong * arguments.show, sep="\n  ")


if __name__ == "__main__":
    main()
