"""Render the precision-recall plot of an evaluation report as SVG."""

from codeword.evaluation.report import EvaluationReport, SystemMetrics

_LEFT_MARGIN, _TOP_MARGIN, _PLOT_SIZE = 60, 40, 400


def render_precision_recall_svg(report: EvaluationReport) -> str:
    """Return an SVG of `report.curve`, with the operating points of detector and baseline."""
    elements = ['<rect width="100%" height="100%" fill="white"/>']
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = _to_pixel_coordinates(tick, tick)
        grid_lines = f"M{x} {_TOP_MARGIN}v{_PLOT_SIZE}M{_LEFT_MARGIN} {y}h{_PLOT_SIZE}"
        elements += [
            f'<path d="{grid_lines}" stroke="#ddd"/>',
            f'<text x="{x}" y="{_TOP_MARGIN + _PLOT_SIZE + 18}">{tick}</text>',
            f'<text x="{_LEFT_MARGIN - 16}" y="{y + 4}">{tick}</text>',
        ]
    coordinates = (_to_pixel_coordinates(point.recall, point.precision) for point in report.curve)
    points = " ".join(f"{x},{y}" for x, y in coordinates)
    center_x, center_y = _to_pixel_coordinates(0.5, 0.5)
    elements += [
        f'<polyline points="{points}" fill="none" stroke="#0b62c4" stroke-width="2"/>',
        _render_marker(report.codeword, "Codeword at its thresholds", "#0b62c4", legend_row=0),
        _render_marker(report.keyword_list, "Keyword list", "#c2410c", legend_row=1),
        f'<text x="{center_x}" y="22">Precision and recall on {report.label_count:,} labels</text>',
        f'<text x="{center_x}" y="{_TOP_MARGIN + _PLOT_SIZE + 40}">Recall</text>',
        f'<text transform="translate(18 {center_y}) rotate(-90)">Precision</text>',
    ]
    attributes = (
        'viewBox="0 0 490 495" font-family="sans-serif" font-size="13" text-anchor="middle"'
    )
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>', *elements, "</svg>\n"]
    )


def _to_pixel_coordinates(recall: float, precision: float) -> tuple[float, float]:
    x, y = _LEFT_MARGIN + recall * _PLOT_SIZE, _TOP_MARGIN + (1 - precision) * _PLOT_SIZE
    return round(x, 1), round(y, 1)


def _render_marker(metrics: SystemMetrics, name: str, color: str, legend_row: int) -> str:
    """Render the operating point of `metrics`, and its legend entry `name` in `legend_row`."""
    if metrics.precision is None or metrics.recall is None:
        return ""
    x, y = _to_pixel_coordinates(metrics.recall, metrics.precision)
    legend_x, legend_y = _to_pixel_coordinates(0.04, 0.12 - 0.06 * legend_row)
    return (
        f'<g fill="{color}"><circle cx="{x}" cy="{y}" r="5"/>'
        f'<text x="{legend_x}" y="{legend_y}" text-anchor="start">&#9679; {name}</text></g>'
    )
