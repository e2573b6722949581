"""Calls each matrix routine of two builds of GSL's cblas with the same data, and compares all bits.

Usage: blas_compare.py gsl_cblas.h PLAIN.so INSTRUMENTED.so

GSL's own tests use sizes so small that a rescheduled nest runs its source's version. These sizes
reach the other one, with every choice of order, side, triangle and transposition.
"""

import array
import ctypes
import itertools
import random
import re
import sys

SIZES = {"M": 67, "N": 83, "K": 45, "KL": 31, "KU": 37}
STRIDE = 90
CHOICES = {"ORDER": [101, 102], "TRANSPOSE": [111, 112, 113], "UPLO": [121, 122],
           "DIAG": [131, 132], "SIDE": [141, 142]}

chance = random.Random(1)
# Entries near 1 keep a triangular solve finite.
DATA = {kind: [array.array(kind, (chance.uniform(0.9, 1) for _ in range(2 * STRIDE * STRIDE)))
               for _ in range(5)] for kind in "fd"}


def choices_of(routine, parameter):
    """The values to try for a parameter; None stands for an array."""
    name = re.search(r"\w+$", parameter)[0]
    if enum := re.search(r"CBLAS_(\w+)", parameter):
        # A rank-k update takes only one of the two transpositions.
        barred = 112 if "her" in routine else 113 if "syr" in routine else None
        return [value for value in CHOICES[enum[1]] if value != barred]
    if "*" in parameter:
        return [None]
    if "int" not in parameter:
        return [(ctypes.c_float if "float" in parameter else ctypes.c_double)(0.7)]
    return [1] if name.startswith("inc") else [SIZES.get(name, STRIDE)]


def call(library, routine, values):
    """The arrays after the call."""
    arrays = [data[:] for data in DATA["f" if routine[0] in "sc" else "d"]]
    addresses = (ctypes.c_void_p(data.buffer_info()[0]) for data in arrays)
    library[f"cblas_{routine}"](*[next(addresses) if value is None else value for value in values])
    return [data.tobytes() for data in arrays]


def main(header, *paths):
    plain, ours = map(ctypes.CDLL, paths)
    with open(header) as file:
        text = file.read()
    routines = re.findall(r"void\s+cblas_(\w+)\s*\((const enum CBLAS_ORDER[^)]*)\)", text)
    calls = differing = 0
    for routine, parameters in routines:
        choices = [choices_of(routine, parameter) for parameter in parameters.split(",")]
        for values in itertools.product(*choices):
            calls += 1
            if call(plain, routine, values) != call(ours, routine, values):
                differing += 1
                print(f"cblas_{routine}{values} differs")
    print(f"{calls} calls of {len(routines)} routines at larger sizes, {differing} differ")
    return differing > 0 or not calls


sys.exit(main(*sys.argv[1:]))
