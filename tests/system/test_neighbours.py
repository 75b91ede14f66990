"""The program beside the real tools that operators use."""

import os
import re
import socket
import subprocess
import time

from harness import PROGRAM, SOURCE, ProgramTest, eventually, read_reply, read_to_end, request

PEERS = PROGRAM.parents[1] / "peers/usr"


class Neighbours(ProgramTest):
    def test_promtool_accepts_the_metrics(self):
        server = self.serve()
        server.get()
        subprocess.run([PEERS / "bin/promtool", "check", "metrics"], check=True,
                       input=server.get("/metrics", server.ports[-1]).body)
        self.assertEqual(server.metrics()['requests_total{status="200"}'], 1)

    def rendered(self, port):
        """The page's DOM, once it has loaded and run for a few seconds."""
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                 "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={self.folder}/profile"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        return subprocess.run(["chromium", *flags, "--timeout=6000", "--dump-dom", f"http://127.0.0.1:{port}/"],
                              capture_output=True, text=True, timeout=90, check=True).stdout

    def test_chromium_loads_a_site_with_modules_and_odd_names(self):
        (self.site / "index.html").write_text('<p id=out></p><script type=module src="мой app.MJS"></script>')
        (self.site / "мой app.MJS").write_text(
            'const r = new XMLHttpRequest(); r.open("GET", "hello.txt", false);'
            'r.setRequestHeader("Range", "bytes=1-3"); r.send(); out.textContent = r.status + r.responseText;')
        self.assertIn(">206ell<", self.rendered(self.serve().port))

    def test_the_status_page_shows_phases_and_reasons(self):
        server = self.serve("--header-timeout", "100ms")
        read_to_end(self.connect(server))
        for _ in range(3):
            read_reply(self.connect(server, request()))
        page = self.rendered(server.ports[-1])
        for row, count in [("phases-idle", "3"), ("closes-never_used", "1")]:
            self.assertEqual(re.search(f'id="{row}".*?<td>(\\d+)</td></tr>', page)[1], count)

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
