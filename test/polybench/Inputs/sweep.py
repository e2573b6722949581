"""Checks that each kernel has regions, that they hold 95% of its flops, and that it prints what
-O3 prints. Prints a line for each kernel, and exits with 1 if any fails.

Usage: sweep.py SCRATCH HARNESS.c KERNEL.c... -- FLAG...

The flags go to both compilers, but for those of -mllvm. The flops are counted while the kernel
runs, by a counter added to each floating-point instruction of its scalar code. With -polly-parallel
they are not counted, and the line says whether the kernel starts a team.
"""

import json
import os
import re
import subprocess
import sys

LEAST_SHARE = 0.95
FLOPS = [(r"= f(add|sub|mul|div) ", 1), (r"call .*@llvm\.fmuladd", 2),
         (r"call .*@(llvm\.)?(sqrt|exp)", 1)]
PRINT_COUNT = """#include <stdio.h>
long flops;
__attribute__((destructor)) static void print(void) { fprintf(stderr, "%ld", flops); }
"""

split = sys.argv.index("--")
scratch, harness, *kernels = sys.argv[1:split]
flags = sys.argv[split + 1:]
plain_flags = re.sub(r"-mllvm \S+", "", " ".join(flags)).split()
os.makedirs(scratch, exist_ok=True)


def run(*command, **options):
    return subprocess.run(command, cwd=scratch, check=True, text=True, **options)


def program_run():
    simulated = {**os.environ, "POLLYUFC_BACKEND": "simulate", "OMP_NUM_THREADS": "2",
                 "OMP_WAIT_POLICY": "passive"}
    return run("./a.out", env=simulated, capture_output=True)


def counters_add(code):
    """The LLVM IR of a kernel's file, counting the kernel's flops in the global `flops`."""
    lines = []
    in_kernel = False
    for number, line in enumerate(code.splitlines()):
        in_kernel = "@kernel_" in line if line.startswith("define") else in_kernel
        lines += [f"%count{number} = atomicrmw add ptr @flops, i64 {weight} monotonic"
                  for pattern, weight in FLOPS if in_kernel and re.search(pattern, line)]
        lines.append(line)
    return "\n".join([*lines, "@flops = external global i64"])


def flops_count(kernel):
    code = run("clang", "-O1", "-fno-math-errno", *plain_flags, "-S", "-emit-llvm", kernel,
               "-o", "-", stdout=subprocess.PIPE).stdout
    run("clang", "harness.o", "count.o", "-lm", "-x", "ir", "-", input=counters_add(code))
    return int(program_run().stderr)


def size_options(kernel):
    """Tells the report the values of run-time sizes."""
    if "-DRUNTIME_SIZES" not in flags:
        return []
    code = run("clang", "-E", *plain_flags, kernel, stdout=subprocess.PIPE).stdout
    sizes = ",".join(map("=".join, re.findall(r"static int (\w+) = \((\d+)\)", code)))
    return ["-g", "-mllvm", f"-pollyufc-params={sizes}"]


def check(kernel):
    """What was found, and whether it is right."""
    run("clang", "-O3", *plain_flags, kernel, "harness.o", "-lm")
    expected = program_run().stdout
    run("pollyufc", "cc", "-O3", *flags, *size_options(kernel), "-mllvm",
        "-pollyufc-machine=broadwell", "-mllvm", "-pollyufc-report=report.json", kernel,
        "harness.o", "-lm")
    same = program_run().stdout == expected
    with open(os.path.join(scratch, "report.json")) as file:
        report = json.load(file)
    regions = report["regions"]
    output = f"{'same' if same else 'OTHER'} output"
    if "-polly-parallel" in flags:
        team = "GOMP_parallel" in run("llvm-nm", "a.out", stdout=subprocess.PIPE).stdout
        return (f"{len(regions)} regions, {'parallel' if team else 'serial'}, {output}",
                regions and same)
    counted = flops_count(kernel)
    modelled = sum(region["flops"] or 0 for region in regions)
    # A kernel on integers has no flops, so none of its nests may be left out.
    share = modelled / counted if counted else float(not report["skipped"])
    left_out = "".join(f", left out: {nest['reason']}" for nest in report["skipped"])
    return (f"{len(regions)} regions, {share:.1%} of {counted} flops, {output}{left_out}",
            regions and share >= LEAST_SHARE and same)


run("clang", "-O1", "-c", harness, "-o", "harness.o")
run("clang", "-c", "-x", "c", "-", "-o", "count.o", input=PRINT_COUNT)
failures = 0
for path in kernels:
    try:
        found, right = check(path)
    except subprocess.CalledProcessError as error:
        found, right = error, False
    print(f"{'ok' if right else 'FAILED'} {os.path.basename(path)}: {found}", flush=True)
    failures += not right
sys.exit(failures > 0 or not kernels)
