#!/usr/bin/env python3
"""Compares the cache model with simulators and counters, and times it. Prints Markdown tables."""

import argparse
import csv
import shutil
import sys
from pathlib import Path
from statistics import geometric_mean, median

from irregular import LOOPS, IrregularLoops
from sizes import CONFLICT_SIZES, ML_SIZES, SIZES
from toolchain import ROOT, Failure, Toolchain, large_sizes

LEVELS = ("L1", "last level")
TRANSFORMS = ("none", "polly", "tuned")
FORMS = ("constant", "run-time")
NATIVE = ["-march=native"]


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def table(title, columns, kernels, measure):
    """Prints a row for each kernel. `measure` returns its cells and its figures."""
    print(f"\n## {title}\n")
    print_row("Kernel", *columns)
    print_row(*["---"] * (len(columns) + 1))
    figures = {}
    for kernel in kernels:
        try:
            cells, figures[kernel] = measure(kernel)
        except Failure as failure:
            cells = ["not measured: " + " ".join(str(failure).split())]
        print_row(kernel, *cells)
    print(f"\nMeasured {len(figures)} of {len(kernels)} kernels.")
    return figures


def print_spread(name, figures, index, mean=median, form="{:.1%}"):
    values = {kernel: abs(figure[index]) for kernel, figure in figures.items()}
    if values:
        worst = max(values, key=values.get)
        print(f"{name}: {mean.__name__.replace('_', ' ')} {form.format(mean(values.values()))},"
              f" worst {form.format(values[worst])} ({worst}).")


def compare_misses(title, kernels, predict_and_simulate):
    def measure(kernel):
        regions, simulated = predict_and_simulate(kernel)
        cells, errors = [], []
        for level, misses in enumerate(simulated):
            predicted, conflicts = (sum(region["caches"][level][key] for region in regions)
                                    for key in ("misses", "conflict"))
            errors.append(predicted / misses - 1)
            cells += [f"{misses}", f"{errors[-1]:+.1%}", f"{conflicts / max(predicted, 1):.0%}"]
        return cells, errors

    columns = [cell for level in LEVELS
               for cell in (f"Simulated {level} misses", "Error", "Predicted as conflicts")]
    figures = table(title, columns, kernels, measure)
    for index, level in enumerate(LEVELS):
        print_spread(f"Error at {level}", figures, index)


def variants(options):
    return [(transform, form == "run-time", f"transform {transform}, {form} sizes")
            for form in options.sizes for transform in options.transforms]


def chosen(options, kernels):
    return [kernel for kernel in kernels if kernel in options.kernels]


def check_cachegrind(tools, options, title="Cachegrind", sizes=SIZES):
    kernels = chosen(options, sizes)
    for transform, at_run_time, name in variants(options) if kernels else []:
        compare_misses(f"{title}: {name}", kernels, lambda kernel: (
            tools.compile(kernel, sizes[kernel], transform, at_run_time),
            tools.simulate(kernel, sizes[kernel], at_run_time)))


def check_conflicts(tools, options):
    check_cachegrind(tools, options, "Cachegrind, rows that conflict", CONFLICT_SIZES)


def check_ml(tools, options):
    check_cachegrind(tools, options, "Cachegrind, ML kernels", ML_SIZES)


def check_irregular(tools, options):
    names = chosen(options, LOOPS)
    if not names:
        return
    loops = IrregularLoops(tools)

    def measure(name):
        predicted = loops.predict(name)
        simulated = loops.simulate(name)
        error = predicted / simulated - 1
        return [f"{simulated}", f"{error:+.1%}"], [error]

    figures = table("Cachegrind, irregular loops", ["Simulated DRAM bytes", "Error"], names,
                    measure)
    print_spread("Error", figures, 0)


def read_published(folder, name):
    paths = [path for place in (folder, folder / "cache", folder.parent)
             if (path := place / name).exists()]
    if not paths:
        print(f"\nLeft out: {name} is not in or beside {folder}.")
        return {}
    with paths[0].open(encoding="utf-8-sig", newline="") as file:
        rows = [{key.strip().lower(): (value or "").strip() for key, value in row.items() if key}
                for row in csv.DictReader(file)]
    return {row["kernel"].lower(): row for row in rows}


def check_dinero(tools, options):
    rows = read_published(options.data, "dinero_set_associative.csv")
    for form in options.sizes if rows else []:
        compare_misses(
            f"Dinero IV: LARGE, untransformed, {form} sizes",
            chosen(options, sorted(rows)), lambda kernel: (
                tools.compile(kernel, large_sizes(kernel), "none", form == "run-time"),
                [sum(int(rows[kernel][kind + level])
                     for kind in ("compulsory", "capacity", "conflict")) for level in "12"]))


def check_classes(tools, options):
    rows = read_published(options.data, "polybench_classes.csv")
    if not rows:
        return

    def measure(kernel):
        regions = tools.compile(kernel, large_sizes(kernel), "polly", False,
                                ["-pollyufc-machine=raptorlake", "-polly-parallel"])
        flops = sum(region["flops"] for region in regions)
        intensity = flops / sum(region["dram_bytes"] for region in regions)
        seconds = {bound: sum(region["seconds"] for region in regions if region["bound"] == bound)
                   for bound in ("compute", "bandwidth")}
        ours = "CB" if seconds["compute"] > seconds["bandwidth"] else "BB"
        theirs = rows[kernel]["rpl_hw"].upper()
        return [f"{intensity:.3g}", ours, theirs], ours == theirs

    figures = table("Classes on Raptor Lake: LARGE, Polly's parallel schedule",
                    ["Flops per DRAM byte", "Predicted", "By counters"],
                    chosen(options, sorted(rows)), measure)
    print(f"Agree: {sum(figures.values())}.")


def time_analysis(tools, kernel, transform, at_run_time, factor):
    """A region's phases each report their share."""
    regions = tools.compile(kernel, large_sizes(kernel, factor), transform, at_run_time,
                            ["-pollyufc-machine=skylake-sp"], NATIVE)
    return sum(region["analysis_seconds"] for region in regions)


def check_time(tools, options):
    for transform, at_run_time, name in variants(options):
        def measure(kernel):
            analyses = [[time_analysis(tools, kernel, transform, at_run_time, factor)
                         for factor in (10, 1)] for _ in range(options.repeats)]
            tenfold, analysis = map(min, zip(*analyses))
            evaluation, running = min(tools.time_evaluation() for _ in range(options.repeats))
            polly = tools.time_stock_polly(kernel, at_run_time, NATIVE)
            allowed = max(running / 100, 1e-3)
            seconds = (analysis, tenfold, polly, evaluation, allowed)
            return ([f"{1e3 * each:.2f}" for each in seconds],
                    (analysis / polly, tenfold / analysis, evaluation / allowed, evaluation * 1e3))

        figures = table(f"Milliseconds at LARGE: {name}",
                        ["Analysis", "At ten times the sizes", "Stock Polly's compile",
                         "Evaluation", "Allowed at least: 1, or 1% of the kernel"],
                        chosen(options, SIZES), measure)
        print_spread("Analysis over stock Polly", figures, 0, geometric_mean)
        print_spread("Ten times the sizes over LARGE", figures, 1, geometric_mean, "{:.2f}")
        print_spread("Evaluation", figures, 3, median, "{:.2f} ms")
        over = [f"{kernel} ({figure[2]:.2f} times)" for kernel, figure in figures.items()
                if figure[2] > 1]
        print(f"Evaluations over their allowance: {', '.join(over) or 'none'}.")


CHECKS = {"dinero": check_dinero, "classes": check_classes, "time": check_time,
          "cachegrind": check_cachegrind, "conflicts": check_conflicts, "ml": check_ml,
          "irregular": check_irregular}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)

    def add_list(name, choices, default=None):
        parser.add_argument(name, nargs="+", choices=choices, default=list(default or choices),
                            metavar="NAME", help="of " + ", ".join(choices))

    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build tree")
    parser.add_argument("--data", type=Path, help="the folder of the published Dinero IV counts")
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--compile-limit", type=int, default=120, metavar="SECONDS")
    parser.add_argument("--repeats", type=int, choices=range(1, 100), default=3, metavar="N",
                        help="a timing is the least of so many")
    add_list("--checks", list(CHECKS))
    add_list("--kernels", [*SIZES, *ML_SIZES, *LOOPS])
    add_list("--transforms", TRANSFORMS)
    add_list("--sizes", FORMS)
    options = parser.parse_args()
    options.build = options.build.resolve()
    if not (options.build / "lib/libPollyUFC.so").exists():
        parser.error(f"{options.build} has no lib/libPollyUFC.so; build it, or name it by --build")
    if options.data and not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    if not options.data:
        options.checks = [name for name in options.checks if name not in ("dinero", "classes")]
        if not options.checks:
            parser.error("these checks need --data")
    simulates = not {"cachegrind", "conflicts", "ml", "irregular"}.isdisjoint(options.checks)
    needed = [options.clang] + ["valgrind", "objcopy"] * simulates
    for program in needed:
        if not shutil.which(program):
            parser.error(f"{program} is not installed")
    return options


def main():
    options = parse_options()
    try:
        tools = Toolchain(options.build, options.clang, options.compile_limit)
    except Failure as failure:
        sys.exit(f"validate.py: {failure}")
    for name in options.checks:
        CHECKS[name](tools, options)


if __name__ == "__main__":
    main()
