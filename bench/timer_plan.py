"""Which timer measurements each mode takes, and how one is taken."""

import json
import os
import subprocess
from pathlib import Path

from results import Figures, Key

WORKLOADS = ["keepalive", "phases", "rpc", "scatter", "expire", "burst"]
TARGET_SIZES = [1_000, 50_000, 1_000_000]

PEERS = ["libev", "libevent", "libevent-common", "libuv", "Asio"]
WHEEL = "hierarchical-wheel"
CLASSICS = ["sorted-list", "red-black-tree", "textbook", "single-wheel"]
FACES = ["Timer", "PeriodicTimer", "EventLoop", "sleep_until"]
# Each of ours beside the textbook class in the same situation. A suffix picks the situation.
PAIRS = [
    ("HeapTimer@real-clock", "textbook@real-clock"),
    ("TimerQueue-sparse", "textbook-sparse"),
    ("ConcurrentTimerQueue", "textbook-mutex"),
    ("ConcurrentTimerQueue@2-threads", "textbook-mutex@2-threads"),
]
SITUATIONS: dict[str, list[str]] = {"": [], "real-clock": ["--clock", "skipping"], "2-threads": ["--threads", "2"]}
EVERYONE = ["TimerQueue", *PEERS, WHEEL, *FACES, "TimerQueue-durations@real-clock",
            *(name for pair in PAIRS for name in pair), *CLASSICS]

SLEEPERS = ["EventLoop", "TimerQueue", "libev", "libevent", "libevent-precise", "libuv", "Asio"]
TRAPS = ["cancel_the_earliest", "each_add_is_the_earliest", "far_timer_then_traffic",
         "equal_deadlines_in_reverse", "flip_without_ticking", "ever_rising_ids",
         "ids_with_a_stride", "clock_jumps_a_day"]


def cells(kind: str, contenders: list[str], timers: int, operations: int, repeats: int = 1,
          workloads: list[str] = WORKLOADS) -> list[Key]:
    """The contenders take turns within each cell, so that all meet the machine in the same mood."""
    return [
        {"kind": kind, "timers": timers, "workload": workload, "contender": contender,
         "operations": max(operations, 16 * timers), "seed": seed}
        for workload in workloads
        for seed in range(1, repeats + 1)
        for contender in contenders
        if contender != "libevent-common" or workload in WORKLOADS[:3]
        if contender != "sorted-list" or timers <= 1_000
    ]


def others(kind: str, contenders: list[str], sizes: list[int]) -> list[Key]:
    return [{"kind": kind, "timers": timers, "contender": contender}
            for contender in contenders for timers in sizes]


def plan(mode: str) -> list[Key]:
    checkable = [name for name in EVERYONE if "@" not in name] + ["HeapTimer"]
    checks = cells("check", checkable, 300, 10_000)
    if mode == "smoke":
        return (checks + cells("throughput", EVERYONE, 1_000, 0)
                + cells("pauses", ["TimerQueue"], 1_000, 0) + others("trap", TRAPS, [1_000])
                + others("lateness", SLEEPERS, [20]) + others("idle", ["EventLoop"], [100]))
    if mode == "quick":
        main = ["TimerQueue", *PEERS, WHEEL]
        return (checks + cells("throughput", main, 1_000, 1_000_000)
                + cells("throughput", main, 50_000, 0)
                + cells("throughput", ["TimerQueue", "libev", WHEEL], 1_000_000, 0))
    slow = [name for name in EVERYONE if name not in ["TimerQueue", "libev", WHEEL, *CLASSICS]]
    extremes = ["keepalive", "expire"]
    return (checks + others("lateness", SLEEPERS, [1_000]) + others("idle", SLEEPERS, [10_000])
            + others("trap", TRAPS, [100_000, 1_000_000])
            + cells("throughput", EVERYONE, 10, 300_000)
            + cells("throughput", EVERYONE, 1_000, 1_000_000, repeats=11)
            + cells("throughput", EVERYONE, 50_000, 0, repeats=11)
            + cells("pauses", ["TimerQueue", "libev", WHEEL], 1_000_000, 0)
            + cells("throughput", ["TimerQueue", "libev", WHEEL, *slow], 1_000_000, 0)
            + cells("throughput", CLASSICS, 1_000_000, 0, workloads=extremes)
            + cells("throughput", ["TimerQueue", "libev", WHEEL], 10_000_000, 0, workloads=extremes))


def measure(build: Path, key: Key) -> Figures:
    name, _, situation = str(key["contender"]).partition("@")
    command = [str(build / "bench/timer_bench"), key["kind"], name, *SITUATIONS[situation]]
    for option in ["timers", "workload", "operations", "seed"]:
        command += [f"--{option}", str(key[option])] if option in key else []
    if key["kind"] in ["lateness", "idle"]:
        command += ["--clock", "real"]
    if situation != "2-threads":
        command = ["taskset", "-c", str(max(os.sched_getaffinity(0))), *command]
    figures: Figures = json.loads(subprocess.check_output(command))
    return figures
