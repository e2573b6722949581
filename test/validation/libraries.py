#!/usr/bin/env python3
"""Compares the DRAM bytes that library calls are given with those of valgrind's cache simulator."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from toolchain import read_dram_bytes, write_profile

HERE = Path(__file__).resolve().parent
# For a vector, the first number is its increment.
CASES = {
    "BLAS": ["daxpy 1 300000 0", "daxpy 3 200000 0", "ddot 1 400000 0", "zscal 1 200000 0",
             "scopy 1 800000 0", "dgemv 900 700 0", "dsymv 0 1000 0", "dtrsv 0 1000 0",
             "dger 700 800 0", "dgemm 200 200 200", "dgemm 450 450 450", "dgemm 900 60 700",
             "dgemm 700 800 40", "sgemm 700 300 400", "zgemm 250 200 300", "dsyrk 0 600 300",
             "dtrsm 600 300 0"],
    "LAPACK": ["dgetrf 650 650 0", "dpotrf 800 800 0", "dgeqrf 900 300 0"],
    "FFTW": ["fft 500 600 0", "fft 1 300000 0"],
}


def simulate(program, cases, cache_bytes, folder):
    """Fills and write-backs of the last level, less the fills that flush it."""
    flush_bytes = 2 * cache_bytes
    subprocess.run(["valgrind", "-q", "--tool=callgrind", "--instr-atstart=no", "--simulate-wb=yes",
                    "--I1=32768,8,64", "--D1=32768,8,64", f"--LL={cache_bytes},16,64",
                    f"--callgrind-out-file={folder}/counts", program, str(flush_bytes),
                    *" ".join(cases).split()], check=True, stderr=subprocess.DEVNULL)
    for number in range(1, len(cases) + 1):
        yield read_dram_bytes(Path(f"{folder}/counts.{number}")) - flush_bytes


def predict(build, program, case, profile):
    result = subprocess.run([build / "bin/pollyufc", "run", "--json", "--preload", "--simulate",
                             "--machine", profile, program, "0", *case.split()],
                            check=True, stdout=subprocess.PIPE)
    return json.loads(result.stdout)["predicted"]["dram_bytes"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent.parent / "build")
    parser.add_argument("--cache-mib", type=int, default=1, help="of the last level")
    parser.add_argument("--only", nargs="+", help="routines, such as dgemv")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(OPENBLAS_NUM_THREADS="1", POLLYUFC_STATE_DIR=f"{folder}/state")
        program, profile = f"{folder}/routines", Path(folder, "profile.ini")
        subprocess.run(["cc", "-O2", HERE / "Inputs/routines.c", "-o", program, "-llapack",
                        "-lblas", "-lfftw3", "-Wl,-z,now"], check=True)
        write_profile(profile, "32K", f"{options.cache_mib}M")
        print("| Call | Simulated bytes | Error |\n|---|---|---|")
        for library, cases in CASES.items():
            cases = [case for case in cases if not options.only or case.split()[0] in options.only]
            errors = []
            for case, simulated in zip(cases, simulate(program, cases, options.cache_mib << 20,
                                                       folder)):
                errors.append(predict(options.build, program, case, profile) / simulated - 1)
                print(f"| {case} | {simulated} | {errors[-1]:+.1%} |", flush=True)
            if errors:
                print(f"| {library} | | median {median(map(abs, errors)):.1%},"
                      f" worst {max(map(abs, errors)):.1%} |")


if __name__ == "__main__":
    main()
