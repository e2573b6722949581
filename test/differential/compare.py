"""Builds a batch with and without the plugin, runs both, and says where they differ."""

import json
import os
import re
import resource
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

MAX_FRAME_GROWTH_BYTES = 4096
MAX_COMPILE_SECONDS = 3  # Of CPU time, for one function.
DRIVER = Path(__file__).with_name("driver.c")
DRIVER_FLAGS = ["-O2", "-D_GNU_SOURCE"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# Words of a schedule's note. The plugin survives a crash of Polly, but it is a finding.
POLLY_FAILED = "Polly failed on it"
REFUSALS = ["limit of CPU time", "could not be shown"]
# No run may reach this machine's limits, governor or calibrated profile.
ENVIRONMENT = {"POLLYUFC_SYSFS_ROOT": "nowhere", "POLLYUFC_STATE_DIR": "nowhere",
               "XDG_CONFIG_HOME": "nowhere", "OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}


class SetupError(Exception):
    """The compiler refuses the flags or the plugin, so no function is at fault."""


@dataclass
class Finding:
    kind: str
    case: object
    detail: str
    calls: list = field(default_factory=list)


@dataclass
class Object:
    """The result of a compile. `error` is empty if it succeeded."""
    error: str
    seconds: float
    frames: dict = None
    schedules: dict = field(default_factory=dict)
    notes: dict = field(default_factory=dict)


def child_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def plugin_flags(batch, build):
    flags = [f"-fpass-plugin={build}/lib/libPollyUFC.so"]
    if not batch.is_fortran:
        flags.append("-fverify-intermediate-code")
    return flags + [word for option in batch.options for word in ("-mllvm", option)]


def link_flags(batch, build):
    return ["-rdynamic", "-Wl,-z,now", f"-L{build}/lib", f"-Wl,-rpath,{build}/lib",
            "-lPollyUFCRuntime", *batch.libraries]


def owner(symbol):
    """The generated function that a symbol is, or was outlined from."""
    match = re.match(r"(?:_QM)?(f\d+)(?!\d)", symbol)
    return match and match[1]


class Comparison:
    """Works in `folder`, and gathers findings, each compared function's schedules, and costs."""

    def __init__(self, batch, tools, folder):
        self.batch, self.tools, self.folder = batch, tools, Path(folder)
        self.findings, self.schedules, self.unusable = [], {}, []
        self.seconds, self.call_count = Counter(), 0
        self.refusals = Counter()
        self.sound_sides = set()

    def execute(self, step, command, stdin="", limit_seconds=600):
        def limit():
            resource.setrlimit(resource.RLIMIT_CPU, (limit_seconds, limit_seconds + 1))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        environment = {name: value for name, value in os.environ.items()
                       if not name.startswith("POLLYUFC_")}
        environment |= ENVIRONMENT | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
        start = child_seconds()
        done = subprocess.run(command, cwd=self.folder, env=environment, input=stdin, text=True,
                              errors="replace", capture_output=True, preexec_fn=limit)
        done.seconds = child_seconds() - start
        self.seconds[step] += done.seconds
        return done

    def compile(self, side, cases):
        batch, source = self.batch, f"nests{self.batch.language.SUFFIX}"
        (self.folder / source).write_text(batch.source(cases))
        command = [self.tools.compiler(batch), *batch.flags, "-c", source, "-o", f"{side}.o"]
        command += (["-Rpass-analysis=prologepilog"] if batch.is_fortran
                    else ["-fstack-usage", "-fno-crash-diagnostics"])
        report = self.folder / "report.json"
        if side == "plugin":
            report.unlink(missing_ok=True)
            command += [*plugin_flags(batch, self.tools.build),
                        "-mllvm", f"-pollyufc-report={report}"]
        elif side == "sanitized":
            command += ["-O0", *SANITIZERS, "-fno-sanitize=function"]
        done = self.execute(f"compile {side}", command,
                            limit_seconds=3 * MAX_COMPILE_SECONDS + len(cases))
        if done.returncode:
            return Object(done.stderr[:1500] or f"status {done.returncode}", done.seconds)
        if not cases:
            return Object("", done.seconds)
        return Object("", done.seconds, self.read_frames(side, done.stderr),
                      *(self.read_report(report) if side == "plugin" else ()))

    def read_frames(self, side, remarks):
        if self.batch.is_fortran:
            found = re.findall(r"(\d+) stack bytes in function '(.*?)'", remarks)
            return {symbol: int(size) for size, symbol in found}
        found = re.findall(r"([^:\s]+)\t(\d+)\t", (self.folder / f"{side}.su").read_text())
        return {symbol: int(size) for symbol, size in found}

    @staticmethod
    def read_report(report):
        """For each function, its schedules other than the original, and their notes."""
        schedules, notes = {}, {}
        for region in json.loads(report.read_text())["regions"]:
            name, schedule = owner(region["function"]), region.get("schedule") or {}
            kinds = set(schedule.get("chosen", "original").split("+")) - {"original"}
            schedules.setdefault(name, set()).update(kinds)
            notes[name] = notes.get(name, "") + (schedule.get("note") or "") + "\n"
        return schedules, notes

    def link(self, side):
        """Returns the linker's complaint, if any."""
        done = self.execute("link", [
            self.tools.compiler(self.batch), f"{side}.o", self.tools.driver, "-o", side,
            *self.tools.linker_flags, *link_flags(self.batch, self.tools.build),
            *SANITIZERS * (side == "sanitized")])
        return done.stderr if done.returncode else ""

    def run(self, side, calls):
        done = self.execute(f"run {side}", [f"./{side}"], "".join(f"{call}\n" for call in calls))
        lines = done.stdout.splitlines()
        lines += [f"exit={done.returncode} {done.stderr[:200]!r}"] * (len(calls) - len(lines))
        if not self.batch.has_errno:
            lines = [re.sub(r"errno=\d+ ", "", line) for line in lines]
        return lines

    def check(self, cases):
        """A file that does not build is halved, until the function at fault stands alone."""
        for side in [self.tools.tested_side, "stock"]:
            built = self.compile(side, cases)
            if error := built.error or self.link(side):
                break
            if side != "stock":
                tested = built
        else:
            self.check_frames(cases, built.frames, tested.frames)
            self.check_notes(cases, tested.notes)
            self.check_results(cases)
            self.schedules |= {case.name: tested.schedules.get(case.name, set()) for case in cases}
            return
        self.require_empty_file_to_compile(side)
        if len(cases) > 1:
            self.check(cases[:len(cases) // 2])
            self.check(cases[len(cases) // 2:])
        elif side == "stock" or (stock_error := self.compile("stock", cases).error):
            self.unusable.append(Finding("stock-fails", cases[0],
                                         error if side == "stock" else stock_error))
        elif built.seconds > 3 * MAX_COMPILE_SECONDS:
            self.findings.append(Finding("slow-compile", cases[0],
                                         f"stopped after {built.seconds:.0f} CPU s"))
        else:
            self.findings.append(Finding("compiler-crash", cases[0], error))

    def require_empty_file_to_compile(self, side):
        if side not in self.sound_sides and (error := self.compile(side, []).error):
            raise SetupError(f"seed {self.batch.seed} does not compile with no function: {error}")
        self.sound_sides.add(side)

    def check_frames(self, cases, stock, tested):
        for case in cases if self.tools.tested_side == "plugin" else []:
            growth = max(size - stock.get(symbol, 0) for symbol, size in tested.items()
                         if owner(symbol) == case.name)
            if growth > MAX_FRAME_GROWTH_BYTES:
                self.findings.append(Finding("frame", case, f"grows by {growth} bytes"))

    def check_notes(self, cases, notes):
        for case in cases:
            note = notes.get(case.name, "")
            self.refusals.update(words for words in REFUSALS if words in note)
            if POLLY_FAILED in note:
                self.findings.append(Finding("polly-failed", case, note))

    def check_results(self, cases):
        calls = [call for case in cases for call in case.calls]
        self.call_count += len(calls)
        lines = iter(zip(calls, self.run("stock", calls), self.run(self.tools.tested_side, calls)))
        for case in cases:
            by_kind = {}
            for call, expected, actual in [next(lines) for _ in case.calls]:
                if kind := self.classify(call, expected, actual):
                    finding = Finding(kind, case, f"stock: {expected}\ntested: {actual}")
                    by_kind.setdefault(kind, finding).calls.append(call)
            if "crash" in by_kind:
                by_kind.pop("small-stack", None)
            self.findings += by_kind.values()

    def classify(self, call, expected, actual):
        if not expected.startswith("result="):
            return "stock-crash"
        if not actual.startswith("result="):
            return "crash" if call.split()[1] == "0" else "small-stack"
        if expected == actual or self.tools.tested_side == "sanitized":
            return None
        only_errno = re.sub(r"errno=\d+", "", expected) == re.sub(r"errno=\d+", "", actual)
        return "errno" if only_errno else "wrong-result"
