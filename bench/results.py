"""What both benchmarks share: a results file, a progress line, and tables."""

import json
import math
import os
import platform
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Key = dict[str, Any]
Figures = dict[str, float]


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(":", 1)[1].strip() for line in lines if line.startswith("model name")]
    kernel = ".".join(platform.release().split(".")[:2])
    return f"{os.cpu_count()} cores of {models[0] if models else platform.machine()}, Linux {kernel}"


@dataclass
class Results:
    """Measurements, each a key and its figures. Saved after each one, so that a run can resume."""

    path: Path
    machine: str = field(default_factory=describe_machine)
    rows: list[dict[str, Any]] = field(default_factory=list)

    @staticmethod
    def load(path: Path) -> "Results":
        return Results(path, **json.loads(path.read_text()))

    def save(self) -> None:
        rows = ",\n".join(json.dumps(row) for row in self.rows)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(f'{{"machine": {json.dumps(self.machine)}, "rows": [\n{rows}\n]}}\n')

    def matching(self, key: Key) -> list[dict[str, Any]]:
        return [row for row in self.rows if key.items() <= row.items()]

    def median(self, figure: str, **key: Any) -> float:
        """The median over repeats, or NaN if there are none."""
        values = [row[figure] for row in self.matching(key) if figure in row]
        return float(statistics.median(values)) if values else math.nan

    def values_of(self, name: str, **key: Any) -> list[Any]:
        return list(dict.fromkeys(row[name] for row in self.matching(key) if name in row))

    def take(self, plan: Sequence[Key], measure: Callable[[Key], Figures]) -> None:
        """Takes, in order, the planned measurements that are not here yet."""
        start = time.monotonic()
        for number, key in enumerate(plan, 1):
            if self.matching(key):
                continue
            if sys.stderr.isatty() or number % 50 == 1:
                what = " ".join(str(value) for value in key.values())
                line = f"[{number}/{len(plan)}, {time.monotonic() - start:.0f} s] {what}"
                print(f"\r{line[:79]}\033[K" if sys.stderr.isatty() else line + "\n",
                      end="", file=sys.stderr, flush=True)
            self.rows.append(key | measure(key))
            self.save()
        print(file=sys.stderr)


def present(values: Iterable[float]) -> list[float]:
    return [value for value in values if not math.isnan(value)]


def number(value: float) -> str:
    if math.isnan(value):
        return ""
    if value == 0 or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.{min(max(1 - math.floor(math.log10(abs(value))), 0), 3)}f}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """A Markdown table that also reads well in a terminal. Rows with no figures are left out."""
    cells = [[cell if isinstance(cell, str) else number(cell) for cell in row] for row in rows]
    cells = [row for row in cells if any(row[1:])]
    if not cells:
        return ""
    widths = [max(3, *(len(row[i]) for row in [header, *cells])) for i in range(len(header))]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(row: Sequence[str]) -> str:
        padded = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        return "| " + " | ".join(padded) + " |\n"

    return f"### {title}\n\n" + "".join(map(line, [header, rule, *cells])) + "\n"
