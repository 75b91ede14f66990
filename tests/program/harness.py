"""Starting the program, and talking to it. The TICKHEAP variable says where it is."""

import http.client
import os
import re
import resource
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM = Path(os.environ["TICKHEAP"])
SOURCE = Path(__file__).resolve().parents[2]


def request(target="/hello.txt", fields=""):
    return f"GET {target} HTTP/1.1\r\nHost: test\r\n{fields}\r\n".encode("latin-1")


def eventually(condition, seconds=15):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.01)
    return value


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def read_reply(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    reply.body = reply.read()
    return reply


def make_certificate(folder, name):
    """Writes a self-signed pair for 127.0.0.1, and returns the flags that use it."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                    "-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1",
                    "-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"],
                   check=True, capture_output=True)
    return ["--tls-cert", folder / f"{name}.crt", "--tls-key", folder / f"{name}.key"]


class Server:
    """A process that prints where it listens. Its standard error goes to `log_path`."""

    def __init__(self, command, log_path, lines=1, env=(), **options):
        self.log_path = log_path
        with open(log_path, "wb") as log:
            options = {"stdout": subprocess.PIPE, "stderr": log, "env": os.environ | dict(env)} | options
            self.process = subprocess.Popen([str(word) for word in command], **options)
        self.greeting = b"".join(self.process.stdout.readline() for _ in range(lines)).decode()
        self.ports = [int(port) for port in re.findall(r"[\d\]]:(\d+)", self.greeting)]
        assert self.ports, self.log()
        self.port = self.ports[0]

    def log(self):
        return self.log_path.read_text()

    def get(self, target="/hello.txt", port=None):
        with socket.create_connection(("127.0.0.1", port or self.port), timeout=15) as connection:
            connection.sendall(request(target))
            return read_reply(connection)

    def metrics(self):
        text = self.get("/metrics", self.ports[-1]).body.decode()
        return {name: float(value) for name, value in re.findall(r"^tickheap_(\S+) (\S+)$", text, re.M)}

    def anonymous_kib(self):
        return int(Path(f"/proc/{self.process.pid}/smaps_rollup").read_text().split("Anonymous:")[1].split()[0])

    def cap_growth(self, mib):
        """From now on, allocating more fails. A sanitizer's terabytes and quarantine are left uncapped."""
        size = int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmData:")[1].split()[0]) << 10
        if size < 1 << 40:
            resource.prlimit(self.process.pid, resource.RLIMIT_DATA, 2 * [size + (mib << 20)])

    def cpu_seconds(self):
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(20)
        finally:
            self.process.kill()
            self.process.stdout.close()


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)
        self.site = self.folder / "site"
        self.site.mkdir()
        (self.site / "hello.txt").write_text("hello")
        with open(self.site / "big", "wb") as big:
            big.truncate(30_000_000)
        self.started = 0

    def start(self, command, exit_status=0, **options):
        """At the end of the test it must stop cleanly, which also shows what a sanitizer found."""
        self.started += 1
        server = Server(command, self.folder / f"{self.started}.log", **options)
        self.addCleanup(lambda: self.assertEqual(server.stop(), exit_status, server.log()))
        return server

    def serve(self, *flags, prefix=(), **options):
        defaults = [word for flag in ["--listen", "--admin"] if flag not in flags for word in [flag, "127.0.0.1:0"]]
        return self.start([*prefix, PROGRAM, "serve", self.site, *defaults, *flags], lines=3, **options)

    def connect(self, server, sent=b"", host="127.0.0.1", port=None):
        connection = self.enterContext(socket.create_connection((host, port or server.port), timeout=15))
        connection.sendall(sent)
        return connection

    def assert_refused(self, arguments, cause, env=()):
        """One line that names the cause, and a failing exit status."""
        result = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, timeout=20,
                                env=os.environ | dict(env))
        self.assertIn(result.returncode, [1, 2], result)
        self.assertEqual(result.stderr.count("\n"), 1, result)
        self.assertIn(cause, result.stderr)
