"""Stated limits, each set well above real use."""

CONTENT_CHARS = 10_000  # one memory
MESSAGE_CHARS = 1_000_000  # one chat message or query
LIVE_MESSAGE_CHARS = 50_000  # of a longer one from a hook or the proxy, only the ends are kept
NAME_CHARS = 200  # a namespace, tag, owner, client or attribute name
TAGS = 50  # on one memory
ATTRIBUTES = 50  # on one memory
REVIEWED = 100_000  # suggestions or memories in one call
INVITATION_MINUTES = 30 * 24 * 60
TOP_K = 1_000
REST_BODY_BYTES = 16 * 2**20
UPLOAD_BYTES = 2 * 2**30  # a file sent to be imported
PROXY_BODY_BYTES = 128 * 2**20  # carries images and very long histories
JSON_DEPTH = 200
REST_JSON_VALUES = 200_000  # in one request; parsed, a tiny value takes many times its size
PROXY_JSON_VALUES = 2_000_000
UNPACKED_ARCHIVE_BYTES = 8 * 2**30
IMPORT_RECORD_CHARS = 64 * 2**20  # one conversation or line of an imported file
WORKBOOK_BYTES = 100 * 2**20  # one Excel workbook, unpacked
NOTES_CHARS = 2_000_000  # one Markdown file
NAMESPACES = 1_000  # in one search
