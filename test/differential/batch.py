"""What one seed stands for: a language, flags, and the functions of one source file."""

import functools
from dataclasses import dataclass
from pathlib import Path

import inputs
import irregular
import worksharing
from c_function import LIBM, CFunction, CxxFunction
from dice import Dice
from fortran_function import FortranFunction
from shapes import SHAPES

LANGUAGES = {"c": (70, CFunction), "c++": (12, CxxFunction), "fortran": (18, FortranFunction)}
LEVELS = {"O1": 1.5, "O2": 5, "O3": 3.5}
# The flags of each target, and what the host needs to run its code.
TARGETS = {
    "x86-64": (6, ("-march=x86-64", "sse2")),
    "x86-64-v2": (2, ("-march=x86-64-v2", "sse4_2")),
    "x86-64-v3": (6, ("-march=x86-64-v3", "avx2")),
    "haswell": (2, ("-march=haswell", "avx2")),
    "x86-64-v4": (1, ("-march=x86-64-v4", "avx512vl")),
    "native": (2, ("-march=native", "avx2")),
}
# Not all that are built in: a new profile would change what every seed means.
PROFILES = ["broadwell", "genoa", "graniterapids", "haswell-ep", "icelake-sp", "raptorlake",
            "sapphirerapids", "skylake-sp"]
# Small caches give tiles that short runs cross many times.
CACHES = {"profile-caches": (4, None), "small-caches": (4, "8K:8,64K:8"),
          "tiny-caches": (2, "2K:4,16K:8")}
SCHEDULES = {"auto": 60, "interchanged": 14, "jammed": 6, "strip-mined": 2, "tiled": 5, "packed": 4,
             "tiled-twice": 2, "time-tiled": 2, "fused": 4, "blocked": 2, "polly": 2}
# Forms that give a forced schedule something to do. Each is favoured in half of the functions.
FITTING_FORMS = {
    "time-tiled": ["time-steps"],
    "fused": ["sweeps", "cube-sweeps"],
    "blocked": ["cube-sweeps", "shared-cube"],
    "packed": ["product", "transposed-product", "dot-products",
               "aligned-struct", "constant-sizes", "float"],
    "strip-mined": ["normalise", "two-matrix-vectors"],
    "tiled-twice": ["product", "transpose"],
}
# Unless forms are forced, one function in this many is irregular.
IRREGULAR_PERIOD = 25


@functools.cache
def host_features():
    return set(Path("/proc/cpuinfo").read_text().split())


@dataclass
class Case:
    """One function, with the driver's input for it."""
    name: str
    source: str
    calls: list
    forms: set


class Batch:
    """`flags` go to both compilers, and `options` to LLVM in the one with the plugin."""

    def __init__(self, seed, forced):
        self.seed, self.forced = seed, forced
        self.dice = dice = Dice(f"{seed}", forced)
        self.language = dice.row(LANGUAGES)
        self.is_fortran = self.language is FortranFunction
        target, feature = dice.row(TARGETS)
        if feature not in host_features():
            target, feature = TARGETS["x86-64-v3" if "avx2" in host_features() else "x86-64"][1]
        self.has_fma = feature.startswith("avx")
        self.flags = ["-" + dice.form(LEVELS), target, "-w"]
        self.libraries = ["-lm"]
        self.draw_libm()
        self.has_intrinsics = not self.is_fortran and dice.takes("intrinsics", 0.1)
        if dice.takes("debug-info", 0.05):
            self.flags.append("-g")
        if dice.takes("pic", 0.1):
            self.flags.append("-fPIC")
        if not self.is_fortran and dice.takes("wrapv", 0.05):
            self.flags += ["-fwrapv", "-fno-strict-aliasing"]
        if self.language is CxxFunction:
            self.flags.append("-std=c++23")
        self.has_openmp = "parallel" not in forced and dice.takes("openmp", 0.15)
        if self.has_openmp:
            self.flags.append("-fopenmp")
            self.libraries.append("-fopenmp")
        self.draw_options()

    def draw_libm(self):
        form = self.dice.form({"usual-libm": 80, "veclib": 7, "no-errno": 6 * (not self.is_fortran),
                               "own-libm": 7 * (self.language is CFunction)})
        self.libm_share = 0.14 if form == "usual-libm" else 0.5
        self.has_errno = form in ("usual-libm", "own-libm") and not self.is_fortran
        self.own_libm = {}
        self.libm_names = ["sqrt", "exp", "log", "acos"] * 3 + ["sin", "cos", "tanh"]
        if not self.is_fortran:
            self.libm_names += LIBM
        if form == "veclib":
            self.libm_names = ["exp", "log", "sin", "cos", "tanh"]
            self.flags.append("-fveclib=libmvec")
            self.libraries.append("-lmvec")
        if form in ("veclib", "no-errno") and not self.is_fortran:
            self.flags.append("-fno-math-errno")
        if form == "own-libm":
            self.libm_names = self.dice.sample(list(LIBM), 3)
            for name in self.libm_names:
                self.own_libm[name] = self.dice.choice(
                    ["static", "static __attribute__((noinline))", "__attribute__((noinline))"])
                if "static" not in self.own_libm[name]:
                    self.flags += [f"-fno-builtin-{name}", f"-fno-builtin-{name}f"]

    def draw_options(self):
        dice = self.dice
        self.options = [f"-pollyufc-machine={dice.choice(PROFILES)}"]
        if caches := dice.row(CACHES):
            self.options.append(f"-pollyufc-caches={caches}")
        self.schedule = dice.form(SCHEDULES)
        if self.schedule != "auto":
            self.options.append(f"-pollyufc-schedule={self.schedule}")
        elif transform := dice.row({"tuned": (94, None), "transform-polly": (4, "polly"),
                                    "transform-none": (2, "none")}):
            self.options.append(f"-pollyufc-transform={transform}")
        if not self.has_openmp and dice.takes("parallel", 0.1):
            self.options.append("-polly-parallel")
            self.libraries.append("-l:libgomp.so.1")

    def case(self, number):
        """Depends on no other function, so a seed and a number reproduce it."""
        dice = Dice(f"{self.seed}.{number}", self.forced)
        if "irregular" in self.forced or not self.forced and number % IRREGULAR_PERIOD == 0:
            source, calls = irregular.write_case(f"f{number}", dice, self)
            return Case(f"f{number}", source, calls, {"irregular"} | dice.forms | self.dice.forms)
        dice.favoured = [form for form in FITTING_FORMS.get(self.schedule, [])
                         if dice.random() < 0.5]
        f = self.language(f"f{number}", dice, self)
        body = dice.row(worksharing.SHAPES if f.is_shared else SHAPES | self.language.SHAPES)(f)
        values = inputs.draw_values(f)
        return Case(f.name, f.write(body, values), inputs.write_calls(f, values),
                    dice.forms | self.dice.forms)

    def source(self, cases):
        return self.language.prologue(self) + "\n".join(case.source for case in cases)
