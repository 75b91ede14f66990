"""Which HTTP measurements each mode takes, and how one is taken."""

import json
import re
import resource
import signal
import subprocess
import time
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

from http_load import FILE_SERVERS, FILES, Load, apply_load, fetch, wrk
from http_servers import LOAD_CORE, Running, Setting, running
from results import Figures, Key

LIBRARIES = ["tickheap::http", "cpp-httplib"]

BROWSER = {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/130.0.0.0",
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br, zstd", "Accept-Language": "en-GB,en;q=0.9",
    "Referer": "http://127.0.0.1/index.html", "Cookie": "session=" + "c" * 200, "Connection": "keep-alive",
    "Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Site": "same-origin",
}

MAIN = {
    "1 KiB": Load([*FILE_SERVERS, "floor"]),
    "1 KiB, 5,000 connections": Load([*FILE_SERVERS, "floor"], connections=5_000, turn=1),
    "1 KiB, 16 pipelined": Load([*FILE_SERVERS, "floor"], pipelined=16),
    "64 KiB": Load(path="/64k.bin", size=1 << 16, turn=0.5),
    "1 MiB": Load(path="/1m.bin", size=1 << 20, turn=1),
}
OTHER = {
    "a connection per request": Load(headers={"Connection": "close"}),
    "10,000 files": Load(path="/many/0", turn=None),
    "304": Load(status=304, size=0),
    "a range": Load(path="/1m.bin", status=206, headers={"Range": "bytes=4096-5119"}),
    "404": Load(path="/absent", status=404, size=None),
    "a browser's head": Load(headers=BROWSER),
    "two threads": Load(FILE_SERVERS[:3], threads=2),
    "TLS, 1 KiB": Load(FILE_SERVERS[:2], tls=True),
    "TLS, 1 MiB": Load(FILE_SERVERS[:2], "/1m.bin", size=1 << 20, tls=True, turn=None),
    "TLS, a handshake per request": Load(FILE_SERVERS[:2], connections=10, headers={"Connection": "close"}, tls=True,
                                         turn=0.25),
}
ROUTES = {
    "immediate": Load(LIBRARIES, "/api/r100/42", size=2, turn=None),
    "deferred": Load(LIBRARIES[:1], "/deferred/42", size=2),
    "coroutine": Load(LIBRARIES[:1], "/coroutine/42", size=2),
    "blocking": Load(LIBRARIES[:1], "/blocking/42", size=2),
    "16 MiB upload": Load(LIBRARIES, "/upload", size=8, connections=4, upload=1 << 24, turn=None),
    "a 1 KiB file": Load(LIBRARIES[:1]),
}
LOADS = MAIN | OTHER | ROUTES
HOGS = {
    "download": Load(path="/256m.bin", connections=1),
    "100 downloads": Load(path="/1m.bin"),
    "pipeline": Load(connections=1, pipelined=500),
}
DISTURBANCES = ["none", "expiry", *HOGS]


def plan(mode: str) -> list[Key]:
    if mode == "smoke":
        return [{"kind": "cpu", "load": name, "server": server, "seconds": 1}
                for name in ["1 KiB", "immediate"] for server in LOADS[name].servers] + [
            {"kind": "idle", "server": "tickheap", "connections": 500, "seconds": 1}]
    full = mode == "full"
    return [
        *({"kind": "cpu", "load": name, "server": server, "repeat": repeat,
           "seconds": 5 if full and name in MAIN else 2}
          for name, load in (LOADS if full else MAIN).items()
          for repeat in range(5 if full else 1) for server in load.servers),
        *({"kind": "idle", "server": server, "connections": 9_000, "seconds": 4, "repeat": repeat}
          for repeat in range(11 if full else 1) for server in (FILE_SERVERS if repeat == 0 else FILE_SERVERS[:2])),
        *({"kind": "fairness", "server": server, "during": during, "seconds": 3, "repeat": repeat}
          for during in DISTURBANCES for repeat in range(5) for server in FILE_SERVERS
          if full and (server, during) != ("lighttpd", "expiry")),  # it needs two descriptors a connection
        *({"kind": "calls", "server": server, "load": "1 KiB", "seconds": 1} for server in FILE_SERVERS if full),
        *([{"kind": "events", "server": LIBRARIES[0], "connections": 10_000, "seconds": 4}] if full else []),
    ]


def prepare(work: Path) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    work.chmod(0o755)  # the peers drop privileges
    (work / "site/many").mkdir(parents=True)
    sizes = {"1k.bin": 1 << 10, "64k.bin": 1 << 16, "1m.bin": 1 << 20, "256m.bin": 1 << 28}
    for name, size in (sizes | {f"many/{n}": 1024 for n in range(FILES)}).items():
        (work / "site" / name).write_bytes(b"x" * size)
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench "
                   "-keyout key.pem -out cert.pem".split(), cwd=work, check=True, capture_output=True)


def probe(server: Running, build: Path, kind: str, quiet: int, seconds: int) -> Figures:
    fetch(server, Load(), {})
    resident = server.resident_bytes()
    command = ["taskset", "-c", str(LOAD_CORE), str(build / "bench/http_probe"), kind, str(server.port),
               "--quiet", str(quiet), "--seconds", str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout and process.stdout.readline() == "ready\n"
        cpu = server.cpu_microseconds()
        grown = server.resident_bytes() - resident
        figures: Figures = json.loads(process.stdout.readline())
        cpu = server.cpu_microseconds() - cpu
    if kind == "closes" and figures["closed"] != quiet:
        raise RuntimeError(f"only {figures['closed']} of {quiet} connections were closed")
    return figures | {"bytes_per_connection": grown / max(quiet, 1), "cpu_us": cpu / figures.get("events", quiet or 1)}


def count_system_calls(server: Running, load: Load, seconds: int, work: Path) -> Figures:
    """Tracing slows the server, so its turns are long. That is the state of a server under full load."""
    fetch(server, load, {})  # its worker has then started
    command = ["strace", "-qfc", "-o", str(work / "calls"), *(f"-p{path.name}" for path in server.processes())]
    with subprocess.Popen(command) as tracer:
        time.sleep(0.3)
        requests = apply_load([server], load, seconds, work)[0]["requests"]
        tracer.send_signal(signal.SIGINT)
    calls = re.findall(r"(?m)^100.00 +\S+ +\S+ +(\d+)", (work / "calls").read_text())
    return {"calls": int(calls[-1]) / requests}


@lru_cache(maxsize=1)
def race(build: Path, work: Path, name: str, names: tuple[str, ...], seconds: int, _repeat: int) -> dict[str, Figures]:
    """The cost of one load to each of these servers, measured together."""
    load = LOADS[name]
    setting = Setting(build, work, tls=load.tls, threads=load.threads)
    with ExitStack() as stack:
        servers = {server: stack.enter_context(running(server, setting)) for server in names}
        figures = dict(zip(servers, apply_load(list(servers.values()), load, seconds, work)))
        if ours := figures.get(LIBRARIES[0]):
            ours["allocations"] = int(fetch(servers[LIBRARIES[0]], Load(path="/allocations"), {})[1]) / ours["requests"]
    return figures


def measure(build: Path, work: Path, key: Key) -> Figures:
    seconds = key["seconds"]
    if key["kind"] == "cpu":
        load = LOADS[key["load"]]
        names = (key["server"],) if load.turn is None else tuple(load.servers)
        return race(build, work, key["load"], names, seconds, key.get("repeat", 0))[key["server"]]
    expiring = key["kind"] == "idle" or key.get("during") == "expiry"
    with running(key["server"], Setting(build, work, seconds if expiring else 75)) as server:
        if key["kind"] == "calls":
            return count_system_calls(server, LOADS[key["load"]], seconds, work)
        if key["kind"] in ["idle", "events"]:
            return probe(server, build, "closes" if expiring else "events", key["connections"], seconds)
        if key["during"] in HOGS:
            with wrk(server, HOGS[key["during"]], {}, seconds + 2, work, yielding=True):
                return probe(server, build, "latency", 0, seconds)
        return probe(server, build, "latency", 15_000 if expiring else 0, seconds)
