"""Render throughput measurements as an SVG bar chart."""

from collections.abc import Mapping

_LEFT_MARGIN, _MAX_BAR_WIDTH, _RIGHT_MARGIN, _ROW_HEIGHT = 130, 440, 70, 26


def render_throughput_svg(throughputs: Mapping[str, Mapping[str, float]]) -> str:
    """Render `throughputs`, the posts per second by dataset and then by system."""
    max_throughput = max(max(by_system.values()) for by_system in throughputs.values())
    elements, y = ['<rect width="100%" height="100%" fill="white"/>'], 0
    for dataset_name, by_system in throughputs.items():
        y += _ROW_HEIGHT + 6
        title = f"{dataset_name.capitalize()} stream: posts per second on one core"
        elements.append(f'<text x="10" y="{y - 8}" font-weight="bold">{title}</text>')
        for system, throughput in by_system.items():
            width = round(_MAX_BAR_WIDTH * throughput / max_throughput, 1)
            color = "#0b62c4" if system == "Codeword" else "#8b949e"
            elements += [
                f'<text x="{_LEFT_MARGIN - 10}" y="{y + 15}" text-anchor="end">{system}</text>',
                f'<rect x="{_LEFT_MARGIN}" y="{y}" width="{width}" height="20" fill="{color}"/>',
                f'<text x="{_LEFT_MARGIN + width + 6:.1f}" y="{y + 15}">{throughput:,.0f}</text>',
            ]
            y += _ROW_HEIGHT
    view_box = f"0 0 {_LEFT_MARGIN + _MAX_BAR_WIDTH + _RIGHT_MARGIN} {y + 8}"
    attributes = f'viewBox="{view_box}" font-family="sans-serif" font-size="13"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>', *elements, "</svg>\n"]
    )
