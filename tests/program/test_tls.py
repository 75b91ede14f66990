import os
import select
import shutil
import signal
import socket
import ssl
import subprocess
import time

from harness import ProgramTest, eventually, make_certificate, read_reply, read_to_end, request


class Tls(ProgramTest):
    def setUp(self):
        super().setUp()
        self.flags = make_certificate(self.folder, "first")
        make_certificate(self.folder, "second")
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        for name in ["first", "second"]:
            self.context.load_verify_locations(self.folder / f"{name}.crt")

    def secure(self, server, sent=b""):
        connection = self.enterContext(self.context.wrap_socket(
            self.connect(server), server_hostname="127.0.0.1", suppress_ragged_eofs=False))
        connection.sendall(sent)
        return connection

    def test_files_and_uploads_over_each_version(self):
        data = os.urandom(5_000_000)
        (self.site / "data").write_bytes(data)
        server = self.serve(*self.flags)
        for version in [ssl.TLSVersion.TLSv1_3, ssl.TLSVersion.TLSv1_2]:
            self.context.maximum_version = version
            connection = self.secure(server, request(fields=f"Content-Length: {len(data)}\r\n") + data)
            self.assertEqual(read_reply(connection).body, b"hello")
            connection.sendall(request() * 500 + request("/data", "Connection: close\r\n"))
            received = read_to_end(connection)  # raises unless it ends with close_notify
            self.assertEqual(received.count(b"\r\n\r\nhello"), 500)
            self.assertTrue(received.endswith(data))

    def test_a_request_overtakes_a_storm_of_handshakes(self):
        server = self.serve(*self.flags, "--threads", "1")
        hello = ssl.MemoryBIO()
        with self.assertRaises(ssl.SSLWantReadError):
            self.context.wrap_bio(ssl.MemoryBIO(), hello, server_hostname="127.0.0.1").do_handshake()
        hello = hello.read()
        storm = [self.connect(server) for _ in range(900)]
        regular = self.secure(server, request())
        read_reply(regular)
        server.process.send_signal(signal.SIGSTOP)
        for connection in storm:
            connection.sendall(hello)
        regular.sendall(request())
        arrivals = self.enterContext(select.epoll())  # which lists them in their order, however late we ask
        for connection in [storm[-1], regular]:
            arrivals.register(connection, select.EPOLLIN)
        server.process.send_signal(signal.SIGCONT)
        self.assertEqual(arrivals.poll(15)[0][0], regular.fileno())
        self.assertEqual(read_reply(regular).body, b"hello")
        self.assertTrue(storm[0].recv(1))
        self.assertTrue(storm[-1].recv(1))

    def test_a_dripping_handshake_is_evicted_before_a_newer_client(self):
        server = self.serve(*self.flags, "--threads", "1", "--max-connections", "2")
        dripping = self.connect(server, b"\x16\x03\x01\x02\x00")
        regular = self.secure(server, request())
        read_reply(regular)
        dripping.sendall(b"\x01")
        time.sleep(0.2)
        self.assertEqual(read_reply(self.secure(server, request())).body, b"hello")
        regular.sendall(request())
        self.assertEqual(read_reply(regular).body, b"hello")
        self.assertEqual(read_to_end(dripping), b"")

    def test_old_versions_and_plain_text_are_refused(self):
        server = self.serve(*self.flags)
        old = subprocess.run(["openssl", "s_client", "-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0",
                              "-connect", f"127.0.0.1:{server.port}"], input=b"", capture_output=True)
        self.assertIn(b"alert protocol version", old.stderr)
        self.connect(server, request())
        eventually(lambda: server.metrics()['closes_total{reason="tls_error"}'] == 2)

    def test_the_handshake_has_a_deadline_and_the_others_are_unchanged(self):
        server = self.serve(*self.flags, "--header-timeout", "600ms", "--idle-timeout", "600ms",
                            "--write-timeout", "600ms")
        start = time.monotonic()
        self.secure(server, request("/big"))
        idle, half = self.secure(server, request()), self.secure(server, b"GET")
        self.assertEqual(read_to_end(self.connect(server, b"\x16\x03\x01\x02")), b"")
        self.assertGreaterEqual(time.monotonic() - start, 0.6)
        self.assertTrue(read_to_end(idle).endswith(b"hello"))
        self.assertIn(b" 408 ", read_to_end(half))
        eventually(lambda: server.metrics()['closes_total{reason="write_timeout"}'] == 1)

    def test_a_half_close_gets_the_whole_reply(self):
        connection = self.secure(self.serve(*self.flags), request("/big"))
        socket.socket.shutdown(connection, socket.SHUT_WR)
        self.assertEqual(len(read_reply(connection).body), 30_000_000)

    def test_sighup_swaps_certificates_and_keeps_the_old_on_error(self):
        server = self.serve(*self.flags)
        kept = self.secure(server)
        for extension, logged, name in [("crt", "does not match", "first"), ("key", "reloaded", "second")]:
            shutil.copy(self.folder / f"second.{extension}", self.folder / f"first.{extension}")
            server.process.send_signal(signal.SIGHUP)
            eventually(lambda: logged in server.log())
            self.assertEqual(self.secure(server).getpeercert()["subject"], ((("commonName", name),),))
            kept.sendall(request())
            self.assertEqual(read_reply(kept).body, b"hello")

    def test_bad_files_are_named(self):
        subprocess.run(["openssl", "pkey", "-in", "first.key", "-aes128", "-passout", "pass:word",
                        "-out", "locked.key"], cwd=self.folder, check=True)
        for certificate, key, cause in [
            ("absent", "first.key", "absent': No such file"),
            ("first.key", "first.key", "first.key' is not a usable PEM certificate"),
            ("first.crt", "first.crt", "first.crt' is not a PEM private key"),
            ("first.crt", "locked.key", "without a passphrase"),
            ("first.crt", "second.key", "does not match"),
        ]:
            self.assert_refused(["serve", "--listen", "127.0.0.1:0", "--tls-cert", self.folder / certificate,
                                 "--tls-key", self.folder / key], cause)
