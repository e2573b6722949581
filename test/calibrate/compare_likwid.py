#!/usr/bin/env python3
"""Compares the peak flops and bandwidths of `pollyufc calibrate --quick` with likwid-bench's.

The two take turns. Other work can only slow a round, so each side's best round counts. Run it on an
idle machine.
"""

import argparse
import collections
import json
import os
import pathlib
import re
import subprocess
import sys

LIMIT = 0.10
SECONDS = 0.25


def widest_kernels():
    flags = pathlib.Path("/proc/cpuinfo").read_text().split()
    if "avx512f" in flags:
        return "peakflops_avx512_fma", "load_avx512"
    return ("peakflops_avx_fma", "load_avx") if "fma" in flags else ("peakflops_sse", "load_sse")


def likwid(kernel, bytes_each, threads, bytes_per_second):
    iterations = max(4, int(SECONDS * bytes_per_second / threads / bytes_each))
    group = f"N:{int(bytes_each * threads / 1000)}kB:{threads}"
    argv = ["likwid-bench", "-t", kernel, "-w", group, "-i", str(iterations)]
    output = subprocess.run(argv, check=True, capture_output=True, text=True).stdout
    unit = "MFlops/s" if kernel.startswith("peakflops") else "MByte/s"
    return float(re.search(rf"^{unit}:\s*(\S+)", output, re.MULTILINE).group(1)) * 1e6


def working_set(levels, index, threads):
    """Bytes for each thread: inside the level, and well outside the one above."""
    if index == 0:
        return levels[0]["bytes"] / 2
    above = levels[index - 1]["bytes"]
    return 2.5 * above if levels[index]["bytes"] else max(8 * above, 256 << 20) / threads


def measure_round(command, figures):
    argv = [command, "calibrate", "--quick", "--json", "-o", os.devnull]
    ours = json.loads(subprocess.run(argv, check=True, capture_output=True).stdout)
    flops_kernel, load_kernel = widest_kernels()
    levels = ours["levels"]
    for threads, scope in {ours["cores"]: "socket", 1: "core"}.items():
        for index, level in reversed(list(enumerate(levels))):
            rate = level[f"{scope}_bytes_per_second"]
            theirs = likwid(load_kernel, working_set(levels, index, threads), threads, rate)
            figures[f"{level['name']} GB/s", threads].append((rate, theirs))
        rate = ours[f"{scope}_flops_per_second"]
        theirs = likwid(flops_kernel, working_set(levels, 0, threads), threads, rate / 4)
        figures["Gflop/s", threads].append((rate, theirs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    figures = collections.defaultdict(list)
    for _ in range(options.rounds):
        measure_round(options.build / "bin" / "pollyufc", figures)

    print("figure     cores  calibrate  likwid-bench  ratio")
    passed = True
    for (name, threads), pairs in sorted(figures.items()):
        ours, theirs = (max(side) for side in zip(*pairs))
        print(f"{name:10} {threads:5} {ours / 1e9:10.1f} {theirs / 1e9:13.1f} {ours / theirs:6.2f}")
        passed &= abs(ours / theirs - 1) <= LIMIT
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
