import http.client
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

from harness import ProgramTest, eventually, read_reply, read_to_end, request


class Serving(ProgramTest):
    def test_python_and_curl_fetch_and_resume(self):
        data = os.urandom(300_000)
        (self.site / "файл 1.bin").write_bytes(data)
        server = self.serve()
        client = http.client.HTTPConnection("127.0.0.1", server.port)
        self.addCleanup(client.close)
        for method, body in [("HEAD", b""), ("GET", b"hello")]:
            client.request(method, "/hello.txt")
            self.assertEqual(client.getresponse().read(), body)
        partial = self.folder / "partial"
        partial.write_bytes(data[:1234])
        subprocess.run(["curl", "-sSf", "--noproxy", "*", "--http2", "-C", "-", "-o", partial,
                        f"http://127.0.0.1:{server.port}/файл%201.bin"], check=True)
        self.assertEqual(partial.read_bytes(), data)

    def test_each_timeout_flag_reaches_its_phase(self):
        for flag, sent, reason in [
            ("--header-timeout", b"GET", "header_timeout"),
            ("--body-timeout", request(fields="Content-Length: 9\r\n"), "body_timeout"),
            ("--write-timeout", request("/big"), "write_timeout"),
            ("--idle-timeout", request(), "idle_timeout"),
        ]:
            server = self.serve(flag, "200ms")
            start = time.monotonic()
            connection = self.connect(server, sent)
            if reason != "write_timeout":
                read_to_end(connection)
                connection.close()
            eventually(lambda: server.metrics()[f'closes_total{{reason="{reason}"}}'] == 1)
            self.assertGreaterEqual(time.monotonic() - start, 0.2)

    def test_a_signal_lets_the_busy_client_finish(self):
        for how in [signal.SIGTERM, signal.SIGINT]:
            server = self.serve()
            idle, silent, busy = (self.connect(server, sent) for sent in [request(), b"", request("/big")])
            read_reply(idle)
            self.assertEqual(server.get("/healthz", server.ports[-1]).status, 200)
            server.process.send_signal(how)
            self.assertEqual(read_to_end(idle) + read_to_end(silent), b"")
            self.assertEqual(server.get("/healthz", server.ports[-1]).status, 503)
            self.assertRaises(ConnectionRefusedError, server.get)
            self.assertEqual(len(read_reply(busy).body), 30_000_000)
            self.assertEqual(server.process.wait(8), 0)

    def test_a_stopped_and_continued_server_charges_no_client(self):
        server = self.serve("--header-timeout", "1s", "--idle-timeout", "1s", "--write-timeout", "1s")
        waiting = [self.connect(server) for _ in range(20)]
        download = self.connect(server, request("/big"))
        download.recv(1, socket.MSG_PEEK)
        server.process.send_signal(signal.SIGSTOP)
        for connection in waiting:
            connection.sendall(request())
        received = len(download.recv(1 << 22))
        time.sleep(1.5)
        server.process.send_signal(signal.SIGCONT)
        self.assertGreater(received + len(read_to_end(download)), 30_000_000)
        self.assertEqual({read_reply(connection).body for connection in waiting}, {b"hello"})

    def test_more_clients_than_descriptors(self):
        server = self.serve("--threads", "2", prefix=["prlimit", "--nofile=80"])
        server.get()  # its threads have then started
        server.cap_growth(mib=2)  # too little for the log's thread, yet its warning must be written
        crowd = [self.connect(server) for _ in range(550)]  # ten times what it can hold
        self.assertEqual(len(server.get("/big").body), 30_000_000)
        self.assertEqual(read_to_end(crowd[0]), b"")
        # Clients in mid-request cannot be evicted, so now accepting has to pause.
        for _ in range(100):
            self.connect(server, b"GET")
        time.sleep(0.5)
        before = server.cpu_seconds()
        time.sleep(1)
        self.assertLess(server.cpu_seconds() - before, 0.3)
        self.assertEqual(server.log().count("\n"), 1, server.log())

    def test_the_kernels_table_of_descriptors_need_not_grow_while_it_serves(self):
        server = self.serve(prefix=["prlimit", "--nofile=3000"])
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        self.assertGreaterEqual(int(status.split("FDSize:")[1].split()[0]), 3000)

    def test_it_recovers_when_accept_and_open_meet_emfile(self):
        server = self.serve("--threads", "1")
        self.assertEqual(server.get("/absent").status, 404)
        idle = [self.connect(server) for _ in range(40)]
        eventually(lambda: server.metrics()['connections{phase="opened"}'] == 40)
        time.sleep(0.1)
        subprocess.run(["prlimit", f"--pid={server.process.pid}", "--nofile=40:"], check=True)
        clients = [self.connect(server) for _ in range(5)]
        clients[-1].sendall(request())
        self.assertEqual(read_reply(clients[-1]).body, b"hello")
        self.assertEqual(read_to_end(idle[0]), b"")
        subprocess.run(["prlimit", f"--pid={server.process.pid}", "--nofile=1000:"], check=True)

    def test_an_unreadable_file_is_forbidden(self):
        (self.site / "hello.txt").chmod(0)
        powers = "-dac_override,-dac_read_search"
        without_powers = ["setpriv", f"--bounding-set={powers}", f"--inh-caps={powers}"]
        self.assertEqual(self.serve(prefix=without_powers if os.geteuid() == 0 else []).get().status, 403)

    def test_an_idle_server_does_not_wake(self):
        server = self.serve()
        self.connect(server)
        time.sleep(0.3)

        def switches():
            return Path(f"/proc/{server.process.pid}/status").read_text().split("voluntary_ctxt_switches")[1]

        before = switches()
        time.sleep(0.7)
        self.assertEqual(switches(), before)

    def test_urgent_data_does_not_stall_a_request(self):
        connection = self.connect(server := self.serve("--threads", "1"))
        server.process.send_signal(signal.SIGSTOP)
        connection.sendall(request()[:5])
        connection.sendall(b"!", socket.MSG_OOB)
        connection.sendall(request()[5:])
        server.process.send_signal(signal.SIGCONT)
        self.assertEqual(read_reply(connection).body, b"hello")
