#!/usr/bin/env python3
"""Compares predicted with measured time for the PolyBench kernels at LARGE, and gives the share
of compile time that goes to in-core time. It is a benchmark: run it on a quiet machine."""

import argparse
import hashlib
import json
import os
import re
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

POLYBENCH = Path(__file__).resolve().parents[2] / "polybench"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("kernels", nargs="*", help="names in polybench/; by default the 30")
    parser.add_argument("--machine", help="a profile; by default this host's calibrated one")
    parser.add_argument("--flags", default="-O3 -march=native", help="for clang (%(default)s)")
    parser.add_argument("--transform", default="tuned", help="none, polly or tuned (%(default)s)")
    parser.add_argument("--runs", type=int, default=3, help="the least time counts (%(default)s)")
    parser.add_argument("--prefix", default="", help="a command that runs each timed process")
    parser.add_argument("--cache", type=Path, help="a file that keeps the times of unchanged code")
    parser.add_argument("--keep", type=Path, help="a folder for the programs and their reports")
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-22/bin"))
    return parser.parse_intermixed_args()


def run(*command, **options):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, **options)
    if done.returncode:
        sys.exit(f"{shlex.join(words)} failed:\n{done.stderr.decode(errors='replace')}")
    return done


class Bench:
    def __init__(self, arguments, folder):
        self.arguments = arguments
        self.folder = folder
        self.lib = arguments.build.resolve() / "lib"
        self.prefix = shlex.split(arguments.prefix)
        self.clang = [arguments.llvm / "clang", *shlex.split(arguments.flags)]
        cache = arguments.cache
        self.samples = json.loads(cache.read_text()) if cache and cache.exists() else {}
        run(*self.clang, "-c", POLYBENCH / "harness.c", "-o", folder / "harness.o")

    def least(self, identity, measure):
        """The least of enough measurements of the thing with that identity."""
        samples = self.samples.setdefault(hashlib.sha256(identity).hexdigest(), [])
        while len(samples) < self.arguments.runs:
            samples.append(measure())
            if self.arguments.cache:
                self.arguments.cache.write_text(json.dumps(self.samples))
        return min(samples)

    def compile(self, source, stem):
        """Returns the report's regions, and the seconds that in-core time took."""
        options = [f"-pollyufc-report={stem}.report.json", "-pollyufc-print-core=haswell"]
        options.append(f"-pollyufc-transform={self.arguments.transform}")
        if self.arguments.machine:
            options.append(f"-pollyufc-machine={self.arguments.machine}")
        done = run(*self.clang, f"-fpass-plugin={self.lib}/libPollyUFC.so",
                   *(word for option in options for word in ("-mllvm", option)),
                   "-c", source, "-o", f"{stem}.o")
        regions = json.loads(Path(f"{stem}.report.json").read_text())["regions"]
        return regions, sum(map(float, re.findall(rb"took (\S+) s of CPU", done.stderr)))

    def stock_compile_seconds(self, source):
        command = [*self.clang, "-mllvm", "-polly", "-c", source, "-o", self.folder / "stock.o"]

        def measure():
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            run(*command)
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

        return self.least(self.arguments.flags.encode() + source.read_bytes(), measure)

    def kernel_seconds(self, stem):
        """From cold caches, as the report's figures are, and with the runtime off."""
        run(*self.clang, f"{stem}.o", self.folder / "harness.o", f"-L{self.lib}",
            f"-Wl,-rpath,{self.lib}", "-lPollyUFCRuntime", "-lm", "-o", stem)
        code = run(self.arguments.llvm / "llvm-objcopy", "-Obinary", "--only-section=.text",
                   f"{stem}.o", "-").stdout

        def measure():
            done = run(*self.prefix, stem, "--time", "--cold",
                       env={**os.environ, "POLLYUFC_BACKEND": "off"})
            return float(re.search(rb"cpu_seconds=(\S+)", done.stderr)[1])

        return self.least(code, measure)

    def compare(self, source):
        """Prints a kernel's row; returns its factor of error and its share of compile time."""
        stem = self.folder / source.stem
        regions, step_seconds = self.compile(source, stem)
        predicted = sum(region["seconds"] or 0 for region in regions)
        measured = self.kernel_seconds(stem)
        share = step_seconds / self.stock_compile_seconds(source)
        longest = max(regions, key=lambda region: region["seconds"] or 0, default={})
        limit = longest.get("limit", "-") + (" (peak)" * (longest.get("core_time") == "peak"))
        print(f"| {source.stem} | {predicted * 1e3:.4g} | {measured * 1e3:.4g} "
              f"| {predicted / measured:.2f} | {limit} | {step_seconds * 1e3:.0f} | {share:.0%} |",
              flush=True)
        return max(predicted, measured) / max(min(predicted, measured), 1e-9), share


def main():
    arguments = parse_arguments()
    known = {source.stem: source for source in POLYBENCH.glob("*/*.c")}
    for name in set(arguments.kernels) - set(known):
        sys.exit(f"no kernel is called {name}")
    sources = [known[name] for name in arguments.kernels] or sorted(POLYBENCH.glob("kernels/*.c"))
    print("| Kernel | Predicted ms | Measured ms | Ratio | Limit | Step ms | Of stock Polly |")
    print("|---|--:|--:|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(arguments, folder)
        factors, shares = zip(*(bench.compare(source) for source in sources))
    print(f"\nFactor of error: median {statistics.median(factors):.2f}, worst {max(factors):.2f}")
    print(f"Share of stock Polly's compile time: median {statistics.median(shares):.0%}, "
          f"worst {max(shares):.0%}")


if __name__ == "__main__":
    main()
