"""Starting each server on loopback, tuned alike: one worker, no access log, its file cache on."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, LOAD_CORE = CORES[0], CORES[-1]


@dataclass
class Setting:
    build: Path
    work: Path  # holds site/, cert.pem and key.pem
    idle_seconds: int = 75
    tls: bool = False
    threads: int = 1


def nginx(setting: Setting, port: int, peers: Path) -> list[str]:
    temporary = "".join(f"{kind}_temp_path {setting.work}/temp;"
                        for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    (setting.work / "nginx.conf").write_text(f"""
        daemon off; worker_processes {setting.threads}; worker_rlimit_nofile 20000; pid nginx.pid;
        events {{ worker_connections 19000; }}
        http {{
          {temporary}
          access_log off; log_not_found off; sendfile on; tcp_nopush on; sendfile_max_chunk 1m;
          keepalive_timeout {setting.idle_seconds}s; keepalive_requests 1000000000;
          open_file_cache max=11000; open_file_cache_errors on;
          ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate cert.pem; ssl_certificate_key key.pem;
          ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
          server {{
            listen 127.0.0.1:{port} backlog=4096 {"ssl" * setting.tls} {"reuseport" * (setting.threads > 1)};
            root site;
            location = /1k.bin {{ sendfile off; }}
            location /many/ {{ sendfile off; }}
          }}
        }}""")
    return [f"{peers}/sbin/nginx", "-e", "stderr", "-p", str(setting.work), "-c", "nginx.conf"]


def h2o(setting: Setting, port: int, peers: Path) -> list[str]:
    (setting.work / "h2o.conf").write_text(
        f"listen: {{host: 127.0.0.1, port: {port}}}\nnum-threads: {setting.threads}\n"
        f"max-connections: 19000\nhttp1-request-timeout: {setting.idle_seconds}\n"
        f"hosts: {{default: {{paths: {{/: {{file.dir: {setting.work}/site}}}}}}}}\n")
    return ["env", f"H2O_ROOT={peers}", f"{peers}/bin/h2o", "-c", "h2o.conf"]


def lighttpd(setting: Setting, port: int, peers: Path) -> list[str]:
    (setting.work / "lighttpd.conf").write_text(f"""
        server.bind = "127.0.0.1"
        server.port = {port}
        server.document-root = "{setting.work}/site"
        server.max-fds = 20000
        server.max-connections = 9900
        server.listen-backlog = 4096
        server.max-keep-alive-requests = 65535
        server.max-keep-alive-idle = {setting.idle_seconds}
        mimetype.assign = ("" => "application/octet-stream")""")
    return [f"{peers}/sbin/lighttpd", "-D", "-m", f"{peers}/lib/lighttpd", "-f", "lighttpd.conf"]


def command_for(name: str, setting: Setting, port: int) -> list[str]:
    if name == "tickheap":
        return [f"{setting.build}/tickheap", "serve", "site", "--listen", f"127.0.0.1:{port}",
                "--threads", str(setting.threads), "--idle-timeout", str(setting.idle_seconds),
                *(["--tls-cert", "cert.pem", "--tls-key", "key.pem"] if setting.tls else [])]
    if name == "floor":
        return [f"{setting.build}/bench/http_floor", str(port)]
    if name in ["tickheap::http", "cpp-httplib"]:
        return [f"{setting.build}/bench/http_routes", name.partition(":")[0], str(port), "site"]
    peer = {"nginx": nginx, "h2o": h2o, "lighttpd": lighttpd}[name]
    return peer(setting, port, setting.build.parent / "peers/usr")


@dataclass
class Running:
    pid: int
    port: int

    def processes(self) -> list[Path]:
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        return [Path(f"/proc/{pid}") for pid in [self.pid, *children]]

    def cpu_microseconds(self) -> float:
        """User and kernel time, of every thread and worker."""
        return sum(int(stat.read_text().split()[0])
                   for process in self.processes() for stat in process.glob("task/*/schedstat")) / 1e3

    def resident_bytes(self) -> int:
        """Counted page by page, since the kernel's running total is approximate."""
        total = 0
        for process in self.processes():
            with suppress(ProcessLookupError, FileNotFoundError):  # h2o has a helper that exits at the start
                total += 1024 * int((process / "smaps_rollup").read_text().split("Rss:")[1].split()[0])
        return total


@contextmanager
def running(name: str, setting: Setting) -> Iterator[Running]:
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    pinned = ["taskset", "-c", str(SERVER_CORE)] if setting.threads == 1 else []
    log = setting.work / f"server-{port}.log"
    with log.open("w") as output:
        process = subprocess.Popen(pinned + command_for(name, setting, port), cwd=setting.work,
                                   stdout=output, stderr=output, start_new_session=True)
    try:
        for _ in range(500):
            with socket.socket() as knock:
                if knock.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.01)
        else:
            raise RuntimeError(f"{name} did not start: {log.read_text()}")
        yield Running(process.pid, port)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
