"""Nests that an OpenMP team divides. No two iterations of a divided loop write the same element."""

from dice import enter

SHAPES = {}
SCHEDULES = {"default-schedule": (6, ""), "static-chunks": (2, " schedule(static, 17)"),
             "dynamic-chunks": (1, " schedule(dynamic, 16)"), "guided": (1, " schedule(guided)")}


def own(f, name, *counters):
    """An element whose subscripts are the counters themselves."""
    return f.write_access(f.use(name, list(counters)), list(counters))


def private(f):
    name = f.temporary()
    f.result = "0"
    return name


def divide(f, size, body, clauses="", margin=0):
    lines = f.loop(size, body, margin, is_plain=True)
    return f.write_directive("parallel" + clauses + f.dice.row(SCHEDULES), lines)


def divide_plane(f, rows, columns, body, clauses=""):
    """Both loops may be collapsed; if not, they may form a triangle."""
    if f.dice.takes("collapse", 0.4):
        return divide(f, rows, lambda i: f.loop(columns, lambda j: body(i, j), is_plain=True),
                      f"{clauses} collapse(2)")
    bound = f.dice.form({"rectangle": 6, "start": 1, "stop": 1})
    return divide(f, rows, lambda i: f.loop(columns, lambda j: body(i, j),
                                            **{bound: i} if bound != "rectangle" else {}), clauses)


@enter(SHAPES, 6)
def shared_product(f):
    n, m, p = f.sizes(3)
    return divide_plane(f, n, m, lambda i, j: f.loop(p, lambda k: f.update(
        own(f, "c", i, j), f.at("a", i, k), f.at("b", *f.dice.sample([k, j], 2)))))


@enter(SHAPES, 6)
def shared_dot_products(f):
    """A reduction counts the elements: a sum of reals would depend on which thread ends first."""
    n, m, p = f.sizes(3)
    total, counts = private(f), f.dice.takes("reduction", 0.3)
    lines = divide_plane(f, n, m, lambda i, j: [
        *f.clear(total),
        *f.loop(p, lambda k: f.write_update(total, [f.at("a", i, k), f.at("b", k, j)])),
        *f.write_copy(own(f, "c", i, j), total), *f.count() * counts],
        f" private({total})" + " reduction(+: visits)" * counts)
    return f.around_count(lines) if counts else lines


@enter(SHAPES, 4)
def shared_rows(f):
    n, m, p = f.sizes(3)

    def add_row(i, k):
        lines = f.loop(m, lambda j: f.write_update(
            own(f, "c", i, j), [f.at("a", i, k), f.at("b", k, j)]), is_plain=True)
        return f.write_directive("simd", lines) if f.dice.takes("simd", 0.5) else lines
    return divide(f, n, lambda i: [*f.loop(m, lambda j: f.clear(own(f, "c", i, j))),
                                   *f.loop(p, lambda k: add_row(i, k))])


@enter(SHAPES, 6)
def shared_columns(f):
    n, m = f.sizes(2)
    return divide(f, m, lambda j: f.loop(n, lambda i: f.update(
        f.dice.choice([lambda: own(f, "a", i, j), lambda: own(f, "x", j)])(), f.at("b", i, j))))


@enter(SHAPES, 2)
def shared_stencil(f):
    n, m = f.sizes(2)
    return divide(f, m, lambda j: f.loop(n, lambda i: f.assign(
        own(f, "a", i, j), f.at("b", i + -1, j + 1), f.at("b", i + 1, j + -1)), 1), margin=1)


@enter(SHAPES, 2)
def shared_batch(f):
    """Three collapsed loops."""
    n, m, p = f.sizes(3)

    def element(h, i, j):
        return f.loop(f.dice.choice([m, 19]), lambda k: f.update(
            own(f, "u", h, i, j), f.at("v", h, i, k), f.at("b", k, j)))
    return divide(f, f.dice.choice([p, 5, 7]), lambda h: f.loop(
        n, lambda i: f.loop(m, lambda j: element(h, i, j), is_plain=True), is_plain=True),
        " collapse(3)")


@enter(SHAPES, 2)
def shared_cube(f):
    n, m, p = f.sizes(3)
    return divide_plane(f, n, m, lambda i, j: f.loop(p, lambda k: f.assign(
        own(f, "u", i, j, k), f.at("v", i, j + 1, k), f.at("v", i + 2, j, k + 1))))
