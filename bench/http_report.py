"""Tables of the HTTP measurements."""

import math

from http_load import FILE_SERVERS, PEERS
from http_plan import DISTURBANCES, LIBRARIES, MAIN, OTHER, ROUTES
from results import Results, present, table


def cpu(results: Results, load: str, server: str, figure: str = "cpu_us") -> float:
    return results.median(figure, kind="cpu", load=load, server=server)


def file_row(results: Results, load: str) -> list[str | float]:
    ratio = min(present(cpu(results, load, peer) for peer in PEERS), default=math.nan) / cpu(results, load, "tickheap")
    return [load, *(cpu(results, load, server) for server in [*FILE_SERVERS, "floor"]),
            "" if math.isnan(ratio) else f"{ratio:.2f}x"]


def waits(results: Results, server: str, during: str) -> str:
    medians = (results.median(figure, kind="fairness", server=server, during=during) for figure in ["p99_us", "max_us"])
    return " / ".join(f"{median / 1000:.2f}" for median in present(medians))


def report(results: Results) -> str:
    return "".join([
        table("Server CPU per request, µs", ["", *FILE_SERVERS, "floor", "best peer / tickheap"],
              (file_row(results, load) for load in MAIN | OTHER)),
        table("Routes, in a table of 200", ["", *(f"{name}, µs" for name in LIBRARIES), "our allocations"],
              ([load, *(cpu(results, load, name) for name in LIBRARIES),
                round(cpu(results, load, LIBRARIES[0], "allocations"), 1)] for load in ROUTES)),
        table("Idle connections and system calls",
              ["", "bytes per connection", "closed early", "median lateness, µs", "99th percentile, µs",
               "calls per request"],
              ([server, *(results.median(figure, kind="idle", server=server)
                          for figure in ["bytes_per_connection", "early", "median_us", "p99_us"]),
                results.median("calls", kind="calls", server=server)] for server in FILE_SERVERS)),
        table("Latency of other requests during a disturbance, ms: 99th percentile / longest", ["", *DISTURBANCES],
              ([server, *(waits(results, server, during) for during in DISTURBANCES)] for server in FILE_SERVERS)),
        table("Event streams", ["streams", "events received", "CPU per event, µs", "bytes per stream"],
              ([f"{row['connections']:,}", row["events"], row["cpu_us"], row["bytes_per_connection"]]
               for row in results.matching({"kind": "events"}))),
    ])
