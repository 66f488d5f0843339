"""Time jaxfs beside its peers, and print a Markdown table."""

import argparse
import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from benchmarks import publishing, results
from benchmarks.discovery import discover


def main(argv: Sequence[str] | None = None, package: str = "benchmarks.jobs") -> int:
    """Run the command. The status is 1 if a job failed or its sides' answers differed."""
    parser = _parser()
    options = parser.parse_args(argv)
    if options.table:
        print(results.table(results.read(options.results)))
        return 0
    if options.publish:
        publishing.publish(results.read(options.results))
        return 0

    # This process builds the inputs, and must leave a GPU's memory to the ones that are timed.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    found, failed = discover(package)
    chosen = [each for each in found if each.matches(options.patterns)]
    chosen = [each for each in chosen if each.job.quick or not options.quick]
    if not chosen:
        parser.error("No job matches. --list shows them all.")
    if options.list:
        print(*(each.job.title for each in chosen), sep="\n")
        return int(bool(failed))

    print(results.header())
    for address in chosen:
        try:
            result = results.measure(address, options.budget, with_peers=not options.ours)
        except Exception:
            traceback.print_exc()
            failed.append(address.job.title)
            continue
        print(results.row(result), flush=True)
        if result.differs_from:
            failed.append(address.job.title)
        if options.save:
            results.save(result, options.results)
    for name in failed:
        print(f"Failed: {name}", file=sys.stderr)
    return int(bool(failed))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help='text or a glob within "module: name @ data"; default all')
    add("--quick", action="store_true", help="only the jobs marked as quick")
    add("--budget", type=float, default=2, help="seconds of warm calls for each side (default 2)")
    add("--results", type=Path, default=Path(__file__).with_name("results.json"), help="the file")
    add("--ours", action="store_true", help="leave out the peers")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--save", action="store_true", help="merge the results into the file")
    mode("--table", action="store_true", help="print the file as a table, and run nothing")
    mode("--publish", action="store_true", help="put the file into the manual, and run nothing")
    mode("--list", action="store_true", help="name the jobs, and run nothing")
    return parser


if __name__ == "__main__":
    sys.exit(main())
