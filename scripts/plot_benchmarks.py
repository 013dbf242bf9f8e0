"""Draws docs/images/counters.svg from the table of counters in docs/benchmarks.md."""

import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
ROW = re.compile(r"^\| `?([\w-]+)`?[^|]* \| (\d+) \| (\d+) \|$", re.MULTILINE)
SERIES = [("new text", "#2563eb"), ("seen before", "#93b4f5")]
# In pixels: where the bars start, the longest bar, and the height of a row of bars.
LEFT = 110
WIDTH = 480
BAR = 18


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR - 3}" fill="{colour}"/>'


def chart(rows: list[tuple[str, list[int]]]) -> str:
    scale = WIDTH / max(speed for _, speeds in rows for speed in speeds)
    shapes = [text(10, 22, "o200k_base, MB/s on one core")]
    for place, (name, colour) in enumerate(SERIES):
        shapes += [bar(380 + 110 * place, 10, 14, colour), text(400 + 110 * place, 22, name)]
    for place, (name, speeds) in enumerate(rows):
        top = 44 + place * 48
        shapes.append(text(LEFT - 10, top + BAR + 3, name, "end"))
        for row, (speed, (_, colour)) in enumerate(zip(speeds, SERIES, strict=True)):
            y = top + row * BAR
            shapes += [bar(LEFT, y, speed * scale, colour), text(LEFT + speed * scale + 6, y + 12, str(speed))]
    size = f'width="640" height="{44 + 48 * len(rows)}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    section = (DOCS / "benchmarks.md").read_text(encoding="utf-8").split("## Counting")[1].split("![")[0]
    table = [(name, [int(new), int(seen)]) for name, new, seen in ROW.findall(section)]
    (DOCS / "images" / "counters.svg").write_text(chart(table), encoding="utf-8")
