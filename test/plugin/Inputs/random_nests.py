"""Prints a seeded C program of random affine loop nests, which prints a hash for each call.

Each nest is called on distinct and on overlapping arrays, with ordinary, empty and negative sizes,
and with counters that start at the limits of their type. No call has undefined behaviour. Some
nests have subscripts that wrap around, steps given at run time, and a bound in a global variable.
"""

import argparse
import random

SIZES = [(37, 41), (70, 33), (64, 64), (1, 5), (0, 9), (9, 0), (-3, 4)]
ROW = 256  # No subscript is further than this from 0.
COUNTERS = {
    "int": ["0", "INT_MAX - 128", "INT_MIN + 128"],
    "long": ["0", "LONG_MAX - 128", "LONG_MIN + 128"],
    "unsigned": ["8", "UINT_MAX - 128", "INT_MAX - 20u"],
}


class Nest:
    def __init__(self, rng):
        self.rng = rng
        self.element = rng.choice(["double", "double", "float", "unsigned"])
        self.counter = rng.choice(["int", "int", "long", "unsigned"])
        self.shifted = self.counter == "unsigned" or rng.random() < 0.25
        self.stride = rng.choice([str(ROW), "ld"])
        self.is_irregular = rng.random() < 0.2
        self.loops = 0

    def subscript(self, counters):
        terms = self.rng.sample(counters, min(len(counters), self.rng.choice([1, 1, 1, 1, 2])))
        text = self.rng.choice([" + ", " - "]).join(terms)
        if len(terms) == 1:
            forms = ["{0}"] * 6 + ["2 * {0}", "n - {0}", "{0} / 2"]
            if self.is_irregular:
                forms += ["({0} + 1) % ld", "({0} < 1 ? 1 : {0} > m ? m : {0})"]
            text = self.rng.choice(forms).format(text)
        return text + self.rng.choice(["", "", "", " + 1", " - 1", " + 2"])

    def access(self, counters, arrays="abc"):
        array = self.rng.choice(arrays)
        if self.rng.random() < 0.2:
            return f"{array}[{self.subscript(counters)}]"
        return f"{array}[({self.subscript(counters)}) * {self.stride} + {self.subscript(counters)}]"

    def statement(self, counters):
        target = "sum" if self.rng.random() < 0.1 else self.access(counters, "aab")
        left, right = self.access(counters, "abbcc"), self.access(counters, "bcc")
        if self.element == "unsigned":
            value = self.rng.choice([f"{left} * {right}", f"({left} ^ {right}) + 3", "0"])
            text = f"{target} {self.rng.choice(['=', '+=', '+='])} {value};"
        else:
            text = self.rng.choice([
                f"{target} += {left} * {right} / 4096;",
                f"{target} += {left} * {right} / 4096;",
                f"{target} = ({left} + {right}) / 2;",
                f"{target} = sqrt({left} * {left} + 1) / 2;",
                f"{target} = {left};",
                f"{target} = 0;",
            ])
        test = self.rng.choice([None] * 7 + [
            f"{self.subscript(counters)} < {self.subscript(counters)}",
            f"{counters[-1]} % 3 == 0",
            f"{left} > {right}",
        ])
        return f"if ({test}) {text}" if test else text

    def loop(self, counters, depth):
        name = f"i{self.loops}"
        self.loops += 1
        low = self.rng.choice(["0", "0", "0", "1"] + counters[-1:])
        high = self.rng.choice(["n", "m", "n", "m", "n - 1", "35"] + counters[-1:])
        step = self.rng.choice([1] * 6 + [2, 3])
        if self.is_irregular:
            high = self.rng.choice([high, "limit"])
            step = self.rng.choice([step, step, f"ld / {ROW // 2}"])
        counter, declare = name, ""
        if self.shifted:
            counter, declare = f"{name}_", f"int {name} = (int)({name}_ - base);"
            low, high = f"base + ({low})", f"base + ({high})"
        if self.rng.random() < 0.15:
            head = f"{counter} = {high}; {counter} > {low}; {counter} -= {step}"
        else:
            compare = self.rng.choice(["<", "<", "<="])
            head = f"{counter} = {low}; {counter} {compare} {high}; {counter} += {step}"
        inner = counters + [name]
        body = [
            self.loop(inner, depth - 1) if depth > 1 and (part == 0 or self.rng.random() < 0.4)
            else self.statement(inner)
            for part in range(self.rng.choice([1, 1, 1, 2]))
        ]
        self.rng.shuffle(body)
        return f"for ({self.counter} {head}) {{ {declare}\n" + "\n".join(body) + "\n}"

    def function(self, name):
        loops = [self.loop([], self.rng.choice([1, 2, 2, 3, 3]))
                 for _ in range(self.rng.choice([1, 1, 2]))]
        kind = self.element
        return (f"__attribute__((noinline)) {kind} {name}(int n, int m, int ld,"
                f" {self.counter} base, {kind} *a, {kind} *b, {kind} *c) {{\n"
                f"{kind} sum = 0;\nlimit = m;\n" + "\n".join(loops) + "\nreturn sum;\n}")

    def calls(self, name):
        for index, (n, m) in enumerate(SIZES):
            for gap in ["SPAN", str(self.rng.choice([0, 1, ROW]))][: 2 if index < 2 else 1]:
                base = self.rng.choice(COUNTERS[self.counter])
                yield f"CALL({name}, {self.element}, {n}, {m}, {base}, {gap});"


PROLOGUE = f"""#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
enum {{ ROW = {ROW}, SPAN = 2 * ROW * ROW }};
int limit;
"""

HARNESS = """
static void *memory;
#define DEFINE(type) __attribute__((noinline, optnone)) static type *fill_##type(void) { \\
  type *p = memory; \\
  for (int i = 0; i < 3 * SPAN; i++) p[i] = (type)(i % 251) / 128; \\
  return p + SPAN / 2; \\
} \\
__attribute__((noinline, optnone)) static void show_##type(const char *call, type sum) { \\
  type *p = memory; \\
  double hash = 0; \\
  for (int i = 0; i < 3 * SPAN; i++) \\
    if (fabs((double)p[i]) < 1e30) hash += (double)p[i] * (i % 1021 + 1); \\
  printf("%s %a %a\\n", call, hash, sum == sum ? (double)sum : 0); \\
}
DEFINE(double) DEFINE(float) DEFINE(unsigned)
#define CALL(name, type, n, m, base, gap) do { \\
  type *a = fill_##type(); \\
  show_##type(#name " " #n " " #m " " #gap, name(n, m, ROW, base, a, a + gap, a + 2 * gap)); \\
} while (0)
__attribute__((optnone)) int main(void) {
memory = malloc(sizeof(double) * 3 * SPAN);
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int, help="nests in the program")
    arguments = parser.parse_args()
    nests = {f"nest{seed}": Nest(random.Random(seed))
             for seed in range(arguments.seed, arguments.seed + arguments.count)}
    print(PROLOGUE, *(nest.function(name) for name, nest in nests.items()), sep="\n")
    print(HARNESS, *(call for name, nest in nests.items() for call in nest.calls(name)), sep="\n")
    print("free(memory);\nreturn 0;\n}")


if __name__ == "__main__":
    main()
