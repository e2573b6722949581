#!/usr/bin/env python3
"""Measures how soon a cap comes, and how much CPU time the governor takes, on a mock tree."""

import argparse
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "Inputs"))
from rig import MAX, Rig  # noqa: E402


def first_cap_ms(build):
    """From opening the link, with no governor running, to the governor's first write."""
    with Rig(build) as rig:
        rig.add_domain()
        client = rig.client(opens=False)
        client("applied")
        start_ns = time.monotonic_ns()
        client("open")
        client("request", 1200000)
        rig.await_limit(1200000)
        rig.await_state("granted")
        return (int(client("history").split(":")[0]) - start_ns) / 1e6


def cpu_percent(pid, seconds=2):
    def used_ns():
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])

    time.sleep(0.1)
    before_ns = used_ns()
    time.sleep(seconds)
    return (used_ns() - before_ns) / seconds / 1e7


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the build folder")
    build = parser.parse_args().build
    median_ms = statistics.median(first_cap_ms(build) for _ in range(21))
    print(f"first cap, starting a governor: median {median_ms:.1f} ms")
    with Rig(build) as rig:
        rig.add_domain()
        governor, client = rig.serve(), rig.client()
        print(f"no cap wanted: {cpu_percent(governor.pid):.3f}% of a CPU")
        client("request", 1200000)
        print(f"one long region: {cpu_percent(governor.pid):.3f}% of a CPU")
        client("repeat", 1200000, 90, 10)
        print(f"short regions back to back: {cpu_percent(governor.pid):.3f}% of a CPU")
        assert rig.limit() < MAX


if __name__ == "__main__":
    main()
