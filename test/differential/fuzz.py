#!/usr/bin/env python3
"""Compares the plugin with stock clang and flang on generated loop nests, bit for bit.

A seed stands for one source file and its flags. The status is 1 if anything was found.

To add a form, add a row to a table: flags in batch.py, nests in shapes.py, subscripts and loops in
nest.py, arrays in c_arrays.py, and tests and arithmetic in each language's file. Nests on data
are in irregular.py, under --form irregular. Check a form with --form NAME --sanitize.
"""

import argparse
import functools
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import compare
import finding
from batch import Batch

MAX_COUNT = 100  # The plugin tries a limited number of nests in one file.


@dataclass
class Tools:
    build: str
    llvm: Path
    driver: str
    tested_side: str

    @property
    def linker_flags(self):
        return ["-fuse-ld=lld"] if (self.llvm / "ld.lld").exists() else []

    def compiler(self, batch):
        return self.llvm / batch.language.COMPILER


class Summary:
    def __init__(self):
        self.counts, self.seconds, self.findings = Counter(), Counter(), Counter()
        self.schedules, self.drawn, self.rescheduled = Counter(), Counter(), Counter()
        self.compile_seconds, self.slowest, self.refusals = Counter(), Counter(), Counter()

    def add(self, other):
        for name, counter in vars(self).items():
            counter.update(getattr(other, name))

    def show(self, by_form):
        def listed(counter, style="{} {}", count=None):
            return ", ".join(style.format(*item) for item in counter.most_common(count)) or "none"
        functions = self.counts["functions"]
        for form in sorted(self.drawn) if by_form else []:
            print(f"{form:20} {self.drawn[form]:6} functions, "
                  f"{self.rescheduled[form] / self.drawn[form]:4.0%} rescheduled")
        print(f"compared: {functions} functions in {self.counts['calls']} calls; "
              f"{self.counts['unusable']} more do not build with the stock compiler")
        print(f"rescheduled: {self.counts['rescheduled']} ({self.share():.1f}%): "
              + listed(self.schedules))
        print("functions with a note of refusal:", listed(self.refusals, "'{}' {}"))
        print(f"CPU seconds: {self.seconds.total():.0f} "
              f"({1000 * self.seconds.total() / max(functions, 1):.0f} ms a function): "
              + listed(self.seconds, "{} {:.1f}"))
        print("slowest files:", listed(self.compile_seconds, "seed {} {:.1f} s", 5))
        if self.slowest:
            print("their slowest functions:", listed(self.slowest, "{} {:.1f} s", 5))
        print("findings:", listed(self.findings))

    def share(self):
        regular = self.counts["functions"] - self.drawn["irregular"]
        return 100 * self.counts["rescheduled"] / max(regular, 1)


def record(findings, batch, tools, arguments, summary):
    for found in findings:
        path = finding.save(found, batch, tools, arguments.findings)
        print(f"{found.kind}: seed {batch.seed} {found.case.name}: {path}", flush=True)
        summary.findings[found.kind] += found.kind != "stock-fails"
    summary.findings = +summary.findings


def draw_cases(batch, arguments):
    return [batch.case(number) for number in arguments.only or range(arguments.count)]


def fuzz_seed(tools, arguments, seed):
    summary, start = Summary(), time.process_time()
    batch = Batch(seed, arguments.form)
    if not tools.compiler(batch).exists() or arguments.sanitize and batch.is_fortran:
        print(f"seed {seed} is left out: it is for {batch.language.COMPILER}", flush=True)
        return summary
    cases = draw_cases(batch, arguments)
    with tempfile.TemporaryDirectory() as folder:
        comparison = compare.Comparison(batch, tools, folder)
        comparison.check(cases)
    record(comparison.findings + comparison.unusable, batch, tools, arguments, summary)
    for case in cases:
        if (schedules := comparison.schedules.get(case.name)) is not None:
            summary.counts.update(functions=1, rescheduled=int(bool(schedules)))
            summary.schedules.update(schedules)
            summary.drawn.update(case.forms)
            summary.rescheduled.update(case.forms if schedules else [])
    summary.counts.update(calls=comparison.call_count, unusable=len(comparison.unusable))
    summary.seconds.update(comparison.seconds, generate=time.process_time() - start)
    summary.refusals.update(comparison.refusals)
    summary.compile_seconds[seed] = comparison.seconds["compile plugin"]
    return summary


def time_functions(tools, arguments, seed):
    """Compiles each function of a seed alone."""
    summary, batch = Summary(), Batch(seed, arguments.form)
    with tempfile.TemporaryDirectory() as folder:
        comparison = compare.Comparison(batch, tools, folder)
        for case in draw_cases(batch, arguments):
            built = comparison.compile("plugin", [case])
            summary.slowest[f"seed {seed} {case.name}"] = built.seconds
            if built.seconds > compare.MAX_COMPILE_SECONDS and not built.error:
                slow = compare.Finding("slow-compile", case, f"{built.seconds:.1f} CPU s")
                record([slow], batch, tools, arguments, summary)
    summary.seconds["compile alone"] = comparison.seconds.total()
    return summary


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"), help="the build under test (build)")
    add("--seeds", type=seed_range, default=range(10), metavar="FIRST[-LAST]", help="(0-9)")
    add("--count", type=int, default=25, help="functions for each seed (25)")
    add("--jobs", type=int, default=1, help="seeds at a time (1)")
    add("--findings", type=Path, default=Path("findings"), help="where to save them (findings)")
    add("--only", type=int, action="append", metavar="N", help="just the function fN")
    add("--form", type=lambda text: text.split(","), action="extend", default=[],
        metavar="NAME,...", help="take these forms wherever they can be drawn")
    add("--by-form", action="store_true", help="list the forms, and how often each is rescheduled")
    add("--slowest", type=int, default=0, metavar="N",
        help="time each function of the N slowest files alone")
    add("--min-rescheduled", type=float, default=0, metavar="PERCENT", help="fail below this share")
    add("--print", action="store_true", help="only print the sources")
    add("--sanitize", action="store_true",
        help="test the generator: run its C and C++ under ASan and UBSan, without the plugin")
    add("--clang", default="clang-22", help="the stock compiler; the others lie beside it")
    arguments = parser.parse_args()
    if not arguments.seeds or arguments.jobs < 1 or not 1 <= arguments.count <= MAX_COUNT:
        parser.error(f"give at least one seed and one job, and a count of 1 to {MAX_COUNT}")
    return arguments


def main():
    arguments = parse_arguments()
    if arguments.print:
        for batch in (Batch(seed, arguments.form) for seed in arguments.seeds):
            print(*batch.flags, *batch.options, file=sys.stderr)
            print(batch.source(draw_cases(batch, arguments)))
        return 0
    clang, build = shutil.which(arguments.clang), arguments.build.resolve()
    if not clang or not (build / "lib/libPollyUFC.so").exists():
        sys.exit(f"{build} has no plugin" if clang else f"{arguments.clang} is not installed")
    summary = Summary()
    with tempfile.TemporaryDirectory() as folder, multiprocessing.Pool(arguments.jobs) as pool:
        tools = Tools(str(build), Path(clang).resolve().parent, f"{folder}/driver.o",
                      "sanitized" if arguments.sanitize else "plugin")
        subprocess.run([clang, *compare.DRIVER_FLAGS, "-c", compare.DRIVER, "-o", tools.driver],
                       check=True)

        def for_each(job, seeds):
            for part in pool.imap_unordered(functools.partial(job, tools, arguments), seeds):
                summary.add(part)
        for_each(fuzz_seed, arguments.seeds)
        for_each(time_functions, dict(summary.compile_seconds.most_common(arguments.slowest)))
    summary.show(arguments.by_form)
    if unused := set(arguments.form) - set(summary.drawn):
        print("no function has the form", ", ".join(sorted(unused)))
    return int(bool(summary.findings or unused) or summary.share() < arguments.min_rescheduled)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except compare.SetupError as error:
        sys.exit(str(error))
