"""Geometry for web/day_chart.html: a bar a day or week, stacked by series."""

from collections.abc import Mapping
from datetime import date
from typing import Any

# Heights are pixels and widths are percentages, so that labels keep their size on a phone.
_HEIGHT, _TOP, _BOTTOM = 170, 10, 148
_COLOURS = 6


def day_chart(
    days: Mapping[date, Mapping[str, int]], titles: Mapping[str, str], colours: Mapping[str, int] | None = None
) -> dict[str, Any]:
    """`days` gives each day's amounts by series, oldest first; without `colours`, the order of `titles` gives them."""
    colours = colours or {name: min(number, _COLOURS) for number, name in enumerate(titles, 1)}
    highest = _round_top(max(sum(amounts.values()) for amounts in days.values()))
    pitch = 100 / len(days)
    bars = []
    for index, (day, amounts) in enumerate(days.items()):
        top = _BOTTOM
        for name in filter(amounts.get, titles):
            height = max(round((_BOTTOM - _TOP) * amounts[name] / highest), 1)
            top -= height
            box = {"x": f"{(index + 0.18) * pitch:.2f}%", "y": top, "width": f"{pitch * 0.64:.2f}%", "height": height}
            bars.append(box | {"colour": colours[name], "label": f"{day} · {titles[name]}: {amounts[name]:,}"})
    labelled = list(enumerate(days))[:: -max(len(days) // 4, 1)]
    return {
        "height": _HEIGHT,
        "bars": bars,
        "levels": [(_BOTTOM, "0"), ((_TOP + _BOTTOM) // 2, _short(highest // 2)), (_TOP, _short(highest))],
        "dates": [(f"{(index + 0.5) * pitch:.2f}%", f"{day:%m-%d}") for index, day in labelled],
        "legend": [(colours[name], titles[name]) for name in titles if any(each.get(name) for each in days.values())],
    }


def _round_top(amount: int) -> int:
    """The axis ends at a round number whose half is round too."""
    unit: int = 10 ** (len(str(max(amount - 1, 0))) - 1)
    return next(step * unit for step in (2, 4, 6, 8, 10) if step * unit >= amount)


def _short(amount: int) -> str:
    return f"{amount // 10**6}M" if amount >= 10**6 else f"{amount // 1000}k" if amount >= 1000 else str(amount)
