"""The kinds of loop nest. Each takes a nest.Function and returns the lines of its body."""

from dice import enter
from nest import Index, doubled

SHAPES = {}


def perfect(f, sizes, body, margin=0):
    """Loops over `sizes` in any order, some triangular, around `body(*counters)`."""
    order = f.dice.sample(range(len(sizes)), len(sizes))
    is_triangle = f.dice.takes("triangle", 0.12)

    def level(counters):
        if len(counters) == len(sizes):
            return body(*(counters[order.index(axis)] for axis in range(len(sizes))))
        bound = {}
        if is_triangle and len(counters) == 1:
            bound = {f.dice.choice(["start", "stop"]): counters[0]}
        return f.loop(sizes[order[len(counters)]], lambda i: level(counters + [i]), margin, **bound)
    return level([])


def either_way(f, name, i, j):
    return f.at(name, *f.dice.sample([i, j], 2))


@enter(SHAPES, 24)
def column_sweep(f):
    n, m = f.sizes(2)
    names = f.dice.choice(["b", "b", "bc"])
    write = f.dice.choice([f.update, f.assign])
    return f.loop(m, lambda j: f.loop(n, lambda i: write(
        f.at("a", i, j), *(f.at(name, i, j) for name in names))))


@enter(SHAPES, 12)
def column_sums(f):
    n, m = f.sizes(2)
    total = f.temporary()
    return f.loop(m, lambda j: [
        *f.clear(total),
        *f.loop(n, lambda i: f.write_update(total, [f.at("a", i, j)])),
        *f.dice.choice([f.write_copy, f.assign])(f.at("x", j), total)])


@enter(SHAPES, 12)
def matrix_vector(f):
    return perfect(f, f.sizes(2), lambda i, j: f.update(
        f.at("x", i), either_way(f, "a", i, j), f.at("y", j)))


@enter(SHAPES, 3)
def two_matrix_vectors(f):
    n, m = f.sizes(2)
    return f.loop(n, lambda i: [
        *f.loop(m, lambda j: f.update(f.at("x", i), f.at("a", i, j), f.at("y", j))),
        *f.loop(m, lambda j: f.update(f.at("z", j), f.at("a", i, j), f.at("x", i)))])


@enter(SHAPES, 4)
def transpose(f):
    return perfect(f, f.sizes(2), lambda i, j: f.assign(f.at("a", i, j), f.at("b", j, i)))


@enter(SHAPES, 8)
def recurrence(f):
    """Its dependences forbid some orders of the loops."""
    def body(i, j):
        near = [f.at("a", i + f.dice.randint(-1, 1), j + f.dice.randint(-1, 1)) for _ in range(2)]
        return f.assign(f.at("a", i, j), *near[:f.dice.randint(1, 2)])
    return perfect(f, f.sizes(2), body, margin=1)


@enter(SHAPES, 6)
def product(f):
    return perfect(f, f.sizes(3), lambda i, j, k: f.update(
        f.at("c", i, j), either_way(f, "a", i, k), either_way(f, "b", k, j)))


@enter(SHAPES, 2)
def transposed_product(f):
    """The order that needs a packed copy."""
    n, m, p = f.sizes(3)
    return f.loop(n, lambda i: f.loop(m, lambda j: f.loop(p, lambda k: f.update(
        f.at("c", i, j), f.at("a", i, k), f.at("b", j, k)))))


@enter(SHAPES, 1)
def batched_products(f):
    """The outermost loop reuses nothing, and the vectors are worth a packed copy."""
    return perfect(f, f.sizes(3), lambda i, j, k: f.update(
        f.at("c", i, j), f.at("a", i, doubled(f, k)), f.at("u", i, j, k)))


@enter(SHAPES, 4)
def dot_products(f):
    """A product with its sum in a scalar."""
    n, m, p = f.sizes(3)
    total = f.temporary()
    return perfect(f, [n, m], lambda i, j: [
        *f.clear(total),
        *f.loop(p, lambda k: f.write_update(total, [f.at("a", i, k), either_way(f, "b", k, j)])),
        *f.dice.choice([f.write_copy, f.update])(f.at("c", i, j), total)])


@enter(SHAPES, 2)
def product_by_rows(f):
    """Clears each row in one statement, and then sums into it."""
    n, m, p = f.sizes(3)
    return f.loop(n, lambda i: [*f.clear_row("c", i, m), *perfect(f, [m, p], lambda j, k: f.update(
        f.at("c", i, j), f.at("a", i, k), either_way(f, "b", k, j)))])


@enter(SHAPES, 1)
def elimination(f):
    """As in Floyd-Warshall and LU."""
    n, = f.sizes(1)
    is_lu = f.dice.random() < 0.5
    return f.loop(n, lambda k: f.loop(n, lambda i: f.loop(n, lambda j: f.update(
        f.at("a", i, j), f.at("a", i, k), f.at("a", k, j)), start=k if is_lu else None)))


@enter(SHAPES, 1)
def intervals(f):
    """A dynamic program. Its terms may be taken in any order, unless one step is unlike."""
    n, = f.sizes(1)
    f.prefer_integers()
    order = f.dice.choice("<>")

    def cell(i, j):
        target = f.at("a", i, j)
        best = f.dice.choice([target, target, f.temporary()])
        near = f.at("a", i, j + -1)
        steps = [f.write_extremum(best, [near], order)] * 4 + [
            f.write_extremum(best, [f.at("c", i, j)], f.dice.choice("<>")),
            f.update(best, near), f.write_copy(f.at("c", i, j), best)]
        return [*f.write_copy(best, target) * (best != target),
                *sum(f.dice.choices(steps, k=f.dice.randint(1, 2)), []),
                *f.loop(n, lambda k: f.write_extremum(
                    best, [f.at("a", i, k), f.at(f.dice.choice("abbb"), k, j)], order), stop=j),
                *f.write_copy(target, best) * (best != target)]
    return f.loop(n, lambda i: f.loop(n, lambda j: cell(i, j), margin=1))


def stencil(f, n, m, target, source):
    return f.loop(n, lambda i: f.loop(m, lambda j: f.assign(
        f.at(target, i, j), f.at(source, i + f.dice.choice([-1, 1]), j),
        f.at(source, i, j + f.dice.choice([-1, 1]))), margin=1), margin=1)


def swapped_steps(f):
    """The last statement shows which array each pointer ends at."""
    n, m, p = f.sizes(3)
    corner = [Index("0", lambda sizes: 0)] * 2
    steps = f.loop(f.dice.choice([p, p, p, 2, 34, 35]),
                   lambda t: [*stencil(f, n, m, "b", "a"), *f.swap("a", "b")])
    return f.around_swaps("a", "b", steps + f.update(f.at("a", *corner), f.at("b", *corner)))


@enter(SHAPES, 1)
def time_steps(f):
    if f.make_swappable("a", "b"):
        return swapped_steps(f)
    n, m = f.sizes(2)
    pairs = f.dice.choice([["aa"], ["ab", "ba"]])
    return f.loop(f.dice.choice([9, 35]),
                  lambda t: sum((stencil(f, n, m, *pair) for pair in pairs), []))


def in_order(f, sizes, body, margin, counters=()):
    """Loops over `sizes`, from the outermost, around `body(counters)`."""
    if not sizes:
        return body(counters)
    return f.loop(sizes[0], lambda i: in_order(f, sizes[1:], body, margin, (*counters, i)), margin)


def near(f, name, counters, reach, axis=None):
    """An element within `reach` of the counters, along one axis or along any."""
    return f.at(name, *(i + f.dice.randint(-reach, reach) * (axis in (None, place))
                        for place, i in enumerate(counters)))


def sweep(f, sizes, names, total):
    """Walks arrays in their order. `total` is a sum that it may add to, or read."""
    target, source, other = f.dice.sample(names, 3)
    margin = f.dice.choice([1, 1, 1, 2])
    form = f.dice.form({"stencil-sweep": 8, "pointwise-sweep": 4, "copying-sweep": 1.5,
                        "sliding-sweep": 2, "sweep-in-place": 1, "summing-sweep": 1,
                        "sweep-with-sum": 0.5, "edge-sweep": len(sizes) > 1})

    def body(at):
        write, written = f.dice.choice([f.update, f.assign]), f.at(target, *at)
        if form == "copying-sweep":
            return f.write_copy(written, f.at(source, *at))
        if form == "summing-sweep":
            return write(written, f.at(source, *at)) + f.update(total, f.at(other, *at))
        if form == "sweep-with-sum":
            return write(written, f.at(source, *at), total)
        if form == "pointwise-sweep":
            return write(written, f.at(source, *at), f.at(other, *at))
        if form == "sliding-sweep":  # LLVM keeps an element for the next iteration.
            return write(written, f.at(source, *at), f.at(source, *at[:-1], at[-1] + 1))
        first = target if form == "sweep-in-place" else source
        return (write(written, near(f, first, at, margin), near(f, source, at, margin, 0))
                + f.update(written, f.at(source, at[0] + -1, *at[1:]),
                           f.at(source, at[0] + 1, *at[1:])))
    if form == "edge-sweep":
        edge = Index("0", lambda sizes: 0)
        return in_order(f, sizes[:-1], lambda at: f.write_copy(
            f.at(target, *at, edge), f.at(target, *at, edge + 1)), margin)
    return in_order(f, sizes, body, margin)


def neighbours(f, rank, count):
    f.oddity /= rank * count  # One oddity in any of the loops may keep them all apart.
    f.is_mixed &= f.dice.random() < 0.4
    sizes, names = f.sizes(rank), ["xyz", "abc", "uvw"][rank - 1]
    total = f.temporary(is_result=True)
    corner = [Index("1", lambda sizes: 1, 1)] * rank

    def step(t=None):
        lines = sweep(f, sizes, names, total)
        for _ in range(count - 1):
            if f.dice.takes("statement-between", 0.1):
                lines += f.write_update(f.at(f.dice.choice(names), *corner), [total])
            lines += sweep(f, sizes, names, total)
        return lines
    return f.loop(3, step) if f.dice.takes("repeated-sweeps", 0.15) else step()


@enter(SHAPES, 5)
def sweeps(f):
    return neighbours(f, f.dice.choice([1, 2, 2]), f.dice.choice([2, 2, 3, 4]))


@enter(SHAPES, 2)
def cube_sweeps(f):
    return neighbours(f, 3, f.dice.choice([1, 1, 2]))


@enter(SHAPES, 2)
def normalise(f):
    n, m = f.sizes(2)
    total = f.temporary()
    return f.loop(n, lambda i: [
        *f.clear(total),
        *f.loop(m, lambda j: f.write_update(total, [f.at("a", i, j)])),
        *f.loop(m, lambda j: f.assign(f.at("b", i, j), f.at("a", i, j), total))])


@enter(SHAPES, 1.5)
def window(f):
    def body(i, j):
        def tap(k):
            shifted = Index(f"{f.widen(j)} + {k}", lambda sizes: j.top(sizes) + k.top(sizes))
            return f.update(f.at("a", i, j), f.at("b", i, shifted), f.at("x", k))
        return f.loop(f.dice.choice([3, 5, 9]), tap)
    return perfect(f, f.sizes(2), body)


@enter(SHAPES, 2)
def cube(f):
    return perfect(f, f.sizes(3), lambda i, j, k: f.update(f.at("u", i, j, k), f.at("a", j, k)))


@enter(SHAPES, 2)
def total(f):
    """A sum that outlives its nest, beside a sweep."""
    result = f.temporary(is_result=True)
    return perfect(f, f.sizes(2), lambda i, j: [
        *f.update(f.at("a", i, j), f.at("b", i, j)), *f.update(result, f.at("b", i, j))])


@enter(SHAPES, 1)
def stream(f):
    n, = f.sizes(1)
    return f.loop(n, lambda i: f.update(f.at("x", i), f.at("y", i), f.at("z", i)))


@enter(SHAPES, 1)
def fill(f):
    return perfect(f, f.sizes(2), lambda i, j: f.clear(f.at("a", i, j)))


@enter(SHAPES, 1.5)
def small_blocks(f):
    """No loop at all, as in a solver for one cell."""
    f.sizes(1)

    def element(names):
        place = f.dice.choices(range(3), k=2)
        return f.at(f.dice.choice(names), *(Index(str(i), lambda sizes, i=i: i) for i in place))
    return [line for _ in range(90)
            for line in f.update(element("aab"), element("abc"), element("bc"))]


@enter(SHAPES, 1.5)
def two_nests(f):
    first, second = f.dice.choices([column_sweep, column_sums, matrix_vector, transpose], k=2)
    return first(f) + second(f)


@enter(SHAPES, 5)
def tree(f):
    """Any imperfect nest, with any dependences."""
    sizes = f.sizes(2)
    read = f.dice.choice(["bc", "bc", "abc"])

    def element(names):
        if len(f.counters) == 1 or f.dice.random() < 0.15:
            return f.at(f.dice.choice(names).translate(str.maketrans("abc", "xyz")),
                        f.dice.choice(f.counters))
        return f.at(f.dice.choice(names), *f.dice.sample(f.counters, 2))

    def part(depth):
        if depth == 0:
            return f.dice.choice([f.update, f.assign])(element("aab"), element(read), element(read))
        depths = [depth - 1] + [f.dice.randrange(min(depth, 2))] * (f.dice.random() < 0.3)
        f.dice.shuffle(depths)
        return f.loop(f.dice.choice(sizes), lambda i: sum(map(part, depths), []))
    return part(f.dice.choice([2, 2, 3]))
