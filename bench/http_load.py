"""Putting servers under load with wrk, and checking what comes back."""

import http.client
import signal
import ssl
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from http_servers import LOAD_CORE, Running
from results import Figures

PEERS = ["nginx", "h2o", "lighttpd"]
FILE_SERVERS = ["tickheap", *PEERS]
FILES = 10_000


@dataclass
class Load:
    """One kind of request, what must come back, and who is asked."""

    servers: list[str] = field(default_factory=lambda: FILE_SERVERS)
    path: str = "/1k.bin"
    status: int = 200
    size: int | None = 1024
    connections: int = 100
    headers: dict[str, str] = field(default_factory=dict)
    pipelined: int = 1
    upload: int = 0
    tls: bool = False
    threads: int = 1
    # Seconds, enough for each connection to make many requests. None for a load whose cost pauses would change.
    turn: float | None = 0.1


def fetch(server: Running, load: Load, headers: dict[str, str]) -> tuple[http.client.HTTPResponse, bytes]:
    client = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    if load.tls:
        client = http.client.HTTPSConnection("127.0.0.1", server.port, context=ssl._create_unverified_context())
    client.request("POST" if load.upload else "GET", load.path, b"u" * load.upload or None, headers)
    reply = client.getresponse()
    return reply, reply.read()


@contextmanager
def wrk(server: Running, load: Load, headers: dict[str, str], seconds: int, work: Path,
        yielding: bool = False) -> Iterator["subprocess.Popen[str]"]:
    """A `yielding` one gives way at once to any other client on its core."""
    paths = f'"/many/" .. (i * 7919 % {FILES})' if load.path == "/many/0" else f'"{load.path}"'
    method, body = ("POST", f'string.rep("u", {load.upload})') if load.upload else ("GET", "nil")
    script = work / f"load-{server.port}.lua"
    script.write_text(f"""
        local all, n = {{}}, 0
        function init()
          for i = 1, {FILES if load.path == "/many/0" else 1} do
            all[i] = wrk.format("{method}", {paths}, nil, {body}):rep({load.pipelined})
          end
        end
        function request() n = n % #all + 1; return all[n] end
        function done(s)
          print(s.requests, s.bytes, s.errors.status, s.errors.connect + s.errors.read + s.errors.write)
        end""")
    command = ["taskset", "-c", str(LOAD_CORE), "wrk", "-t1", f"-c{load.connections}", f"-d{seconds}s",
               "--timeout", "30s", "-s", str(script),
               *(f"-H{name}: {value}" for name, value in headers.items()),
               f"{'https' if load.tls else 'http'}://127.0.0.1:{server.port}/"]
    with subprocess.Popen(["chrt", "--idle", "0"] * yielding + command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


class Client:
    """wrk, asking one server only during its turns. One reply is checked whole, and wrk's by status and size."""

    def __init__(self, server: Running, load: Load, seconds: int, work: Path, stack: ExitStack) -> None:
        headers = dict(load.headers)
        if load.status == 304:
            headers["If-None-Match"] = fetch(server, load, {})[0].headers["ETag"]
        reply, body = fetch(server, load, headers)
        if reply.status != load.status or load.size not in [None, len(body)]:
            raise RuntimeError(f"{load.path} gave {reply.status} with {len(body)} bytes")
        self.server, self.load, self.size = server, load, len(body)
        self.cpu_before = server.cpu_microseconds()
        self.process = stack.enter_context(wrk(server, load, headers, seconds, work))

    def pause(self) -> None:
        """Returns when the server has answered all that it was asked."""
        self.process.send_signal(signal.SIGSTOP)
        used = -1.0
        while used != (used := self.server.cpu_microseconds()):
            time.sleep(0.005)

    def take_turn(self, seconds: float) -> None:
        self.process.send_signal(signal.SIGCONT)
        time.sleep(seconds)
        self.pause()

    def finish(self) -> Figures:
        self.process.send_signal(signal.SIGCONT)
        while self.process.poll() is None:  # only its main thread acts on the signal, and either may get it
            self.process.send_signal(signal.SIGINT)
            time.sleep(0.01)
        requests, received, bad, broken = map(int, self.process.communicate()[0].splitlines()[-1].split())
        cpu = self.server.cpu_microseconds() - self.cpu_before
        load = self.load
        longest_head, in_flight = 450, load.connections * load.pipelined
        if bad != (requests if load.status == 404 else 0) or broken > requests / 1000 \
                or not self.size * requests < received <= (self.size + longest_head) * (requests + in_flight):
            raise RuntimeError(f"{load.path}: {requests} replies, {received} bytes, {bad} bad, {broken} broken")
        return {"cpu_us": cpu / requests, "requests": requests}


def apply_load(servers: Sequence[Running], load: Load, seconds: int, work: Path) -> list[Figures]:
    """Each server gets `seconds` of load, in short turns, so that a machine whose speed drifts treats all alike."""
    with ExitStack() as stack:
        clients = []
        for server in servers:
            clients.append(Client(server, load, 60 + 10 * seconds * len(servers), work, stack))
            if len(servers) > 1:
                clients[-1].pause()
        if len(servers) == 1 or load.turn is None:
            time.sleep(seconds)
        else:
            for client in clients * round(seconds / load.turn):
                client.take_turn(load.turn)
        figures = [client.finish() for client in clients]
    return figures
