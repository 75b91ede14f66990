import json
import os
import signal

from harness import PROGRAM, ProgramTest, eventually, read_reply, read_to_end, request

NASTY = 'a"b\\c\té'


class Logs(ProgramTest):
    def logged(self, log_format, *sent):
        path = self.folder / "access"
        server = self.serve("--access-log", path, "--access-format", log_format, "--threads", "1")
        for text in sent:
            read_reply(self.connect(server, text))
        server.stop()
        return path.read_text().splitlines()

    def test_combined_lines_keep_request_text_as_text(self):
        lines = self.logged("combined", request(fields=f"User-Agent: {NASTY}\r\n"), b"GET /\x1b[2J HTTP/1.1\r\n")
        self.assertRegex(lines[0], r'^127.0.0.1 - - \[\d\d/\w{3}/\d{4}:[\d:]{8} \+0000\] "GET /hello.txt HTTP/1.1" '
                                   r'200 5 "-" "a\\x22b\\x5cc\\x09\\xe9" \d\.\d{6} -$')
        self.assertRegex(lines[1], r'"GET /\\x1b\[2J HTTP/1.1" 400 .* bad_request$')

    def test_json_lines_parse(self):
        [line] = self.logged("JSON", request(fields=f"Referer: {NASTY}\r\nConnection: close\r\n"))
        entry = json.loads(line)
        self.assertEqual([entry[key] for key in ["referer", "status", "bytes", "close", "user_agent"]],
                         [NASTY, 200, 5, "done", None])

    def test_fields_are_cut_at_a_kibibyte(self):
        sizes = [1023, 1024, 1025, 10_240]
        lines = self.logged("json", *(request(fields=f"Referer: {'r' * size}\r\n") for size in sizes))
        cut = "r" * 1024 + "..."
        self.assertEqual([json.loads(line)["referer"] for line in lines], ["r" * 1023, "r" * 1024, cut, cut])

    def test_an_abandoned_download_is_logged_with_its_reason(self):
        path = self.folder / "access"
        server = self.serve("--access-log", path, "--write-timeout", "200ms")
        self.connect(server, request("/big"))
        self.assertRegex(eventually(path.read_text), r" 200 \d{4,7} .* write_timeout\n")

    def test_sighup_reopens_a_rotated_log(self):
        path = self.folder / "access"
        server = self.serve("--access-log", path)
        path.rename(self.folder / "old")
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: "reloaded" in server.log())
        server.get()
        self.assertIn("/hello.txt", eventually(path.read_text))

    def test_levels(self):
        traced = ["set for opened: 50.000 ms", "fired in opened", "never_used"]
        for level, expected in [("info", []), ("trace", traced)]:
            server = self.serve("--log-level", level, "--header-timeout", "50ms")
            read_to_end(self.connect(server))
            server.stop()
            lines = [line for line in server.log().splitlines() if "shutting down" not in line]
            self.assertEqual(bool(lines), bool(expected), lines)
            for words in expected:
                self.assertIn(words, server.log())

    def test_the_logs_thread_starts_only_with_its_first_line(self):
        log = self.folder / "access.log"
        server = self.start([PROGRAM, "serve", self.site, "--listen", "127.0.0.1:0", "--threads", "1",
                             "--access-log", log])
        threads = f"/proc/{server.process.pid}/task"
        before = len(os.listdir(threads))
        server.get()
        eventually(log.read_text)
        self.assertGreater(len(os.listdir(threads)), before)

    def test_a_stuck_or_full_destination_stalls_nothing_and_drops_are_counted(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        self.addCleanup(os.close, os.open(pipe, os.O_RDONLY | os.O_NONBLOCK))
        for destination in [pipe, "/dev/full"]:
            server = self.serve("--access-log", destination, "--threads", "2")
            server.get()  # its threads have then started
            server.cap_growth(mib=4)
            connection = self.connect(server)
            for _ in range(410):
                connection.sendall(request() * 100)
                received = b""
                while received.count(b"\r\n\r\nhello") < 100:
                    received += connection.recv(1 << 20)
            kept_at_most = 4096 + 1000  # the queue, and what a pipe holds
            eventually(lambda: server.metrics()["log_lines_dropped_total"] > 41_000 - kept_at_most)
