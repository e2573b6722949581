#!/usr/bin/env python3
"""Kills clients and governors at random moments, on a mock tree, and checks the limits.

After each kill, every limit must be the one found or one that was asked for. After each round of
kills, the tree must be as it was found: by itself if the governor lives, else after a repair."""

import argparse
import random
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "Inputs"))
from rig import NO_CAP, Rig, kill_governor, until  # noqa: E402

FOUND = {"package_00_die_00": 2400000, "package_00_die_01": 2300000,
         "package_01_die_00": 2000000, "package_01_die_01": 2500000}
REQUESTS = [900000, 1000000, 1200000, 1500000, 1900000]
STATED_DELAY_SECONDS = 1


class Stress:
    def __init__(self, rig, seed):
        self.rig, self.random = rig, random.Random(seed)
        self.counts, self.delays, self.clients = Counter(), [], []
        for name, khz in FOUND.items():
            rig.add_domain(name, high=khz)
        # As fast as it goes, so that many kills fall among its writes.
        rig.configure("hold_ms = 4\nmax_changes_per_second = 1000")
        self.found = rig.snapshot()

    def is_capped(self):
        limits = {name: self.rig.limit(name) for name in FOUND}
        for name, khz in limits.items():
            assert khz in [FOUND[name], *REQUESTS], f"{name} has the wrong limit {khz}"
        return limits != FOUND

    def stir(self):
        """Changes some requests, and lets a random time pass."""
        for client in self.clients:
            draw = self.random.random()
            if draw < 0.6:
                client("request", self.random.choice(REQUESTS) if draw > 0.03 else NO_CAP)
            elif draw < 0.7:
                client("release")
        time.sleep(self.random.uniform(0, 0.03))

    def kill_client(self):
        self.counts["with a cap in force"] += self.is_capped()
        self.clients.pop(self.random.randrange(len(self.clients))).kill()
        self.counts["clients"] += 1

    def kill_governors(self):
        for pid in self.rig.governor_pids():
            time.sleep(self.random.uniform(0, 0.008))
            self.counts["with a cap in force"] += self.is_capped()
            kill_governor(pid)
            self.counts["governors"] += 1
            self.is_capped()

    def repair(self):
        if self.random.random() < 0.5:
            result = self.rig.run("restore")
            assert result.returncode == 0, result.stderr
        else:
            governor = self.rig.serve()
            governor.terminate()
            assert governor.wait() == 0, self.rig.messages()

    def round(self):
        if self.random.random() < 0.3:
            self.rig.serve()
        for _ in range(self.random.randint(1, 3)):
            self.clients.append(self.rig.client(self.random.choice(REQUESTS)))
        while self.clients:
            self.stir()
            was_capped = self.is_capped()
            if self.random.random() < 0.45:
                self.kill_governors()
                was_capped = False
            if not was_capped and self.random.random() < 0.4:
                continue
            is_alive = bool(self.rig.governor_pids())
            start = time.monotonic()
            self.kill_client()
        if is_alive:
            until(lambda: not self.is_capped(), "the limits to come back", period=0.0005)
            self.delays += [time.monotonic() - start] * was_capped
        self.rig.end_processes()
        self.repair()
        assert self.rig.snapshot() == self.found, "a limit was not restored"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the build folder")
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--untimed", action="store_true", help="do not fail on a time")
    options = parser.parse_args()
    with Rig(options.build) as rig:
        stress = Stress(rig, options.seed)
        counts = stress.counts
        while counts["clients"] + counts["governors"] < options.kills:
            stress.round()
    print(f"killed {counts['clients']} clients and {counts['governors']} governors, "
          f"{counts['with a cap in force']} of them with a cap in force: no wrong limit")
    if delays := sorted(stress.delays):
        print(f"limits back after the last client's SIGKILL, {len(delays)} times: "
              f"median {1000 * delays[len(delays) // 2]:.1f} ms, most {1000 * delays[-1]:.1f} ms")
    return not options.untimed and max(delays, default=0) > STATED_DELAY_SECONDS


if __name__ == "__main__":
    sys.exit(main())
