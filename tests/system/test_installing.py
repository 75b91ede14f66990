"""Every way of getting tickheap, tried outside the checkout."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import PROGRAM, SOURCE, ProgramTest


def run(*command, **options):
    result = subprocess.run([str(word) for word in command], text=True, capture_output=True, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def programs_in(page):
    """The C++ blocks of a page. Each is a whole program."""
    return re.findall(r"^```cpp\n(.*?)^```", page.read_text(), re.M | re.S)


class Installing(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.shared = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.packages = {path.name.split("_")[0]: path for path in PROGRAM.parent.glob("*.deb")}
        for package in cls.packages.values():
            run("dpkg-deb", "-x", package, cls.shared)
        cls.prefix = cls.shared / "usr"
        cls.repository = cls.shared / "repository"
        shutil.copytree(SOURCE, cls.repository, ignore=shutil.ignore_patterns(".git", "build"))
        for command in ["init -b main", "add .", "-c user.name=test -c user.email=test@test commit -m copy"]:
            run("git", *command.split(), cwd=cls.repository)

    def pkg_config(self, name):
        [folder] = self.prefix.rglob("pkgconfig")
        return run("pkg-config", "--cflags", "--libs", name, env=os.environ | {"PKG_CONFIG_PATH": str(folder)}).split()

    def consume(self, way, layer, *definitions):
        """Builds one of the README's two programs, and runs it."""
        project = self.folder / f"{way}-{layer}"
        shutil.copytree(SOURCE / "tests/consumer", project)
        timers, hello = programs_in(SOURCE / "README.md")
        (project / "main.cpp").write_text(timers if layer == "timer" else hello.replace(":8080", ":0"))
        if way == "pkg-config":
            standard = "-std=c++17" if layer == "timer" else "-std=c++20"
            run("c++", standard, "main.cpp", "-o", "consumer", *self.pkg_config(f"tickheap-{layer}"), cwd=project)
        else:
            run("cmake", "-G", "Ninja", ".", f"-DWAY={way}", f"-DLAYER={layer}", *definitions, cwd=project)
            run("cmake", "--build", ".", cwd=project)
            run("cmake", "--install", ".", "--prefix", project / "installed", cwd=project)
            self.assertFalse((project / "installed").exists())
        if layer == "timer":
            self.assertEqual(run(project / "consumer"), "7 timed out\n")
        else:
            server = self.start([project / "consumer"], exit_status=-15)
            self.assertEqual(server.get("/hello/you").body, b"Hello, you\n")

    def test_find_package(self):
        self.consume("find_package", "http", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.consume("find_package", "timer", f"-DCMAKE_PREFIX_PATH={self.prefix}",
                     "-DCMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON")

    def test_fetch_content_needs_no_other_package_for_the_timers(self):
        self.consume("FetchContent", "timer", f"-DTICKHEAP_SOURCE=file://{self.repository}",
                     "-DCMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON")

    def test_add_subdirectory(self):
        self.consume("add_subdirectory", "http", f"-DTICKHEAP_SOURCE={self.repository}", "-DTICKHEAP_UP_TO=http")

    def test_pkg_config(self):
        for layer in ["timer", "http"]:
            self.consume("pkg-config", layer)

    def test_the_packaged_program_serves_and_its_package_is_complete(self):
        depends = run("dpkg-deb", "-f", self.packages["tickheap"], "Depends")
        self.assertRegex(depends, r"libc6.*libssl3")
        self.assertNotIn("libstdc++", run("ldd", self.prefix / "bin/tickheap"))  # the system's may be too old
        run("apt-get", "install", "--simulate", *self.packages.values())
        self.assertTrue((self.prefix / "share/man/man1/tickheap.1").exists())
        unit = self.prefix / "lib/systemd/system/tickheap.service"
        run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
        self.assertNotIn(str(SOURCE).encode(), (self.prefix / "bin/tickheap").read_bytes())
        server = self.start([self.prefix / "bin/tickheap", "serve", "--listen", "127.0.0.1:0"], cwd=self.site)
        self.assertEqual(server.get().body, b"hello")

    def test_the_code_in_the_docs_compiles(self):
        flags = [flag for flag in self.pkg_config("tickheap") if flag.startswith("-I")]
        programs = [program for page in (SOURCE / "docs").glob("*.md") for program in programs_in(page)]
        self.assertGreater(len(programs), 5)
        for program in programs:
            standard = "-std=c++20" if re.search("tickheap/(loop|http)/", program) else "-std=c++17"
            run("c++", standard, "-Wall", "-Werror", "-fsyntax-only", "-xc++", "-", *flags, input=program)
