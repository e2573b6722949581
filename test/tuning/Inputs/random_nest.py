"""Prints a seeded nest for driver.c, of the kinds that the tuner reorders: products, stencils,
triangles, sums in scalars and recurrences. No statement commutes with another."""

import random
import sys

rng = random.Random(int(sys.argv[1]))
ELEMENT = rng.choice(["double", "float", "unsigned long", "unsigned"])
ROW = rng.choice(["width", "width", "300"])
IS_CONSTANT = ROW == "300" and rng.random() < 0.5
WRITTEN = rng.choice(["a", "a", "ab"])
READ = rng.choice(["bc", "bc", "abc"])
OFFSETS = rng.choice([[""], [""], ["", "", " + 1", " - 1"]])


def element(arrays, counters):
    rows = rng.sample(counters, 2) if len(counters) > 1 else counters
    if len(rows) == 1 or rng.random() < 0.12:
        rows = ["1", rows[0]]
    return rng.choice(arrays) + "".join(f"[{row}{rng.choice(OFFSETS)}]" for row in rows)


def update(target, counters):
    left, right = element(READ, counters), element(READ, counters)
    if ELEMENT.startswith("unsigned"):
        return f"{target} = {target} * 3 + ({left} | 1) * {right};"
    return f"{target} = {target} * 0.75f + {left} * 0.125f - {right} * 0.0625f + 0.25f;"


def head(counter, outer):
    low = rng.choice(["1"] * 5 + outer + [f"{name} + 1" for name in outer[-1:]])
    high = rng.choice(["n - 1", "m - 1"] * 3 + ["6"] + (outer if low == "1" else []))
    if rng.random() < 0.1:
        return f"for (int {counter} = {high} - 1; {counter} >= {low}; {counter}--)"
    return f"for (int {counter} = {low}; {counter} < {high}; {counter}++)"


def loop(outer, depth):
    counter = "ijk"[len(outer)]
    counters = outer + [counter]
    if depth == 1:
        body = [update(element(WRITTEN, counters), counters) for _ in range(rng.choice([1, 1, 2]))]
    elif depth == 2 and rng.random() < 0.4:
        inner = "ijk"[len(counters)]
        body = [f"sum = {element(READ, counters)};",
                head(inner, counters), update("sum", counters + [inner]),
                f"{element(WRITTEN, counters)} = sum;"]
    else:
        body = [loop(counters, depth - 1)]
        for _ in range(rng.choice([0, 0, 1, 1, 2])):
            extra = rng.choice([loop(counters, 1), update(element(WRITTEN, counters), counters)])
            body.insert(rng.randrange(len(body) + 1), extra)
    return head(counter, outer) + " {\n" + "\n".join(body) + "\n}"


def steps():
    """Sweeps that are repeated over time."""
    OFFSETS[:] = ["", " + 1", " - 1"]
    sweeps = [f"for (int i = 1; i < n - 1; i++) for (int j = 1; j < m - 1; j++) {target}[i][j] = "
              + " + ".join(f"{rng.choice('ab')}[i{rng.choice(OFFSETS)}][j{rng.choice(OFFSETS)}] / 2"
                           for _ in range(2)) + " + 1;"
              for target in rng.choice(["a", "ba"])]
    return "for (int t = 0; t < 35; t++) {\n" + "\n".join(sweeps) + "\n}"


NEST = steps() if rng.random() < 0.12 else loop([], rng.choice([2, 3, 3]))
print(f"""__attribute__((noinline)) void work(int n, int m, int width, {ELEMENT} a[][{ROW}],
  {ELEMENT} b[][{ROW}], {ELEMENT} c[][{ROW}]) {{
{"n = 77, m = 131;" if IS_CONSTANT else ""}
{ELEMENT} sum = 0;
{NEST}
{"c[0][0] = sum;" if rng.random() < 0.2 else ""}
}}
__attribute__((optnone)) void nest(int n, int m, void *a, void *b, void *c) {{
  work(n, m, 300, a, b, c);
}}""")
