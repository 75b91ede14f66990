"""Tables of the timer measurements."""

import math
from statistics import geometric_mean

from results import Results, number, present, table
from timer_plan import EVERYONE, FACES, PAIRS, PEERS, SLEEPERS, TARGET_SIZES, TRAPS, WHEEL, WORKLOADS


def cell(results: Results, contender: str, timers: int, workload: str,
         figure: str = "ns_per_op") -> float:
    return results.median(figure, kind="throughput", contender=contender, timers=timers,
                          workload=workload)


def speedups(results: Results, ours: str, rivals: list[str], sizes: list[int]) -> list[float]:
    """Against the fastest rival in each cell."""
    return present(
        min(present(cell(results, rival, timers, workload) for rival in rivals), default=math.nan)
        / cell(results, ours, timers, workload)
        for timers in sizes for workload in WORKLOADS)


def comparisons(results: Results) -> str:
    def row(title: str, ours: str, rivals: list[str], sizes: list[int]) -> list[str | float]:
        ratios = speedups(results, ours, rivals, sizes)
        if not ratios:
            return [title, "", "", ""]
        return [title, str(len(ratios)), f"{min(ratios):.2f}x", f"{geometric_mean(ratios):.2f}x"]

    return table("How many times faster", ["", "cells", "worst cell", "geometric mean"], [
        row("TimerQueue / fastest of libev, libevent, libuv, Asio", "TimerQueue", PEERS, TARGET_SIZES),
        *(row(f"TimerQueue / hierarchical wheel, {timers:,} timers", "TimerQueue", [WHEEL], [timers])
          for timers in TARGET_SIZES),
        *(row(f"{face} / libev", face, ["libev"], TARGET_SIZES) for face in FACES),
        *(row(f"{ours} / {rival.partition('@')[0]}", ours, [rival], TARGET_SIZES) for ours, rival in PAIRS),
    ])


def by_contender(results: Results, title: str, timers: int, figure: str) -> str:
    return table(title, ["", *WORKLOADS], (
        [name, *(cell(results, name, timers, workload, figure) for workload in WORKLOADS)]
        for name in EVERYONE))


def unequal_work(results: Results, brief: bool) -> list[str]:
    """Cells where a contender fired a different number of timers from TimerQueue.

    On the real clock or with two threads, one stall changes that number, so a brief run cannot judge those.
    """
    return [
        f"{name}, {workload}, {timers:,} timers: {number(100 * theirs)}% fired, not {number(100 * ours)}%"
        for timers in TARGET_SIZES for workload in WORKLOADS for name in EVERYONE
        if not (brief and "@" in name)
        for ours in [cell(results, "TimerQueue", timers, workload, "fired_per_op")]
        for theirs in [cell(results, name, timers, workload, "fired_per_op")]
        if abs(theirs - ours) > 0.1 * ours + 0.001
    ]


def report(results: Results) -> str:
    sizes = sorted(results.values_of("timers", kind="throughput"))
    large = max((size for size in sizes if size in TARGET_SIZES), default=0)
    trap_sizes = results.values_of("timers", kind="trap")

    def worst(name: str, figure: str, kind: str, timers: int) -> float:
        rows = results.matching({"kind": kind, "contender": name, "timers": timers})
        return max((row[figure] for row in rows), default=math.nan)

    return "".join([
        comparisons(results),
        *(by_contender(results, f"Nanoseconds per operation, {timers:,} timers", timers, "ns_per_op")
          for timers in sizes),
        table(f"Memory and pauses, {large:,} timers, worst workload",
              ["", "bytes per timer", "allocations per op", "longest turn, ms", "longest add, ms"],
              ([name, worst(name, "bytes_per_timer", "throughput", large),
                round(worst(name, "allocations_per_op", "throughput", large), 3),
                worst(name, "longest_turn_ms", "pauses", large),
                worst(name, "longest_add_ms", "pauses", large)] for name in EVERYONE)),
        table("On the real clock",
              ["", "median lateness, µs", "99th percentile, µs", "fired early", "idle wake-ups"],
              ([name, *(results.median(figure, kind="lateness", contender=name)
                        for figure in ["median_us", "p99_us", "early"]),
                results.median("wakeups", kind="idle", contender=name)] for name in SLEEPERS)),
        table("Patterns that hurt lazy timers",
              ["", *(f"{what}, {timers:,}" for what in ["ns per op", "bytes per timer"]
                     for timers in trap_sizes)],
              ([name.replace("_", " "),
                *(results.median(figure, kind="trap", contender=name, timers=timers)
                  for figure in ["ns_per_op", "bytes_per_timer"] for timers in trap_sizes)]
               for name in TRAPS)),
    ])
