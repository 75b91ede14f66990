"""The charts of the performance page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

import http_load
import http_plan
import http_report
import timer_plan
import timer_report
from results import Results, number, present

OURS, GREY = "#1f6fd6", "#9aa4b2"
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tickheap", "font.size": 10,
                            "axes.spines.top": False, "axes.spines.right": False})


def bars(axes: Any, title: str, names: Sequence[str], values: Sequence[float], show_names: bool) -> None:
    """The first bar is ours."""
    drawn = axes.barh(range(len(names)), [sum(present([value])) for value in values],
                      color=[OURS] + [GREY] * (len(names) - 1))
    axes.bar_label(drawn, [number(value) for value in values], padding=3)
    axes.set(title=title, xticks=[], xlim=(0, 1.35 * max(present(values))), ylim=(len(names) - 0.4, -0.6))
    axes.set_yticks(range(len(names)), names if show_names else [""] * len(names))
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)


def panels(title: str, rows: int, columns: int, height: float) -> tuple[Any, Any]:
    figure = Figure(figsize=(10, height), layout="constrained")
    figure.suptitle(title, fontweight="bold")
    return figure, figure.subplots(rows, columns, squeeze=False).flat


def save(figure: Any, path: Path) -> None:
    figure.savefig(path, metadata={"Date": None})


def timers(results: Results, folder: Path) -> None:
    def best(names: list[str], size: int, workload: str) -> float:
        return min(present(timer_report.cell(results, name, size, workload) for name in names))

    shown = {"tickheap": ["TimerQueue"], "libev": ["libev"], "libevent": ["libevent", "libevent-common"],
             "libuv": ["libuv"], "Asio": ["Asio"], "wheel (not exact)": [timer_plan.WHEEL]}
    figure, axes = panels("Nanoseconds per operation with a million timers (less is better)", 2, 3, 4.6)
    for index, workload in enumerate(timer_plan.WORKLOADS):
        bars(axes[index], workload, list(shown), [best(names, 1_000_000, workload) for names in shown.values()],
             index % 3 == 0)
    save(figure, folder / "timers.svg")

    figure, axes = panels("Nanoseconds per operation, by number of timers (less is better)", 1, 2, 4)
    sizes = sorted(results.values_of("timers", kind="throughput"))
    for panel, workload in zip(axes, ["keepalive", "expire"]):
        for name in ["TimerQueue", "libev", timer_plan.WHEEL, *timer_plan.CLASSICS]:
            panel.loglog(sizes, [timer_report.cell(results, name, size, workload) for size in sizes], marker="o",
                         label=name, linewidth=3 if name == "TimerQueue" else 1.2, markersize=4)
        panel.set(title=workload, xlabel="live timers")
    axes[1].legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    save(figure, folder / "scaling.svg")


def http(results: Results, folder: Path) -> None:
    figure, axes = panels("Server CPU per request in µs, and the cost of idle connections (less is better)", 2, 4, 4)
    names = [*http_load.FILE_SERVERS, "floor"]
    for index, load in enumerate(http_plan.MAIN):
        bars(axes[index], load, names, [http_report.cpu(results, load, name) for name in names], index % 4 == 0)
    for index, (title, what) in enumerate([("bytes per idle connection", "bytes_per_connection"),
                                           ("p99 lateness, µs", "p99_us"), ("closed early, of 9,000", "early")], 5):
        bars(axes[index], title, names, [results.median(what, kind="idle", server=name) for name in names], False)
    save(figure, folder / "http.svg")
