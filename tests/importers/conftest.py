import json

import pytest

from memtether.formats import open_export
from memtether.models import ImportedMemory, ImportedMessage


@pytest.fixture
def save(tmp_path):
    """Writes text, bytes or JSON to a file; a list saved as .jsonl gets a line for each item."""

    def save(name, content):
        if name.endswith(".jsonl") and isinstance(content, list):
            content = "".join(json.dumps(line) + "\n" for line in content)
        elif not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def kept():
    """The messages and memories that a path gives."""

    def kept(path, **options):
        records = open_export(path, **options).records()
        return [record for record in records if isinstance(record, ImportedMessage | ImportedMemory)]

    return kept


@pytest.fixture
def chatgpt_chat():
    """Builds a ChatGPT conversation from (id, parent, role, part) nodes, a minute apart."""

    def chat(name, nodes, current=None):
        mapping = {"root": {"parent": None, "message": None}}
        for minute, (key, parent, role, part) in enumerate(nodes):
            message = {
                "author": {"role": role},
                "create_time": 1_767_225_600.0 + 60 * minute,
                "content": {"content_type": "text", "parts": [part]},
            }
            mapping[key] = {"parent": parent, "message": message}
        return {"id": name, "title": name, "mapping": mapping, "current_node": current or nodes[-1][0]}

    return chat
