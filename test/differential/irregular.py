"""Writes nests whose addresses, lengths and tests depend on data, in any of the languages.

The plugin samples such data before the nest runs. So an index that the nest does not use is wild,
and a probe that follows one crashes. Each form takes an index in [0, n), and hands another on.
"""

from dice import enter
from nest import indent

WILD = 1 << 28
LONGEST_ROW = 7
# Each array's kind, and its elements for each of n.
ARRAYS = {"x": ("d", 1), "y": ("d", 1), "cells": ("d", LONGEST_ROW), "flag": ("u", 1),
          "safe": ("u", 1), "flagged": ("u", 1), "early": ("u", 1), "link": ("u", 1),
          "later": ("u", 1), "tally": ("u", 1), "start": ("u", 1), "column": ("u", LONGEST_ROW)}
COUNTERS = ["i", "done", "total", *(f"k{depth}" for depth in range(4))]


class CSyntax:
    has_pointers = True

    def __init__(self, linkage):
        self.linkage = linkage

    @staticmethod
    def lines(*statements):
        return [f"{statement};" for statement in statements]

    @staticmethod
    def loop(counter, low, high, body):
        return [f"for ({counter} = {low}; {counter} < {high}; {counter}++) {{", *indent(body), "}"]

    @staticmethod
    def repeat(test, body):
        return [f"while ({test}) {{", *indent(body), "}"]

    @staticmethod
    def when(test, body):
        return [f"if ({test}) {{", *indent(body), "}"]

    @staticmethod
    def bounded(bits, end):
        return f"({bits} & 0xffffff) % ({end})"

    def write(self, name, dice, prepare, body):
        qualifier = "__restrict " * ("swapped" not in dice.forms and dice.takes("restrict", 0.5))
        types = {array: "double *" if kind == "d" else "int *"
                 for array, (kind, _) in ARRAYS.items()}
        counters = f"int {', '.join(f'{counter} = 0' for counter in COUNTERS)};"
        parameters = ", ".join(f"{kind}{qualifier}{array}" for array, kind in types.items())
        return "\n".join([
            f"static __attribute__((noinline)) double {name}_twice(const double *x, int i) {{",
            "  return 2 * x[i];", "}",
            f"{self.linkage}__attribute__((noinline))",
            f"int {name}(int n, double **rows, {parameters}) {{",
            *indent([counters, *body, "return total;"]), "}",
            f"{self.linkage}void enter_{name}(const long *values, void **arrays, void *result) {{",
            *indent([f"int n = values[0], density = values[1]; {counters}",
                     *(f"{kind}{array} = ({kind})arrays[{number}];"
                       for number, (array, kind) in enumerate(types.items())),
                     *prepare, "static double pool[1 << 16];",
                     "double **rows = (double **)point_at_rows((char *)pool, 8, 4, n + 1, 1, 0);",
                     "for (i = 0; i < n; i++) if (flag[i]) rows[i][1] = x[i]; else rows[i] = 0;",
                     f"*(double *)result = {name}(n, rows, {', '.join(ARRAYS)});"]), "}\n"])


class FortranSyntax:
    has_pointers = False

    @staticmethod
    def lines(*statements):
        return [statement.replace("break", "exit") for statement in statements]

    @staticmethod
    def loop(counter, low, high, body):
        return [f"do {counter} = {low}, {high} - 1", *indent(body), "end do"]

    @staticmethod
    def repeat(test, body):
        return [f"do while ({test})", *indent(body), "end do"]

    @staticmethod
    def when(test, body):
        return [f"if ({test}) then", *indent(body), "end if"]

    @staticmethod
    def bounded(bits, end):
        return f"mod(iand({bits}, 16777215), {end})"

    @staticmethod
    def write(name, dice, prepare, body):
        types = {array: "real(8)" if kind == "d" else "integer"
                 for array, (kind, _) in ARRAYS.items()}
        extent = dice.row({"explicit-shape": (2, "0:*"), "assumed-shape": (1, "0:")})
        counters = f"integer :: n, {', '.join(COUNTERS)}"
        text = "\n".join([
            f"module {name}_module", "contains",
            f"real(8) function {name}_twice(x, i)", "  real(8) :: x(0:*)",
            f"  {name}_twice = 2 * x(i)", "end function",
            f"subroutine {name}(n, total, {', '.join(ARRAYS)})",
            *indent([counters, *(f"{kind} :: {array}({extent})" for array, kind in types.items()),
                     "total = 0", *body]), "end subroutine",
            f"subroutine enter_{name}(values, arrays, result) bind(c)",
            *indent(["use iso_c_binding, only: c_ptr, c_f_pointer", "integer(8) :: values(*)",
                     "type(c_ptr) :: arrays(*)", "real(8) :: result", f"{counters}, density",
                     *(f"{kind}, pointer, contiguous :: {array}(:)"
                       for array, kind in types.items()),
                     "n = values(1); density = values(2)",
                     *(f"call c_f_pointer(arrays({number}), {array}, (/{each} * n + 1/)); "
                       f"{array}(0:) => {array}"
                       for number, (array, (_, each)) in enumerate(ARRAYS.items(), 1)),
                     *prepare, "!dir$ noinline", f"call {name}(n, total, {', '.join(ARRAYS)})",
                     "result = total"]), "end subroutine", "end module\n"])
        return text.replace("!=", "/=").translate(str.maketrans("[]", "()"))


def write_preparation(s):
    """Turns random bits into indices. A flag is 0 once in `density` times."""
    def unless_wild(test, element, end):
        return [*s.lines(f"{element} = {s.bounded(element, end)}"),
                *s.when(test, s.lines(f"{element} = {WILD}"))]
    return [
        *s.lines("done = 0", "start[0] = 0"),
        *s.loop("i", 0, "n", [
            *s.lines(f"flag[i] = {s.bounded('flag[i]', 'density')}",
                     f"safe[i] = {s.bounded('safe[i]', 'n')}", "tally[i] = 0",
                     f"link[i] = {s.bounded('link[i]', 'i + 1')} - 1",
                     f"start[i + 1] = start[i] + {s.bounded('start[i + 1]', LONGEST_ROW + 1)}"),
            *s.when("flag[i] == 0", s.lines("done = 1")),
            *unless_wild("flag[i] == 0", "flagged[i]", "n"),
            *unless_wild("done != 0", "early[i]", "n"), *unless_wild("i > 0", "later[i]", "n")]),
        *s.loop("i", 0, f"{LONGEST_ROW} * n", unless_wild("i >= start[n]", "column[i]", "n"))]


# Each takes the syntax, an index, a free counter, and a function from an index to lines.
WAYS, C_WAYS, ROOT_WAYS = {}, {}, {}


@enter(WAYS, 2)
def indirect(s, i, k, body):
    return body(f"safe[{i}]")


@enter(WAYS, 3)
def behind_flag(s, i, k, body):
    return s.when(f"flag[{i}] != 0", body(f"flagged[{i}]"))


@enter(WAYS, 2)
def behind_real(s, i, k, body):
    return s.when(f"x[{i}] * x[{i}] < 0.3", body(i))


@enter(WAYS, 1)
def divided(s, i, k, body):
    return s.when(f"flag[{i}] != 0", body(f"(n - 1) / flag[{i}]"))


@enter(WAYS, 4)
def sparse_row(s, i, k, body):
    return s.loop(k, f"start[{i}]", f"start[{i} + 1]", body(f"column[{k}]"))


@enter(WAYS, 1)
def cleared_row(s, i, k, body):
    return s.loop(k, f"start[{i}]", f"start[{i} + 1]", s.lines(f"cells[{k}] = 0")) + body(i)


@enter(WAYS, 1)
def searched_row(s, i, k, body):
    return s.loop(k, f"start[{i}]", f"start[{i} + 1]", [
        *s.when(f"flag[column[{k}]] == 0", s.lines("break")), *body(f"flagged[column[{k}]]")])


@enter(WAYS, 1)
def chain(s, i, k, body):
    return s.lines(f"{k} = {i}") + s.repeat(f"{k} >= 0", body(k) + s.lines(f"{k} = link[{k}]"))


@enter(WAYS, 1)
def doubling(s, i, k, body):
    return s.lines(f"{k} = 1") + s.repeat(f"{k} < n - ({i})",
                                          body(f"{i} + {k}") + s.lines(f"{k} = 8 * {k}"))


@enter(C_WAYS, 1)
def clamped_neighbour(s, i, k, body):
    return body(f"({i} + 2 < n ? {i} + 2 : n - 1)")


@enter(C_WAYS, 2)
def null_row(s, i, k, body):
    return s.when(f"rows[{i}] && rows[{i}][1] > 0", body(f"flagged[{i}]"))


@enter(ROOT_WAYS, 6)
def every_element(s, i, k, body):
    return body(i)


@enter(ROOT_WAYS, 1)
def early_exit(s, i, k, body):
    return s.when(f"flag[{i}] == 0", s.lines("break")) + body(f"early[{i}]")


@enter(ROOT_WAYS, 1)
def written_ahead(s, i, k, body):
    return s.lines(f"later[{i} + 1] = safe[{i}]") + body(f"later[{i}]")


WORK = {"gather": (4, ["y[i] = y[i] + x[{j}]"]), "scatter": (2, ["y[{j}] = y[{j}] + x[i]"]),
        "histogram": (2, ["tally[{j}] = tally[{j}] + 1"]),
        "helper": (2, ["y[i] = y[i] + {name}_twice(x, {j})"])}
C_WORK = {"atomic": (1, ["__atomic_fetch_add(&tally[{j}], 1, __ATOMIC_RELAXED)"]),
          "cursor": (1, ["if (total < n) cells[total++] = x[{j}]"])}


def write_calls(name, dice):
    sizes = [(dice.randint(1500, 3000), density) for density in (1, 2, 5, 900)] + [(0, 2), (1, 2)]
    for n, density in sizes:
        words = [f"enter_{name}", 0, 2, n, density, len(ARRAYS)]
        for number, (kind, each) in enumerate(ARRAYS.values()):
            size = (each * n + 1) * (8 if kind == "d" else 4)
            words += [kind, -(-size // 64) * 64, 0, 8, number, 0]
        yield " ".join(map(str, words))


def write_case(name, dice, batch):
    """The source and the driver's input."""
    s = FortranSyntax() if batch.is_fortran else CSyntax(batch.language.LINKAGE)

    def nest(depth, index):
        if depth == 0:
            work = dice.row(WORK | C_WORK if s.has_pointers else WORK)
            return s.lines(*(line.format(j=index, name=name) for line in work))
        way = dice.row(WAYS | C_WAYS if s.has_pointers else WAYS)
        return way(s, index, f"k{depth}", lambda inner: nest(depth - 1, inner))
    body = s.loop("i", 0, "n", dice.row(ROOT_WAYS)(
        s, "i", None, lambda index: nest(dice.randint(1, 3), index)))
    if s.has_pointers and dice.takes("swapped", 0.15):
        body = s.loop("k0", 0, "n / 700", body + s.lines("double *old = x", "x = y", "y = old"))
    return s.write(name, dice, write_preparation(s), body), list(write_calls(name, dice))
