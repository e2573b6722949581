#!/usr/bin/env python3
"""Runs many clients whose phases are out of step on one mock domain, and measures the rate of
changes and how long any client was under a lower limit than it asked for.

Times of changes are the governor's own, taken after each write. Their number is checked against
the writes that inotify sees."""

import argparse
import bisect
import ctypes
import os
import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "Inputs"))
from rig import DIE, MAX, UNCORE, Rig  # noqa: E402

STATED_DELAY_MS = 25
IN_MODIFY, IN_CLOSE_WRITE = 0x2, 0x8


class WriteCounter(threading.Thread):
    """Counts the times that a file was modified and then closed."""

    def __init__(self, path):
        super().__init__(daemon=True)
        libc = ctypes.CDLL(None)
        self.fd, self.count = libc.inotify_init(), 0
        assert libc.inotify_add_watch(self.fd, bytes(path), IN_MODIFY | IN_CLOSE_WRITE) >= 0
        self.start()

    def run(self):
        is_modified = False
        while True:
            mask = os.read(self.fd, 16)[4]
            self.count += is_modified and mask == IN_CLOSE_WRITE
            is_modified = mask == IN_MODIFY


def records(answer):
    return [tuple(map(int, record.split(":"))) for record in answer.split()]


def longest_shortfall_ns(phase, times, limits):
    """The longest stretch of a phase under less than it asked for. Limit i starts at times[i]."""
    start, end, khz = phase
    longest, since = 0, None
    for i in range(bisect.bisect_right(times, start) - 1, bisect.bisect_left(times, end)):
        if limits[i] >= min(khz, MAX):
            since = None
            continue
        since = max(times[i], start) if since is None else since
        longest = max(longest, min(times[i + 1], end) - since)
    return longest


def run(rig, options):
    """Returns the clients' phases, and the changes of the limit."""
    rig.add_domain()
    rig.configure(f"max_changes_per_second = {options.rate}")
    counter = WriteCounter(rig.root / UNCORE / DIE / "max_freq_khz")
    witness = rig.client()
    clients = [rig.client() for _ in range(options.clients)]
    for seed, client in enumerate(clients):
        client.tell("phases", seed + 1, int(1000 * options.seconds))
    changes, end = [], time.monotonic() + options.seconds
    while time.monotonic() < end:
        time.sleep(0.25)
        changes += records(witness("history"))
    phases = [phase for client in clients for phase in records(client.answer())]
    rig.await_limit(MAX)
    rig.await_state("idle")
    changes += records(witness("history"))
    assert 0 < counter.count <= len(changes), f"{counter.count} writes, {len(changes)} changes"
    return phases, changes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the build folder")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--rate", type=int, default=50, help="changes allowed in a second")
    parser.add_argument("--untimed", action="store_true", help="do not fail on a time")
    options = parser.parse_args()
    with Rig(options.build) as rig:
        phases, changes = run(rig, options)
    times = [0, *(time_ns for time_ns, _ in changes), 2**63]
    limits = [MAX, *(khz or MAX for _, khz in changes)]
    busiest = max(bisect.bisect_left(times, start + 10**9) - i
                  for i, start in enumerate(times[1:-1], 1))
    shortfalls = sorted(filter(None, (longest_shortfall_ns(p, times, limits) for p in phases)))
    shortfalls = [ns / 1e6 for ns in shortfalls] or [0]
    capped = sum(end - start for start, end, khz in zip(times[1:], times[2:], limits[1:])
                 if khz < MAX) / (times[-2] - times[1])
    print(f"{options.clients} clients, {len(phases)} phases, capped for {capped:.0%} of the time")
    print(f"{len(changes)} changes, at most {busiest} in a second (limit {options.rate})")
    print(f"under too low a cap in {len(shortfalls)} phases: median "
          f"{shortfalls[len(shortfalls) // 2]:.1f} ms, most {shortfalls[-1]:.1f} ms "
          f"(stated {STATED_DELAY_MS} ms)")
    if options.untimed:
        return len(changes) > options.rate * (1 + (times[-2] - times[1]) / 1e9)
    return busiest > options.rate or shortfalls[-1] > STATED_DELAY_MS


if __name__ == "__main__":
    sys.exit(main())
