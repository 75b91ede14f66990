"""Runs a benchmark, prints its tables, and saves every measurement as JSON."""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

import http_plan
import http_report
import timer_plan
import timer_report
from results import Results

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/bench"


def publish(suite: str, results: Results, tables: str) -> None:
    """Puts the figures between the suite's two marks on the performance page, and draws the charts."""
    import charts  # only this needs matplotlib

    folder = ROOT / "docs/figures"
    folder.mkdir(exist_ok=True)
    (charts.http if suite == "http" else charts.timers)(results, folder)
    if results.path.resolve() != folder / f"{suite}.json":
        shutil.copy(results.path, folder / f"{suite}.json")
    page = ROOT / "docs/performance.md"
    mark = f"<!-- {suite} -->\n"
    text = f"{mark}Measured on {results.machine}.\n\n{tables}{mark}"
    page.write_text(re.sub(f"{mark}.*{mark}", lambda _: text, page.read_text(), flags=re.S))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suite", nargs="?", choices=["timers", "http"], default="timers")
    parser.add_argument("--mode", choices=["quick", "full", "smoke"], default="quick",
                        help="quick takes about a minute, full up to an hour, and smoke only shows that all runs")
    parser.add_argument("--only", metavar="TEXT", default="", help="take only measurements whose keys contain this")
    parser.add_argument("--json", type=Path, metavar="FILE", help="by default build/bench/SUITE.json")
    parser.add_argument("--resume", action="store_true", help="keep what the JSON file already holds")
    parser.add_argument("--publish", action="store_true", help="after a full run, update docs/performance.md")
    arguments = parser.parse_args()
    if arguments.publish and (arguments.mode != "full" or arguments.only):
        parser.error("--publish needs --mode full, and no --only")

    path = arguments.json or BUILD / f"{arguments.suite}.json"
    results = Results.load(path) if arguments.resume and path.exists() else Results(path)
    plan = [key for key in (http_plan if arguments.suite == "http" else timer_plan).plan(arguments.mode)
            if arguments.only in " ".join(map(str, key.values()))]
    if arguments.suite == "http":
        with tempfile.TemporaryDirectory() as work:
            http_plan.prepare(Path(work))
            results.take(plan, lambda key: http_plan.measure(BUILD, Path(work), key))
        tables = http_report.report(results)
    else:
        results.take(plan, lambda key: timer_plan.measure(BUILD, key))
        tables = timer_report.report(results)
    print(f"{results.machine}\n\n{tables}Saved in {path}")
    if arguments.suite == "timers" and (unequal := timer_report.unequal_work(results, arguments.mode == "smoke")):
        sys.exit("The contenders did unequal work:\n" + "\n".join(unequal))
    if arguments.publish:
        publish(arguments.suite, results, tables)


if __name__ == "__main__":
    main()
