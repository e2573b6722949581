#!/usr/bin/env python3
"""Sets the model's curve of a whole program beside a published sweep of the uncore clock."""

import argparse
import csv
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from toolchain import HERE, ROOT, Failure, run


class Sweep(NamedTuple):
    machine: str
    threads: int
    file: str
    rows: dict  # The values that pick its rows.
    columns: tuple  # GHz, seconds and joules.


SWEEPS = {
    "lulesh": Sweep("icelake-sp", 17, "icelake_lulesh.csv", {},
                    ("inferred_uncore_ghz", "seconds", "pkg_joules")),
    "hpccg": Sweep("haswell-ep", 10, "haswell_ep_programs.csv", {"app": "HPCCG", "core_ghz": "2.3"},
                   ("uncore_ghz", "time_s", "pkg_energy_j")),
}


def read_measured(folder, sweep):
    """Time and energy by frequency, over those at the highest."""
    points = {}
    wanted = {"threads": str(sweep.threads), **sweep.rows}
    with (folder / sweep.file).open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            row = {key.strip().lower(): (value or "").strip() for key, value in row.items() if key}
            if all(row.get(key, value).lower() == value.lower() for key, value in wanted.items()):
                ghz, seconds, joules = (float(row[column]) for column in sweep.columns)
                points.setdefault(ghz, (seconds, joules))
    top = points[max(points)]
    return {ghz: (seconds / top[0], joules / top[1]) for ghz, (seconds, joules) in points.items()}


def predict(build, sweep, command):
    with tempfile.TemporaryDirectory() as folder:
        run(["cc", "-O2", "-shared", "-fPIC", f"-I{ROOT}/runtime", f"-I{ROOT}/runtime/include",
             HERE / "Inputs/curve_runtime.c", build / "runtime/model/libpollyufc_model.a",
             build / "runtime/support/libpollyufc_support.a", "-lm", "-o", f"{folder}/curve.so"])
        return run(["env", f"LD_PRELOAD={folder}/curve.so", f"POLLYUFC_STATE_DIR={folder}",
                    "POLLYUFC_BACKEND=simulate", "POLLYUFC_LEARN=off", "OMP_WAIT_POLICY=passive",
                    f"POLLYUFC_MACHINE={sweep.machine}", f"OMP_NUM_THREADS={sweep.threads}",
                    *command])[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--threads", type=int, help="where the sweep has several counts")
    parser.add_argument("data", type=Path, help="the folder of the published sweeps")
    parser.add_argument("sweep", choices=SWEEPS)
    parser.add_argument("command", nargs=argparse.REMAINDER,
                        help="runs that program, built with the wrappers and OpenMP")
    options = parser.parse_args()
    sweep = SWEEPS[options.sweep]
    sweep = sweep._replace(threads=options.threads or sweep.threads)
    try:
        measured = read_measured(options.data, sweep)
        output = predict(options.build.resolve(), sweep, options.command)
    except (Failure, OSError, KeyError, ValueError) as failure:
        sys.exit(f"sweeps.py: {failure}")
    predicted = {float(ghz): (float(time), float(energy)) for ghz, time, energy
                 in re.findall(r"^(\S+) GHz: time (\S+), energy (\S+)$", output, re.M)}
    if not predicted:
        sys.exit("sweeps.py: no modelled region ran")
    print("| GHz | Time, measured | Predicted | Energy, measured | Predicted |")
    print("|--:" * 5 + "|")
    for ghz, (time, energy) in sorted(measured.items()):
        print(f"| {ghz} | {time:.3f} | {predicted[ghz][0]:.3f} | {energy:.3f} |"
              f" {predicted[ghz][1]:.3f} |")
    print("\nPredicted: " + "; ".join(re.findall(r"^(?:flops|cap) .*$", output, re.M)))


if __name__ == "__main__":
    main()
