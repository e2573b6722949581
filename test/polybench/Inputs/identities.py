"""Checks kernels against what their mathematics says of the results, by other means than theirs.

Usage: identities.py POLYBENCH SCRATCH
"""

import itertools
import math
import subprocess
import sys

polybench, scratch = sys.argv[1:]
N = 9


def dump(*arguments):
    """The outputs of the last kernel that was built, as matrices of N columns, by name."""
    text = subprocess.check_output([scratch, "--dump", *arguments], text=True)
    arrays = {}
    for line in text.splitlines():
        if "elements=" in line:
            values = arrays[line.split()[0]] = []
        else:
            values.append(float(line))
    return {name: [v[i:i + N] for i in range(0, len(v), N)] for name, v in arrays.items()}


def run(path, *sizes):
    """The outputs before and after the kernel, with each of the sizes set to N."""
    defines = [f"-D{size}={N}" for size in sizes]
    subprocess.check_call(
        ["clang", *defines, f"{polybench}/{path}.c", f"{scratch}.o", "-lm", "-o", scratch])
    return dump("--skip"), dump()


def matrix(element):
    return [[element(i, j) for j in range(N)] for i in range(N)]


def transpose(a):
    return list(zip(*a))


def product(a, b):
    return matrix(lambda i, j: sum(a[i][k] * b[k][j] for k in range(N)))


def expect(name, actual, wanted, tolerance=1e-12):
    for x, y in zip(itertools.chain(*actual), itertools.chain(*wanted), strict=True):
        assert math.isclose(x, y, abs_tol=tolerance), f"{name}: {x} is not {y}"


subprocess.check_call(["clang", "-c", f"{polybench}/harness.c", "-o", f"{scratch}.o"])

before, after = run("kernels/cholesky", "N")
lower = matrix(lambda i, j: after["A"][i][j] * (j <= i))
expect("cholesky", product(lower, transpose(lower)),
       matrix(lambda i, j: before["A"][max(i, j)][min(i, j)]))

before, after = run("kernels/lu", "N")
lower = matrix(lambda i, j: after["A"][i][j] if j < i else i == j)
expect("lu", product(lower, matrix(lambda i, j: after["A"][i][j] * (j >= i))), before["A"])

_, after = run("kernels/gramschmidt", "M", "N")
expect("gramschmidt", product(transpose(after["Q"]), after["Q"]), matrix(lambda i, j: i == j))

_, after = run("kernels/durbin", "N")
expect("durbin", [[sum(after["y"][0][j] / (abs(i - j) + 1) for j in range(N)) for i in range(N)]],
       [[-1 / (i + 2) for i in range(N)]])

covariance = run("kernels/covariance", "M", "N")[1]["C"]
expect("correlation", run("kernels/correlation", "M", "N")[1]["R"],
       matrix(lambda i, j: covariance[i][j] / math.sqrt(covariance[i][i] * covariance[j][j])))

before, after = run("kernels/floyd-warshall", "N")
paths = before["D"]
for _ in range(N):
    paths = matrix(lambda i, j: min(paths[i][j], *(paths[i][k] + paths[k][j] for k in range(N))))
expect("floyd-warshall", after["D"], paths)

_, after = run("ml/softmax", "ROWS", "COLUMNS")
expect("softmax", [map(sum, after["Y"])], [[1] * N], 1e-6)
