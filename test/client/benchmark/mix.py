#!/usr/bin/env python3
"""mix.py BUILD: samples a mock's limit from outside while short kernels alternate."""

import collections
import os
import select
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1]).resolve()
LIMIT = "devices/system/cpu/intel_uncore_frequency/package_00_die_00/max_freq_khz"
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --host localhost:2 -n 2"
    " --mca plm isolated --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
).split() + ["-x", f"LD_PRELOAD={BUILD}/lib/libPollyUFCPreload.so"]


def sample(title, command, folder):
    subprocess.run(["sh", HERE.parent / "Inputs/mock.sh", folder / "mock"], check=True)
    environment = dict(
        os.environ,
        POLLYUFC_MACHINE="broadwell",
        POLLYUFC_SYSFS_ROOT=folder / "mock.sys",
        POLLYUFC_STATE_DIR=folder / "mock.state",
    )
    seen = collections.Counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, bufsize=0) as program:
        for _ in range(2 if command[0] == "mpirun" else 1):
            program.stdout.readline()
        while not select.select([program.stdout], [], [], 0.003)[0]:
            seen[(folder / "mock.sys" / LIMIT).read_text().strip()] += 1
        program.communicate()
    shares = (f"{khz} kHz {count / seen.total():.0%}" for khz, count in seen.most_common(4))
    print(f"{title}: {', '.join(shares)}")


def build(compiler, name, *flags):
    environment = dict(os.environ, OMPI_CC=BUILD / "bin/pollyufc-clang")
    command = [compiler, "-O2", *flags, HERE / "kernels.c", "-o", name]
    subprocess.run(command, env=environment, check=True)


with tempfile.TemporaryDirectory() as name:
    root = Path(name)
    build(BUILD / "bin/pollyufc-clang", root / "serial")
    for times in [("1", "1"), ("10", "1"), ("10", "10"), ("5", "2")]:
        sample("{} ms and {} ms".format(*times), [root / "serial", "4", *times], root)
    if shutil.which("mpicc"):
        build("mpicc", root / "ranks", "-DWITH_MPI")
        for times in [("10", "2"), ("90", "0")]:
            command = [*MPIRUN, root / "ranks", "4", *times]
            sample("two ranks, {} ms and {} ms".format(*times), command, root)
