"""A map of the embeddings, with its topics and near-duplicates."""

import functools
import json
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from memtether.analytics import style
from memtether.analytics.view import View
from memtether.inference import Vectors
from memtether.text import content_words

MAPPED = 500  # laying out more takes several seconds
FEWEST = 5
NEAR_DUPLICATE = 0.9

_MOST_TOPICS = 10
_TOPIC_TINT = "rgba(148, 163, 184, 0.1)"


def embedded(view: View, ids: Sequence[str]) -> pd.DataFrame:
    """The first few hundred of these memories, as far as the present model has embedded them, with unit vectors."""
    table = view.look_up(
        """SELECT id, content, type, hex(vector) AS vector FROM memories JOIN memories_vectors USING (key)
        WHERE id IN (SELECT value FROM json_each($ids)) AND model = (SELECT value FROM meta WHERE name = 'model')
        ORDER BY key""",
        ids=json.dumps(list(ids[:MAPPED])),
    )
    vectors = [np.frombuffer(bytes.fromhex(each), np.float16).astype(np.float32) for each in table["vector"]]
    return table.assign(vector=pd.Series([each / np.linalg.norm(each) for each in vectors], dtype=object))


def near_duplicates(rows: pd.DataFrame, similarity: float = NEAR_DUPLICATE, limit: int = 100) -> pd.DataFrame:
    """The pairs among `embedded` whose cosine reaches `similarity`, closest first."""
    vectors = _matrix(rows)
    cosines = np.triu(vectors @ vectors.T, 1)
    first, second = np.nonzero(cosines >= similarity)
    pairs = {
        f"{side}{name}": rows[name].to_numpy()[places]
        for side, places in (("", first), ("twin_", second))
        for name in ("id", "content")
    }
    return pd.DataFrame(pairs | {"similarity": cosines[first, second]}).nlargest(limit, "similarity")


def layout(rows: pd.DataFrame) -> pd.DataFrame:
    """`embedded`, which needs five rows or more, with a place (t-SNE) and a topic (k-means) for each memory."""
    vectors = _matrix(rows)
    places, clusters = _placed(vectors.tobytes(), len(vectors))
    words = [{word for word in content_words(text) if len(word) > 1 and word.isalpha()} for text in rows["content"]]
    everywhere = Counter(word for each in words for word in each)
    names = {}
    for cluster in set(clusters):
        here = Counter(word for each, own in zip(words, clusters, strict=True) if own == cluster for word in each)
        telling = sorted(here, key=lambda word: (-(here[word] ** 2) / (everywhere[word] + 1), word))
        names[cluster] = " · ".join(telling[:2])
    return rows.assign(x=places[:, 0], y=places[:, 1], topic=[names[cluster] for cluster in clusters])


def map_chart(view: View, rows: pd.DataFrame) -> go.Figure:
    """`layout` as points coloured by type. Near-duplicates are joined, and each point's custom data is its id."""
    placed, chart = layout(rows).set_index("id"), style.figure("", "", 520)
    ends = near_duplicates(rows)[["id", "twin_id"]].to_numpy()
    x, y = ([each for pair in ends for each in (*placed.loc[pair, axis], None)] for axis in "xy")
    line = {"color": style.WARM, "width": 3}
    chart.add_scatter(x=x, y=y, mode="lines", line=line, name=view.t("Near-duplicates"), hoverinfo="skip")
    for name, label, colour in style.types_in(view, placed["type"]):
        own = placed[placed["type"] == name]
        chart.add_scatter(
            x=own["x"],
            y=own["y"],
            mode="markers",
            name=label,
            marker={"size": 11, "color": colour, "opacity": 0.8},
            customdata=own.index.tolist(),
            text=list(map(style.hover, own["content"])),
            hoverinfo="text",
        )
    margin = (placed[["x", "y"]].max() - placed[["x", "y"]].min()) * [0.01, 0.022]
    for topic, own in placed.groupby("topic"):
        label = f"<b>{style.as_text(str(topic), 40)}</b>"
        (x0, y0), (x1, y1) = own[["x", "y"]].min() - margin, own[["x", "y"]].max() + margin
        chart.add_shape(type="rect", x0=x0, y0=y0, x1=x1, y1=y1, layer="below", line_width=0, fillcolor=_TOPIC_TINT)
        chart.add_annotation(x=(x0 + x1) / 2, y=y1, yanchor="bottom", text=label, showarrow=False, font_size=13)
    return chart.update_layout(xaxis_visible=False, yaxis_visible=False)  # the axes of t-SNE mean nothing


def _matrix(rows: pd.DataFrame) -> Vectors:
    return np.array(rows["vector"].tolist(), dtype=np.float32) if len(rows) else np.zeros((0, 1), np.float32)


@functools.lru_cache(4)
def _placed(packed: bytes, count: int) -> tuple[Vectors, list[int]]:
    from sklearn.cluster import KMeans  # takes a second to import
    from sklearn.manifold import TSNE

    vectors = np.frombuffer(packed, np.float32).reshape(count, -1)
    perplexity = min(30, max(2, count // 8))
    places = TSNE(perplexity=perplexity, metric="cosine", init="random", max_iter=500, random_state=0).fit_transform(
        vectors - vectors.mean(axis=0)
    )
    topics = min(_MOST_TOPICS, max(1, count // 10), len(np.unique(places, axis=0)))
    return places, KMeans(topics, n_init=3, random_state=0).fit_predict(places).tolist()
