import os
import re
import socket
import subprocess

from harness import PROGRAM, SOURCE, ProgramTest, read_reply, request


class Flags(ProgramTest):
    def test_each_mistake_gets_one_clear_line(self):
        busy = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        free = ["--listen", "127.0.0.1:0"]
        os.mkfifo(self.folder / "pipe")
        for arguments, cause in [
            (["--no-such-flag"], "--no-such-flag"),
            (["--idle-timeout", "soon"], "--idle-timeout (TICKHEAP_IDLE_TIMEOUT): 'soon' is not a duration"),
            (["--idle-timeout", "1,5s"], "not a duration"),
            (["--idle-timeout=-1"], "not a duration"),
            (["--idle-timeout", "1\n2"], r"1\x0a2"),
            (["--threads", "0"], "from 1 to 1024"),
            (["--threads", "1025"], "from 1 to 1024"),
            (["--log-level", "loud"], "not one of"),
            (["--listen", "8080"], "--listen (TICKHEAP_LISTEN): bad address '8080': write HOST:PORT"),
            (["--admin", ":99999"], "--admin (TICKHEAP_ADMIN): bad address"),
            (["--listen", f"127.0.0.1:{busy.getsockname()[1]}"], "Address already in use"),
            ([*free, self.folder / "absent"], "No such file or directory"),
            ([*free, self.site / "hello.txt"], "Not a directory"),
            ([*free, "--access-log", self.folder / "absent/log"], "cannot open the log"),
            ([*free, "--access-log", self.folder / "pipe"], "cannot open the log"),
            (["--tls-cert", "x"], "together"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(["serve", *arguments], cause)
        self.assert_refused([], "tickheap serve")
        self.assert_refused(["serve"], "TICKHEAP_BODY_TIMEOUT", env={"TICKHEAP_BODY_TIMEOUT": "x"})
        self.assert_refused(["serve"], "(TICKHEAP_LIST): 'maybe' is not one of", env={"TICKHEAP_LIST": "maybe"})

    def test_durations_are_read_as_people_write_them(self):
        for text, advertised in [("90", 89), ("1.5m", 89), (" 90 S\r", 89), ("90000MS", 89),
                                 ("2h", 7199), ("500ms", 0)]:
            server = self.serve(env={"TICKHEAP_IDLE_TIMEOUT": text})
            self.assertEqual(server.get().headers["Keep-Alive"], f"timeout={advertised}", text)

    def test_a_flag_wins_over_its_variable(self):
        server = self.serve("--idle-timeout", "0", env={"TICKHEAP_IDLE_TIMEOUT": "9", "TICKHEAP_LIST": " Yes\r"})
        self.assertIsNone(server.get().headers["Keep-Alive"])
        self.assertIn(b"hello.txt", server.get("/").body)

    def test_folders_are_listed_only_when_asked(self):
        for flags, value, status in [([], "off", 404), (["--list"], "off", 200), (["--list=false"], "on", 404)]:
            self.assertEqual(self.serve(*flags, env={"TICKHEAP_LIST": value}).get("/").status, status, flags)

    def test_it_listens_on_several_addresses(self):
        server = self.serve("--listen", "127.0.0.1:0", "--listen", "[::1]:0")
        self.assertEqual(server.get().body, b"hello")
        self.assertEqual(read_reply(self.connect(server, request(), "::1", server.ports[1])).body, b"hello")

    def test_a_variable_lists_addresses_with_commas(self):
        server = self.start([PROGRAM, "serve", self.site], env={"TICKHEAP_LISTEN": "127.0.0.1:0, [::1]:0"})
        self.assertEqual(len(server.ports), 2)

    def test_it_takes_a_socket_from_systemd(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            launch = 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null'
            server = self.start(["sh", "-c", launch, "-", PROGRAM, "serve", self.site], stdin=listener)
            self.assertEqual(server.ports, [listener.getsockname()[1]])
        self.assertEqual(server.get().body, b"hello")

    def test_it_raises_its_descriptor_limit_and_says_what_it_can_hold(self):
        server = self.serve("--threads", "1", prefix=["prlimit", "--nofile=64:1000"])
        self.assertRegex(server.greeting, r"Room for 9\d\d connections")

    def test_help_version_and_the_manuals_agree(self):
        self.assertRegex(subprocess.check_output([PROGRAM, "--version"], text=True), r"^tickheap \d+\.\d+\.\d+\n$")
        for arguments in [["--help"], ["serve", "--help"]]:
            text = subprocess.check_output([PROGRAM, *arguments], text=True)
            self.assertRegex(text, r"(?s)--idle-timeout.*75s.*Examples")
            for manual in ["packaging/tickheap.1", "docs/operations.md"]:
                for flag in re.findall(r"--[a-z-]+", text):
                    self.assertIn(flag, (SOURCE / manual).read_text().replace("\\-", "-"), manual)
