import signal
import subprocess
import time

from harness import PROGRAM, ProgramTest, read_to_end, request

EXAMPLES = PROGRAM.parent / "examples"


class Examples(ProgramTest):
    def test_those_that_end_by_themselves(self):
        for name, last_line in [("cooldowns", "passed"), ("retry", "attempt 3 got the answer"),
                                ("inside_libuv", "10000 timers fired")]:
            output = subprocess.check_output([EXAMPLES / name], text=True, timeout=20)
            self.assertEqual(output.splitlines()[-1], last_line)

    def test_echo_drops_a_quiet_client(self):
        server = self.start([EXAMPLES / "echo_heaptimer", 0, 300], exit_status=-signal.SIGTERM)
        start = time.monotonic()
        self.assertEqual(read_to_end(self.connect(server, b"echo")), b"echo")
        self.assertGreaterEqual(time.monotonic() - start, 0.3)

    def test_heartbeat_keeps_a_client_only_while_it_answers(self):
        server = self.start([EXAMPLES / "heartbeat", "127.0.0.1:0", 150])
        connection = self.connect(server)
        for _ in range(6):
            self.assertIn(b"ping", connection.recv(100))
            connection.sendall(b"pong\n")
        read_to_end(connection)
        self.assertEqual(server.process.stdout.readline(), b"closed: idle_timeout\n")

    def test_json_api(self):
        server = self.start([EXAMPLES / "json_api", "127.0.0.1:0"])
        self.assertEqual(server.get("/primes/100").body, b'{"primes":25}')
        self.assertEqual(server.get("/primes/many").status, 400)
        self.assertEqual(server.get("/primes/99999999999").status, 503)

    def test_event_stream_ends_cleanly_at_shutdown(self):
        server = self.start([EXAMPLES / "event_stream", "127.0.0.1:0"])
        connection = self.connect(server, request("/events"))
        received = b""
        while b"data: 3\n\n" not in received:
            received += connection.recv(1000)
        server.process.send_signal(signal.SIGTERM)
        self.assertTrue(read_to_end(connection).endswith(b"0\r\n\r\n"))
        connection.close()
        server.process.wait(8)
