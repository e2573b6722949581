#!/usr/bin/env python3
"""Compiles generated files of many loop nests with and without the plugin, and prints the ratios
of CPU time and peak memory. It is a benchmark: the ratios should not grow with the count."""

import argparse
import os
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ARGUMENTS = "int n, int m, double *a, double *b, double *c"


def expression(rng, index):
    """No two are alike, so that the plugin cannot share work between nests."""
    text = f"b[{index}]"
    for _ in range(rng.randint(1, 3)):
        term = f"{rng.choice('bc')}[{index} + {rng.randrange(64)}]"
        text = f"({text} {rng.choice('+-*')} {term})"
    return f"{text} * {rng.random():.4f}"


def loop(rng):
    return f"for (int i = 0; i < n; i++) a[i] += {expression(rng, 'i')};"


def nest(rng):
    return ("for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) "
            f"a[i * m + j] += {expression(rng, 'i * m + j')};")


def scale(rng):
    return f"for (long i = 0; i < n; i++) a[i] *= {rng.random():.6f};"


def columns(rng):
    return ("for (long j = 0; j < m; j++) for (long i = 0; i < n; i++) "
            f"a[i * m + j] += b[i * m + j] * {rng.random():.6f};")


def transfer(rng):
    return f"__builtin_memcpy(a + {rng.randrange(1 << 20)}, b + {rng.randrange(1 << 20)}, n);"


def gather(_):
    return "for (int i = 0; i < n; i++) a[i] += b[(int)c[i]];"


def function(name, statements):
    return f"void {name}({ARGUMENTS}) {{\n  " + "\n  ".join(statements) + "\n}\n"


def one_function(make):
    return lambda rng, count: function("f", [make(rng) for _ in range(count)])


def many_functions(make):
    return lambda rng, count: "".join(function(f"f{i}", [make(rng)]) for i in range(count))


SHAPES = {
    "nests-in-function": (80, one_function(nest)),
    "nests-between-calls": (80, one_function(lambda rng: nest(rng) + " other();")),
    "nests-under-tests": (80, one_function(lambda rng: f"if (other()) {nest(rng)}")),
    "nests-in-time-loop": (80, lambda rng, count: function(
        "f", ["while (other()) {", *(nest(rng) for _ in range(count)), "}"])),
    "columns-in-function": (80, one_function(columns)),
    "copies-in-function": (80, one_function(transfer)),
    "loops-in-function": (80, one_function(loop)),
    "openmp-in-function": (80, one_function(lambda rng: '_Pragma("omp for") ' + nest(rng))),
    "nests-in-file": (200, many_functions(nest)),
    "sweeps-in-file": (200, many_functions(lambda rng: nest(rng) + nest(rng))),
    "loops-in-file": (2000, many_functions(scale)),
    "refused-in-file": (2000, many_functions(gather)),
}


def measure(*commands):
    """CPU seconds and peak megabytes of each. They share one CPU, and so its changes of speed."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    figures = []
    for child in [subprocess.Popen(command) for command in commands]:
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"{shlex.join(child.args)} failed")
        figures.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return figures


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("shapes", nargs="*", help=f"by default all: {', '.join(SHAPES)}")
    parser.add_argument("--scales", type=float, nargs="+", default=[1, 10], help="of each count")
    parser.add_argument("--flags", default="-O3", help="for both compiles (%(default)s)")
    parser.add_argument("--transform", default="tuned", help="none, polly or tuned (%(default)s)")
    parser.add_argument("--keep", type=Path, help="a folder for the sources")
    parser.add_argument("--clang", default="clang-22")
    return parser.parse_intermixed_args()


def compare(shape, count, folder, options):
    source = folder / f"{shape}-{count}.c"
    source.write_text("int other(void);\n" + SHAPES[shape][1](random.Random(1), count))
    stock = [options.clang, "-fopenmp", *shlex.split(options.flags), "-c", str(source),
             "-o", os.devnull]
    own = stock + [f"-fpass-plugin={options.build}/lib/libPollyUFC.so",
                   "-mllvm", f"-pollyufc-transform={options.transform}"]
    (seconds, megabytes), (own_seconds, own_megabytes) = measure(stock, own)
    print(f"{shape:20} {count:6} {seconds:8.2f} {own_seconds / seconds:6.2f}"
          f" {megabytes:8.0f} {own_megabytes / megabytes:6.2f}", flush=True)


def main():
    options = parse_arguments()
    print(f"{'shape':20} {'count':>6} {'clang s':>8} {'ratio':>6} {'clang MB':>8} {'ratio':>6}")
    with tempfile.TemporaryDirectory() as scratch:
        for shape in options.shapes or SHAPES:
            for factor in options.scales:
                count = round(SHAPES[shape][0] * factor)
                compare(shape, count, options.keep or Path(scratch), options)


if __name__ == "__main__":
    main()
