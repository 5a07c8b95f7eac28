"""Other tools' files as a stream of messages and memories. Nothing here touches the store."""

from memtether.formats.choices import Ambiguous
from memtether.formats.export import Export, Preview, Progress, open_export, preview
from memtether.formats.plain import plain_message

__all__ = ["Ambiguous", "Export", "Preview", "Progress", "open_export", "plain_message", "preview"]
