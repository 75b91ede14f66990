"""Good and bad clients together, plain and over TLS, on loopback: soak.py [SECONDS [CONNECTIONS]]

TLS covers all of a server's addresses, so there are two servers, each with its own process of clients.
The exit status says whether every promise held.
"""

import asyncio
import collections
import gc
import os
import random
import resource
import socket
import ssl
import struct
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, wait
from pathlib import Path

from harness import PROGRAM, Server, eventually, make_certificate, request

TIMEOUT = 30
LATEST = 1  # as a client sees it, less its own stalls
LATEST_IN_SERVER = 0.3
MARGIN = 6  # that a good client leaves before its deadline
PULSE = 0.02
KINDS = ["good"] * 50 + ["silent"] * 15 + ["idle"] * 15 + ["dripping"] * 10 + ["resetting"] * 9 + ["not_reading"]
REASONS = {"good": "done", "silent": "never_used", "idle": "idle_timeout", "dripping": "header_timeout",
           "resetting": "peer_reset", "not_reading": "write_timeout"}

totals = collections.Counter()
faults = collections.Counter()
expected = collections.Counter()
lateness = []
stalls = []  # (from, to): when this process could not have seen a close
pulse = 0.0


async def watch_for_stalls():
    global pulse
    while True:
        pulse = time.monotonic()
        await asyncio.sleep(PULSE)
        if (now := time.monotonic()) > pulse + 2 * PULSE:
            stalls.append((pulse + PULSE, now))


def stalled_between(start, end):
    """Counts a stall that is still going on, too."""
    return sum(max(0, min(end, last) - max(start, first)) for first, last in [*stalls, (pulse + PULSE, end)])


async def exchange(reader, writer, fields=""):
    writer.write(request(fields=fields))
    head = await reader.readuntil(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200") and await reader.readexactly(5) == b"hello", "a bad reply"
    totals["good requests"] += 1


def check_deadline(earliest_start, latest_start, allowance=0):
    now = time.monotonic()
    assert now >= earliest_start + TIMEOUT, "closed early"
    deadline = latest_start + TIMEOUT + allowance
    late = now - deadline - stalled_between(deadline, now)
    assert late <= LATEST, "closed late"
    if not allowance:
        lateness.append(late)


async def behave(kind, reader, writer, before_connecting):
    start = time.monotonic()
    if kind == "good":
        for _ in range(3):
            await exchange(reader, writer)
            await asyncio.sleep(random.uniform(0, TIMEOUT - MARGIN))
        await exchange(reader, writer, "Connection: close\r\n")
        assert await reader.read() == b""
    elif kind == "silent":
        assert await reader.read() == b"", "not closed in silence"
        check_deadline(before_connecting, start)
    elif kind == "idle":
        await exchange(reader, writer)
        answered = time.monotonic()
        assert await reader.read() == b"", "not closed in silence"
        check_deadline(start, answered)
    elif kind == "dripping":
        for byte in b"GET /":
            writer.write(bytes([byte]))
            await asyncio.sleep(TIMEOUT / 7)
        assert b" 408 " in await reader.read(), "no 408"
        check_deadline(start, start)
    elif kind == "resetting":
        await exchange(reader, writer)
        writer.write(random.choice([b"", b"GET", request(fields="Content-Length: 9\r\n")]))
        await asyncio.sleep(random.uniform(0, TIMEOUT / 2))
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    else:
        writer.transport.pause_reading()
        raw = writer.get_extra_info("socket").dup()
        writer.write(request("/big"))
        with raw:
            while raw.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) == b"\x01":  # established
                await asyncio.sleep(0.5)
        check_deadline(start, start, allowance=TIMEOUT / 4)


async def client(port, context, end):
    await asyncio.sleep(random.uniform(0, TIMEOUT))
    while time.monotonic() < end:
        kind, before = random.choice(KINDS), time.monotonic()
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", port, ssl=context)
            expected[REASONS[kind]] += 1
            try:
                await asyncio.wait_for(behave(kind, reader, writer, before), 5 * TIMEOUT)
            finally:
                writer.transport.abort()
        except (AssertionError, OSError, EOFError) as error:
            faults[f"{kind}: {error!r}"] += 1


def usage(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd")), server.anonymous_kib()


def labelled(server, metric):
    return {name.split('"')[1]: value for name, value in server.metrics().items() if name.startswith(metric + "{")}


def crowd(port, secure, count, end):
    """Runs in a process of its own, and returns what its clients saw."""
    async def everyone():
        context = ssl._create_unverified_context() if secure else None
        watcher = asyncio.create_task(watch_for_stalls())
        await asyncio.gather(*(client(port, context, end) for _ in range(count)))
        watcher.cancel()

    random.seed(count)
    gc.set_threshold(50_000, 20, 1_000)  # a full pass over this many clients takes seconds
    asyncio.run(everyone())
    print(f"{count} clients stalled for at most {max((last - first for first, last in stalls), default=0):.2f} s")
    return totals, faults, expected, lateness


def soak(servers, seconds, connections):
    end = time.monotonic() + seconds
    counts = [connections - connections // 5, connections // 5]
    with ProcessPoolExecutor(2) as pool:
        crowds = [pool.submit(crowd, servers[secure].port, secure, counts[secure], end) for secure in [False, True]]
        while wait(crowds, timeout=30).not_done:
            print(f"{end - time.monotonic():4.0f} s left; (descriptors, KiB):", *map(usage, servers), flush=True)
    for server, seen in zip(servers, crowds):
        its_totals, its_faults, server.expected, its_lateness = seen.result()
        totals.update(its_totals)
        faults.update(its_faults)
        lateness.extend(its_lateness)


def main(seconds=600, connections=15_000):
    resource.setrlimit(resource.RLIMIT_NOFILE, 2 * resource.getrlimit(resource.RLIMIT_NOFILE)[1:])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "hello.txt").write_text("hello")
        (folder / "big").write_bytes(bytes(30_000_000))
        flags = [PROGRAM, "serve", folder, "--listen=127.0.0.1:0", "--admin=127.0.0.1:0",
                 *(f"--{phase}-timeout={TIMEOUT}" for phase in ["header", "body", "write", "idle"])]
        servers = [Server(flags + extra, folder / f"{n}.log", lines=3)
                   for n, extra in enumerate([[], make_certificate(folder, "soak")])]
        try:
            for server in servers:
                server.at_start = usage(server)
            soak(servers, seconds, connections)
            for server in servers:
                eventually(lambda: usage(server)[0] == server.at_start[0], 30)
                time.sleep(12)  # memory is given back once the server has been quiet for a while
                closes = {reason: int(count) for reason, count in labelled(server, "closes_total").items() if count}
                buckets = labelled(server, "timer_lateness_seconds_bucket")
                latest = min(float(bound) for bound, count in buckets.items() if count == buckets["+Inf"])
                print(f"closes {closes}; deadlines acted on within {latest * 1000:.0f} ms; "
                      f"(descriptors, KiB) from {server.at_start} to {usage(server)}")
                faults["a deadline that the server missed"] += latest > LATEST_IN_SERVER
                faults["closes that are not accounted for"] += closes != server.expected
                faults["memory that was not given back"] += usage(server)[1] > server.at_start[1] + 4096
                faults["lines in the log"] += server.log().count("\n")
        finally:
            for server in servers:
                faults["a failing exit status"] += server.stop() != 0
    lateness.sort()
    print(f"{dict(totals)}; {len(lateness)} deadlines, seen a median of {lateness[len(lateness) // 2] * 1000:.1f} ms "
          f"and at most {lateness[-1] * 1000:.0f} ms late")
    sys.exit(f"FAILED: {dict(+faults)}" if +faults else 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
