"""Here, and not with the program's other tests, because a sanitizer replaces the allocator."""

from harness import ProgramTest, eventually, read_to_end, request


class Memory(ProgramTest):
    def test_it_is_given_back_when_a_crowd_leaves_just_after_another_client(self):
        server = self.serve()
        read_to_end(self.connect(server, request(fields="Connection: close\r\n")))
        at_start = server.anonymous_kib()
        crowd = [self.connect(server, b"GET / HTTP/1.1\r\nA: " + b"a" * 40_000) for _ in range(800)]
        eventually(lambda: server.anonymous_kib() > at_start + 25_000)
        for connection in crowd:
            connection.close()
        eventually(lambda: server.anonymous_kib() < at_start + 2_000, 20)
