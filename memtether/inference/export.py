"""The one-time download of a model and its export to 8-bit ONNX. Runs as a child process.

Progress goes to stderr. On failure, stdout holds the cause.
"""

import contextlib
import json
import logging
import os
import shutil
import sys
import tempfile
import threading
import time
import warnings
from pathlib import Path
from typing import Any

from memtether.inference.adapters import Adapter, shipped_adapters
from memtether.inference.loading import local_folder
from memtether.inference.pairs import pair_inputs
from memtether.inference.runtime import GRAPH, MANIFEST
from memtether.inference.tokenising import add_sentencepiece

_MAX_TOKENS = 512
_MIN_AGREEMENT = 0.97  # cosine between the export's vectors and the original's
_PROBES = ["We deploy on Tuesdays, after the review.", "支付模块已完成，下一步做退款回调", "tea"]
_ODD_TEXT = " Ｎaïve  CAFÉ\n\tdon’t 🙂 𠮷 x_1==0.5; "
_OTHER_FORMATS = ["*.onnx*", "onnx/*", "openvino/*", "*.h5", "*.msgpack", "*.ot", "*.gguf", "*.md", ".git*"]


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def download(model: str) -> str:
    if local := local_folder(model):
        return str(local)
    from huggingface_hub import constants, snapshot_download

    if constants.HF_HUB_OFFLINE:
        return snapshot_download(model, ignore_patterns=[*_OTHER_FORMATS, "*.bin"])
    files = snapshot_download(model, ignore_patterns=_OTHER_FORMATS, dry_run=True)
    if any(file.filename.endswith(".safetensors") for file in files):
        files = [file for file in files if not file.filename.endswith(".bin")]
    if size := sum(file.file_size or 0 for file in files if file.will_download):
        _say(f"Downloading {model} ({size / 1e6:.0f} MB), once.")
    return snapshot_download(model, allow_patterns=[file.filename for file in files])


def _write_graph(graph: Any, sample: dict[str, Any], path: Path, *, mapped: bool = False) -> None:
    """The weights of a `mapped` graph go in a file of their own, of which only what is used enters memory."""
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic

    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        full = f"{scratch}/full.onnx"
        axes = {name: {0: "batch", 1: "tokens"} for name in sample} | {"output": {0: "batch"}}
        torch.onnx.export(
            graph.eval(),
            tuple(sample.values()),
            full,
            input_names=list(sample),
            output_names=["output"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        # Seven-bit weights cannot overflow on processors without VNNI.
        quantize_dynamic(
            full,
            path,
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            use_external_data_format=mapped,
        )


def export_adapted(model: str, adapter: Adapter, source: str, folder: Path) -> None:
    from memtether.inference.adapting import adapted, padded

    sample = padded([pair_inputs(range(size), range(3)) for size in (4, 7)])  # only the shapes count
    _write_graph(adapted(model, adapter, source), sample, folder / f"{adapter}.onnx", mapped=True)


def export(kind: str, source: str, folder: Path) -> dict[str, Any]:
    import torch
    from sentence_transformers import CrossEncoder, SentenceTransformer

    loader = SentenceTransformer if kind == "embedder" else CrossEncoder
    model = loader(source, device="cpu", model_kwargs={"dtype": torch.float32}).eval()
    tokenizer = model.tokenizer
    sample = dict(tokenizer(_PROBES, padding=True, return_tensors="pt"))
    manifest = {"max_tokens": min(getattr(model, "max_seq_length", None) or _MAX_TOKENS, _MAX_TOKENS)}

    class Graph(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model if kind == "embedder" else model.model

        def forward(self, *tensors: Any) -> Any:
            inputs = dict(zip(sample, tensors, strict=True))
            return self.model(inputs)["sentence_embedding"] if kind == "embedder" else self.model(**inputs).logits

    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    _write_graph(Graph(), sample, folder / GRAPH)
    if kind == "embedder":
        from memtether.inference.runtime import OnnxEmbedder

        add_sentencepiece(Path(source), folder, manifest["max_tokens"], [*_PROBES, _ODD_TEXT])
        original = model.encode(_PROBES, normalize_embeddings=True)
        agreement = (OnnxEmbedder("", folder, manifest).embed(_PROBES) * original).sum(axis=1).min()
        if agreement < _MIN_AGREEMENT:
            raise ValueError(f"its export gives other vectors (cosine {agreement:.2f})")
    return manifest


def _end_with_parent() -> None:
    """The parent reads stdout for as long as it lives, so a failed write means that nobody waits for the model."""
    with contextlib.suppress(OSError):
        while True:
            time.sleep(0.25)
            os.write(1, b" ")
    os._exit(1)


def main(kind: str, model: str, target: str) -> None:
    source = download(model)
    _say(f"Preparing {model} to run without torch, once. This takes a minute or so.")
    folder = Path(target)
    if folder.exists():
        shutil.rmtree(folder)  # what an interrupted export left
    folder.mkdir()
    manifest = export(kind, source, folder)
    for adapter in shipped_adapters(model):
        export_adapted(model, adapter, source, folder)
    from memtether.home import write_atomically

    write_atomically(folder / MANIFEST, json.dumps(manifest).encode())


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the tracer's notes are for model authors
    logging.disable(logging.WARNING)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        with contextlib.redirect_stdout(sys.stderr):
            main(*sys.argv[1:])
    except Exception as failure:  # noqa: BLE001 - the parent raises it, with the remedy
        cause = str(failure).strip().partition("\n")[0]
        sys.stdout.buffer.write(f"{type(failure).__name__}: {cause}".encode())
        sys.exit(1)
