"""The program beside the real tools that operators use."""

import os
import socket
import subprocess
import time

from browser import Browser
from harness import PROGRAM, SOURCE, ProgramTest, eventually, read_reply, read_to_end, request

PEERS = PROGRAM.parents[1] / "peers/usr"


class Neighbours(ProgramTest):
    def test_promtool_accepts_the_metrics(self):
        server = self.serve()
        server.get()
        subprocess.run([PEERS / "bin/promtool", "check", "metrics"], check=True,
                       input=server.get("/metrics", server.ports[-1]).body)
        self.assertEqual(server.metrics()['requests_total{status="200"}'], 1)

    def open_page(self, port):
        return self.enterContext(Browser(self.folder / "profile", f"http://127.0.0.1:{port}/"))

    def test_chromium_loads_a_site_with_modules_and_odd_names(self):
        (self.site / "index.html").write_text('<p id=out></p><script type=module src="мой app.MJS"></script>')
        (self.site / "мой app.MJS").write_text(
            'const reply = await fetch("hello.txt", {headers: {Range: "bytes=1-3"}});'
            'out.textContent = reply.status + await reply.text();')
        page = self.open_page(self.serve().port)
        self.assertEqual(eventually(lambda: page.text("#out"), 60), "206ell")

    def test_the_status_page_follows_phases_and_reasons_live(self):
        server = self.serve("--header-timeout", "300ms")
        page = self.open_page(server.ports[-1])
        eventually(lambda: page.text("#open") == "0", 60)
        read_to_end(self.connect(server))
        for _ in range(3):
            read_reply(self.connect(server, request()))
        eventually(lambda: page.text("#phases-idle td:last-child") == "3")
        self.assertEqual(page.text("#closes-never_used td:last-child"), "1")
        server.stop()
        eventually(lambda: page.text("#state") == "disconnected")

    def test_no_request_fails_behind_haproxy_while_instances_restart_in_turn(self):
        one, two = self.serve(), self.serve()
        with socket.create_server(("127.0.0.1", 0)) as front:
            url = f"http://127.0.0.1:{front.getsockname()[1]}/hello.txt"
            addresses = {"FRONT": f"fd@{front.fileno()}",
                         "ONE": f"127.0.0.1:{one.port}", "ONE_ADMIN_PORT": str(one.ports[-1]),
                         "TWO": f"127.0.0.1:{two.port}", "TWO_ADMIN_PORT": str(two.ports[-1])}
            proxy = subprocess.Popen([PEERS / "sbin/haproxy", "-db", "-q", "-f", SOURCE / "packaging/haproxy.cfg"],
                                     env=os.environ | addresses, pass_fds=[front.fileno()])
        self.addCleanup(proxy.wait)
        self.addCleanup(proxy.kill)
        load = self.enterContext(subprocess.Popen(["wrk", "-t1", "-c32", "-d20s", "--timeout", "10s", url],
                                                  stdout=subprocess.PIPE, text=True))
        for old in [one, two]:
            eventually(lambda: old.metrics()['requests_total{status="200"}'] > 1000)
            self.assertEqual(old.stop(), 0)
            time.sleep(0.3)
            new = self.serve("--listen", f"127.0.0.1:{old.port}", "--admin", f"127.0.0.1:{old.ports[-1]}")
            eventually(lambda: new.metrics()['requests_total{status="200"}'] > 1000)
        self.assertIsNone(load.poll(), "the load ended before the restarts did")
        load.send_signal(2)
        report = load.communicate()[0]
        self.assertIn("requests in", report)
        self.assertNotRegex(report, "Socket errors|Non-2xx")
