"""Which of an upstream's routes a MemTether token opens. It is a key to memory, not to the owner's account."""

import re

from memtether.errors import Forbidden
from memtether.server.proxy.upstreams import Target

_INFERENCE = re.compile(
    r"""/v1/(?: (?:chat/)?completions | responses(?:/input_tokens|/compact)? | messages(?:/count_tokens)?
      | embeddings | moderations | rerank | audio/(?:speech|transcriptions|translations)
      | images/(?:generations|edits|variations) )
    | /v1(?:beta|alpha)?/(?:models|tunedModels)/[\w.-]+
      :(?:generateContent|streamGenerateContent|countTokens|embedContent|batchEmbedContents)
    | /api/(?:chat|generate|embed|embeddings|show)""",
    re.X,
)
_MODEL_LISTS = re.compile(r"/v1/models(?:/.+)?|/v1(?:beta|alpha)/models(?:/[\w.-]+)?|/api/(?:tags|ps|version)")
_READING = ("GET", "HEAD")


def require_permitted(method: str, route: str, target: Target, *, read_only: bool, own_key: bool) -> None:
    open_to_all = _MODEL_LISTS if method in _READING else _INFERENCE if method == "POST" else None
    if open_to_all and open_to_all.fullmatch(route):
        return
    if target.has_key and not own_key:
        raise Forbidden(
            f"The key configured for {target.label} serves only inference and the model list. For other routes send "
            "your own key, and MemTether's token in X-MemTether-Token."
        )
    # An upstream with no key, such as Ollama, would take any key at all.
    if read_only and method not in _READING and not target.has_key:
        raise Forbidden(f"A read-only token may not change anything at {target.label}. Use another token.")
