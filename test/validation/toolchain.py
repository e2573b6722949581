"""Compiles the kernels with the plugin, and runs them under cachegrind."""

import configparser
import hashlib
import json
import os
import re
import resource
import signal
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
CACHES = "-pollyufc-caches=32K:8,1M:16"
PATIENCE = 200  # A timed kernel is stopped after this many times its evaluations.
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--I1=32768,8,64",
              "--D1=32768,8,64", "--LL=1048576,16,64"]


class Failure(Exception):
    """A step for one kernel did not work."""


class OutOfTime(Failure):
    """A command reached its limit of CPU time."""


def run(command, limit=3600):
    """Returns a command's stderr and its CPU seconds."""
    def set_limits():
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))

    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, preexec_fn=set_limits) as process:
        output = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds = usage.ru_utime + usage.ru_stime
    if process.returncode in (-signal.SIGKILL, -signal.SIGXCPU) and seconds > 0.9 * limit:
        raise OutOfTime(f"stopped after {limit} CPU seconds")
    if process.returncode:
        raise Failure(f"{command[0]} failed: {output.strip()[-300:]}")
    return output, seconds


def source(kernel):
    path = ROOT / "polybench" / "kernels" / f"{kernel}.c"
    return path if path.exists() else ROOT / "polybench" / "ml" / path.name


def large_sizes(kernel, factor=1):
    found = re.findall(r"#define (\w+) BY_SIZE\(.*, (\d+)\)", source(kernel).read_text())
    return " ".join(f"{name.lower()}={int(value) * factor}" for name, value in found)


def size_flags(sizes, at_run_time):
    if at_run_time:
        return ["-DRUNTIME_SIZES"]
    return [f"-D{size.upper()}" for size in sizes.split()]


def write_profile(path, first_size, last_size):
    """A machine with the two levels that valgrind simulates, of 8 and 16 ways."""
    profile = configparser.ConfigParser()
    profile.read(ROOT / "runtime/machines/broadwell.ini")
    profile.remove_section("L3")
    profile["L1"].update(size=first_size, ways="8")
    profile["L2"].update(size=last_size, ways="16")
    with path.open("w") as file:
        profile.write(file)


def read_dram_bytes(path):
    """The last level's fills and write-backs, in the output of callgrind --simulate-wb=yes."""
    rows = dict(line.split(":", 1) for line in path.read_text().splitlines()
                if line.startswith(("events:", "totals:")))
    counts = dict(zip(rows["events"].split(), map(int, rows["totals"].split())))
    return 64 * sum(counts.get(event, 0) for event in ("DLmr", "DLmw", "ILdmr", "DLdmr", "DLdmw"))


class Toolchain:
    def __init__(self, build, clang, compile_limit):
        self.build = build
        self.clang = clang
        self.compile_limit = compile_limit
        self.counts = build / "validation"
        self.counts.mkdir(exist_ok=True)
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.object = self.folder / "kernel.o"
        self.program = self.folder / "kernel"
        for path in (ROOT / "polybench/harness.c", HERE / "Inputs/empty_runtime.c",
                     HERE / "Inputs/timing_runtime.c"):
            run([clang, "-O2", "-I", ROOT / "runtime", f"-DPATIENCE={PATIENCE}", "-c", path,
                 "-o", self.folder / f"{path.stem}.o"])

    def compile(self, kernel, sizes, transform, at_run_time, options=(CACHES,), flags=()):
        """Returns the report's regions, and leaves the object for `link`."""
        report = self.folder / "report.json"
        options = [*options, f"-pollyufc-transform={transform}", f"-pollyufc-report={report}"]
        if at_run_time:
            options.append("-pollyufc-params=" + ",".join(sizes.split()))
        run([self.clang, "-O3", "-fno-math-errno", "-gline-tables-only", "-gdwarf-4",
             "-fno-discard-value-names", f"-fpass-plugin={self.build}/lib/libPollyUFC.so",
             *flags, *size_flags(sizes, at_run_time),
             *(w for o in options for w in ("-mllvm", o)),
             "-c", source(kernel), "-o", self.object], self.compile_limit)
        regions = json.loads(report.read_text())["regions"]
        if not regions or any(region["flops"] is None for region in regions):
            raise Failure("no region, or one that needs an unknown size")
        return regions

    def time_stock_polly(self, kernel, at_run_time, flags):
        """CPU seconds; a compile that reaches the limit counts as taking only that long."""
        try:
            return run([self.clang, "-O3", "-fno-math-errno", "-mllvm", "-polly", *flags,
                        *size_flags("", at_run_time), "-c", source(kernel),
                        "-o", self.folder / "stock.o"], self.compile_limit)[1]
        except OutOfTime:
            return self.compile_limit

    def link(self, runtime):
        run([self.clang, self.object, self.folder / "harness.o", self.folder / f"{runtime}.o",
             self.build / "runtime/model/libpollyufc_model.a",
             self.build / "runtime/support/libpollyufc_support.a", "-lm",
             "-o", self.program])

    def count_misses(self, arguments, key):
        """The data misses of the linked program at both levels, remembered under `key`."""
        digest = hashlib.sha256(repr((CACHEGRIND, arguments, key)).encode()).hexdigest()
        path = self.counts / f"{digest}.json"
        if not path.exists():
            output = self.folder / "cachegrind.out"
            run([*CACHEGRIND, f"--cachegrind-out-file={output}", self.program, "--cold",
                 *arguments])
            lines = dict(re.findall(r"^(events|summary): (.*)$", output.read_text(), re.M))
            totals = dict(zip(lines["events"].split(), map(int, lines["summary"].split())))
            path.write_text(json.dumps([totals["D1mr"] + totals["D1mw"],
                                        totals["DLmr"] + totals["DLmw"]]))
        return json.loads(path.read_text())

    def simulate(self, kernel, sizes, at_run_time):
        """The misses of the object last compiled: a run with its kernel, less one without."""
        self.link("empty_runtime")
        text = self.folder / "text"
        run(["objcopy", "-O", "binary", "--only-section=.text", self.object, text])
        arguments = sizes.split() if at_run_time else []
        harness = (ROOT / "polybench/harness.c").read_text()
        whole = self.count_misses(arguments, (harness, text.read_bytes()))
        rest = self.count_misses([*arguments, "--skip"],
                                 (harness, source(kernel).read_text(), sizes))
        return [a - b for a, b in zip(whole, rest)]

    def time_evaluation(self):
        """The seconds to evaluate the object's summaries, and the least that its kernel takes."""
        self.link("timing_runtime")
        output = run([self.program, "--time"])[0]
        evaluations = [float(seconds) for seconds in re.findall(r"^evaluation (.*)$", output, re.M)]
        whole = re.search(r"cpu_seconds=(\S+)", output)
        spent = sum(evaluations)
        return spent, float(whole[1]) - spent if whole else PATIENCE * spent
