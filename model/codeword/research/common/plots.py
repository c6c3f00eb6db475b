"""Write an experiment's plots as SVG."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from codeword.research.common.metrics import Estimate

type Points = Sequence[Sequence[float]]


def write_interval_plot(
    path: Path, title: str, values_by_system: Mapping[str, tuple[Estimate, float | None]]
) -> None:
    """Plot each estimate in `values_by_system`, with its interval and its published value."""
    figure = Figure((7, 1.4 + 0.3 * len(values_by_system)), layout="constrained")
    axes = figure.subplots()
    systems = list(values_by_system)
    estimates, published_values = zip(*values_by_system.values(), strict=True)
    lows = [estimate.low for estimate in estimates]
    highs = [estimate.high for estimate in estimates]
    values = [estimate.value for estimate in estimates]
    axes.hlines(systems, lows, highs)
    axes.plot(values, systems, "o", label="here, with its 95% interval")
    axes.plot(np.array(published_values, float), systems, "x", label="published")
    axes.invert_yaxis()
    axes.set_title(title)
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2)
    _save_figure(figure, path)


def write_tsne_plot(path: Path, panels: Mapping[str, tuple[Points, Sequence[str]]]) -> None:
    """Plot `panels`, which maps titles to vectors and labels. A label has one color throughout."""
    row_count = math.ceil(len(panels) / 2)
    figure = Figure((11, 5 * row_count), layout="constrained")
    all_labels = sorted({label for _, labels in panels.values() for label in labels})
    palette = [*mpl.color_sequences["tab20"], *mpl.color_sequences["tab20b"]]
    colors = {label: palette[index % len(palette)] for index, label in enumerate(all_labels)}
    for panel_number, (title, (vectors, labels)) in enumerate(panels.items(), 1):
        tsne = TSNE(perplexity=min(30, len(labels) / 4), metric="cosine", random_state=0)
        positions = tsne.fit_transform(np.array(vectors))
        axes = figure.add_subplot(row_count, 2, panel_number, title=title, xticks=[], yticks=[])
        axes.scatter(positions[:, 0], positions[:, 1], s=14, c=[colors[label] for label in labels])
        for label in dict.fromkeys(labels):
            x, y = np.median(positions[np.array(labels) == label], axis=0)
            axes.text(x, y, label, fontsize=7, ha="center", va="bottom", parse_math=False)
    _save_figure(figure, path)


def _save_figure(figure: Figure, path: Path) -> None:
    """Write `figure` to `path` reproducibly, with text elements instead of glyph outlines."""
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "codeword"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
