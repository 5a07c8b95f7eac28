import shutil

import pytest

from memtether.inference.loading import export_folder
from memtether.inference.tokenising import open_tokeniser
from memtether.settings import DEFAULT_MODEL


@pytest.mark.usefixtures("embedder")
def test_sentencepiece_gives_the_model_what_its_general_tokenizer_would(tmp_path):
    export = export_folder(DEFAULT_MODEL)
    assert (export / "sentencepiece.model").exists()
    shutil.copy(export / "tokenizer.json", tmp_path)
    light, general = open_tokeniser(export, 64), open_tokeniser(tmp_path, 64)
    for text in (
        "",
        " \n",
        "I’m allergic to peanuts.\r\nWhat wine?",
        "我住在杭州，用 Vue 3 写前端🙂",
        "far too long " * 99,
    ):
        assert light([text]) == general([text])
