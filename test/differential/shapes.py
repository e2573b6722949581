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


def stencil(f, n, m, target, source):
    return f.loop(n, lambda i: f.loop(m, lambda j: f.assign(
        f.at(target, i, j), f.at(source, i + f.dice.choice([-1, 1]), j),
        f.at(source, i, j + f.dice.choice([-1, 1]))), margin=1), margin=1)


def swapped_steps(f):
    """The last statement shows which array each pointer ends at."""
    n, m, p = f.sizes(3)
    corner = [Index("0", lambda sizes: 0)] * 2
    return [*f.loop(f.dice.choice([p, p, p, 2, 34, 35]),
                    lambda t: [*stencil(f, n, m, "b", "a"), *f.swap("a", "b")]),
            *f.update(f.at("a", *corner), f.at("b", *corner))]


@enter(SHAPES, 1)
def time_steps(f):
    if f.make_swappable("a", "b"):
        return swapped_steps(f)
    n, m = f.sizes(2)
    pairs = f.dice.choice([["aa"], ["ab", "ba"]])
    return f.loop(f.dice.choice([9, 35]),
                  lambda t: sum((stencil(f, n, m, *pair) for pair in pairs), []))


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
