# SPDX-License-Identifier: GPL-2.0
"""Draws ours against stock as an SVG bar chart."""
from html import escape

LEFT, UNIT, ROW, TOP = 150, 340, 26, 44


def bars(title: str, ratios: dict[str, float]) -> str:
    bottom = TOP + ROW * len(ratios)
    parts = [f'<text x="10" y="24" font-weight="bold">{escape(title)}</text>']
    for index, (name, ratio) in enumerate(ratios.items()):
        y = TOP + ROW * index
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{UNIT * ratio:.0f}" height="{ROW - 6}" fill="#3b7dd8"/>',
            f'<text x="{LEFT + UNIT * max(ratio, 1) + 6:.0f}" y="{y + 15}">{ratio:.2f}</text>',
        ]
    parts += [
        f'<path d="M{LEFT + UNIT} {TOP - 6}V{bottom}" stroke="black" stroke-dasharray="4"/>',
        f'<text x="{LEFT + UNIT}" y="{bottom + 16}" text-anchor="middle">stock</text>',
    ]
    width = LEFT + UNIT * max(1, *ratios.values()) + 60
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom + 28}" '
            'font-family="sans-serif" font-size="13">\n<!-- SPDX-License-Identifier: GPL-2.0 -->\n'
            '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n")
