#!/usr/bin/env python3
"""Fits the model to published sweeps, and checks the fit.

The folder holds haswell_ep_programs.csv (Cuttlefish, SC 2021) and raptor_lake_kernels.csv (the
PolyUFC supplement). The three Haswell-EP programs share one profile. Each fit is made from the
machine's own profile and again from another's, since the first was derived from these figures.
The cap is chosen for EDP alone, as is the best measured point, unless POLLYUFC_MAX_SLOWDOWN is set.
"""

import argparse
import csv
import json
import os
import pathlib
import subprocess
import sys
import tempfile

ERROR_LIMIT = 0.05
EDP_LIMIT = 1.03


def read_points(path, wanted, columns):
    with open(path, newline="") as file:
        rows = [row for row in csv.DictReader(file) if wanted.items() <= row.items()]
    return [[row[column] for column in columns] for row in rows]


def fit(command, machine, points):
    with tempfile.TemporaryDirectory() as folder:
        sweep = pathlib.Path(folder, "sweep.csv")
        with open(sweep, "w", newline="") as file:
            csv.writer(file).writerows([["program", "uncore_ghz", "seconds", "joules"], *points])
        argv = [command, "calibrate", "--json", "--machine", machine, "--from", sweep]
        output = subprocess.check_output([*argv, "-o", pathlib.Path(folder, "fitted.ini")])
    return json.loads(output)["fits"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path)
    parser.add_argument("folder", type=pathlib.Path)
    options = parser.parse_args()
    os.environ.setdefault("POLLYUFC_MAX_SLOWDOWN", "100")
    haswell = read_points(
        options.folder / "haswell_ep_programs.csv",
        {"core_ghz": "2.3"},
        ["app", "uncore_ghz", "time_s", "pkg_energy_j"],
    )
    cases = [("haswell-ep", "pinned", haswell), ("skylake-sp", "pinned", haswell)]
    for mode, label in [("cap", "capped"), ("fixed", "pinned")]:
        conv2d = read_points(
            options.folder / "raptor_lake_kernels.csv",
            {"kernel": "conv2d_convnext", "mode": mode},
            ["kernel", "uncore_ghz", "time_s", "energy_j"],
        )
        cases += [("raptorlake", label, conv2d), ("skylake-sp", label, conv2d)]

    print("start       uncore  program          transfer   time  energy  cap GHz  EDP over best")
    passed = True
    for machine, mode, points in cases:
        for result in fit(options.build / "bin" / "pollyufc", machine, points):
            print(
                f"{machine:11} {mode:7} {result['program']:16} {result['transfer_share']:8.0%}"
                f" {result['time_error']:6.1%} {result['energy_error']:7.1%}"
                f" {result['cap_khz'] / 1e6:8.1f} {result['edp_over_best'] - 1:14.1%}"
            )
            passed &= max(result["time_error"], result["energy_error"]) <= ERROR_LIMIT
            passed &= result["edp_over_best"] <= EDP_LIMIT
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
