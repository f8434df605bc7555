# SPDX-License-Identifier: GPL-2.0
"""Draws the manual's charts as SVG."""
from html import escape

LEFT, UNIT, ROW, TOP = 150, 340, 26, 44


def document(title: str, width: float, height: float, parts: list[str]) -> str:
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
            'font-family="sans-serif" font-size="13">\n<!-- SPDX-License-Identifier: GPL-2.0 -->\n'
            '<rect width="100%" height="100%" fill="white"/>\n'
            f'<text x="10" y="24" font-weight="bold">{escape(title)}</text>\n' + "\n".join(parts) + "\n</svg>\n")


def bars(title: str, ratios: dict[str, float]) -> str:
    bottom = TOP + ROW * len(ratios)
    parts: list[str] = []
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
    return document(title, LEFT + UNIT * max(1, *ratios.values()) + 60, bottom + 28, parts)


def steps(title: str, series: dict[str, list[float]]) -> str:
    """Two series, with a value for each second."""
    left, second, bottom = 50, 45, 260
    most = max(map(max, series.values()))
    count = max(map(len, series.values()))
    scale = (bottom - TOP) / most
    parts = [f'<text x="{left + second * at}" y="{bottom + 18}" text-anchor="middle">{at} s</text>'
             for at in range(0, count + 1, 2)]
    for value in range(0, int(most) + 1, 100):
        y = bottom - scale * value
        parts += [f'<path d="M{left} {y:.0f}h{second * count}" stroke="#ddd"/>',
                  f'<text x="{left - 8}" y="{y + 4:.0f}" text-anchor="end">{value}</text>']
    for (name, values), colour in zip(series.items(), ("#c0392b", "#3b7dd8"), strict=True):
        heights = [round(bottom - scale * value) for value in values]
        path = "".join(f"V{y}h{second}" for y in heights)
        parts += [f'<path d="M{left} {heights[0]}{path}" fill="none" stroke="{colour}" stroke-width="2"/>',
                  f'<text x="{left + second * count // 2}" y="{heights[count // 2] - 8}" text-anchor="middle" '
                  f'fill="{colour}">{escape(name)}</text>']
    return document(title, left + second * count + 30, bottom + 30, parts)
