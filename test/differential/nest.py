"""What a generated function has in every language: sizes, loops, subscripts, tests and arrays.

Undefined behaviour is kept out by construction. Each loop narrows the range of the sizes that it
reads, so that its counter cannot overflow. Each subscript is never negative and knows its largest
value, from which the arrays get their extents.
"""

from dataclasses import dataclass, field
from typing import Callable

from dice import enter

MAX_SIZE = 70000


@dataclass(frozen=True)
class Integer:
    name: str
    bits: int
    is_signed: bool

    @property
    def low(self):
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def high(self):
        return (1 << self.bits - self.is_signed) - 1

    def edges(self):
        """Values at its ends, and around where a signed or narrower reading of it turns over."""
        turns = [sign << bits for bits in (0, 7, 8, 15, 16, 31, 32, 63) for sign in (1, -1)]
        values = {turn + step for turn in turns for step in (-1, 0, 9)}
        return sorted({self.low, self.high} | {v for v in values if self.low <= v <= self.high})


@dataclass
class Scalar:
    """An integer argument. One with no `values` to draw from is a size, from `low` to `high`.

    A value may be a function of the call's largest size.
    """
    name: str
    type: Integer
    low: int = 0
    high: int = 0
    values: list = None

    def restrict(self, low, high):
        self.low, self.high = max(self.low, low), min(self.high, high)


@dataclass
class Index:
    """An expression that lies between `floor` and `top(sizes)`. A counter is below `size`."""
    text: str
    top: Callable
    floor: int = 0
    size: Scalar = None

    def __str__(self):
        return self.text

    def __add__(self, offset):
        assert self.floor + offset >= 0
        if offset == 0:
            return self
        return Index(f"{self} {'+-'[offset < 0]} {abs(offset)}",
                     lambda sizes: self.top(sizes) + offset, self.floor + offset)


@dataclass
class Array:
    name: str
    rank: int
    cell: object
    subscripts: list = field(default_factory=list)
    rows: list = None  # The extents after the first, as a scalar's name or a constant.

    @property
    def height(self):
        """The name of its first extent."""
        return f"height_{self.name}"

    def needs(self, sizes):
        """The least extents that hold every access."""
        return [max(1, *(indices[axis].top(sizes) + 1 for indices in self.subscripts))
                for axis in range(self.rank)]

    def extents(self, values):
        return [values.get(extent, extent) for extent in [self.height, *self.rows]]


SUBSCRIPTS = {}


@enter(SUBSCRIPTS, 4)
def offset(f, i):
    return i + f.dice.randint(-i.floor, 2)


@enter(SUBSCRIPTS, 2)
def doubled(f, i):
    return Index(f"2 * {i}", lambda sizes: 2 * i.top(sizes))


@enter(SUBSCRIPTS, 2)
def mirrored(f, i):
    if not i.size:
        return i
    return Index(f"{i.size.name} - 1 - {i}", lambda sizes: sizes[i.size.name] - 1)


@enter(SUBSCRIPTS, 1)
def diagonal(f, i):
    j = f.dice.choice(f.counters)
    return Index(f"{f.widen(i)} + {j}", lambda sizes: i.top(sizes) + j.top(sizes))


@enter(SUBSCRIPTS, 0.5)
def halved(f, i):
    return Index(f"{i} / 2", lambda sizes: i.top(sizes) // 2)


@enter(SUBSCRIPTS, 0.5)
def periodic(f, i):
    period = f.dice.choice([8, 13, 64])
    return Index(f.remainder(i + 1, period), lambda sizes: period - 1)


@enter(SUBSCRIPTS, 0.5)
def wrapping(f, i):
    return Index(f.low_byte(i + f.dice.choice([0, 100, 240])), lambda sizes: 255)


@enter(SUBSCRIPTS, 0.5)
def clamped(f, i):
    return Index(f.minimum(i, 20), lambda sizes: 20)


class Function:
    """What shapes build on. A language derives from it, and gives the tables and the syntax."""

    def __init__(self, name, dice, settings):
        self.name, self.dice, self.settings = name, dice, settings
        self.scalars, self.arrays, self.counters = {}, {}, []
        self.loop_count = 0
        self.iterations = []  # For each loop, the counters from the outermost to its own.
        self.is_constant = dice.takes("constant-sizes", 0.3)
        self.size_prefix = ""
        self.is_shared = settings.has_openmp and dice.takes("worksharing", 0.85)
        self.is_mixed = dice.takes("mixed-integers", 0.5) and not self.is_shared
        self.reloads = 0  # The weight of loops that read their bound from memory.
        self.integer = dice.row(self.USUAL_INTEGERS)
        self.element = dice.row(self.elements())
        self.layout = dice.row(self.LAYOUTS)
        # Most functions have one or two oddities: with more, few would be rescheduled.
        self.oddity = dice.choice([0.02, 0.06, 0.12])

    def value_names(self):
        """What the driver passes to the entry, in order."""
        return [*self.scalars, *(array.height for array in self.arrays.values())]

    def draw_integer(self):
        is_odd = self.is_mixed and self.dice.random() < 0.5
        return self.dice.row(self.INTEGERS) if is_odd else self.integer

    def sizes(self, count):
        """Sizes for a shape's loops. Some may be the same one."""
        names = ["n"] + [self.dice.choice([name, name, "n"]) for name in "mpq"[:count - 1]]
        names = [self.size_prefix + name for name in names]
        for name in names:
            if name not in self.scalars:
                kind = self.draw_integer()
                self.scalars[name] = Scalar(name, kind, max(kind.low, -9), min(kind.high, MAX_SIZE))
        return [self.scalars[name] for name in names]

    def scalar(self, prefix, kind, values):
        name = f"{prefix}{len(self.scalars)}"
        self.scalars[name] = Scalar(name, kind, values=values)
        return name

    def limit(self):
        """An argument that only tests read, so it may have any value of its type."""
        kind = self.dice.row(self.INTEGERS)
        values = [kind.high, -1, kind.low] if kind.is_signed else [kind.high, kind.high // 2 + 9]
        values += [20, self.dice.choice([64, *kind.edges()])]
        return self.scalar("limit", kind, values), kind

    def loop(self, size, body, margin=0, start=None, stop=None, is_plain=False):
        """The lines of a loop around `body(counter)`, over `size` less a margin at each end.

        `size` may be a number. `start` or `stop`, an outer counter, makes a triangle. OpenMP
        takes a loop that `is_plain`.
        """
        name, kind = f"i{self.loop_count}", self.draw_integer()
        self.loop_count += 1
        form = self.dice.form({"upward": 0.6, "inclusive": 0.06, "downward": self.oddity,
                               "unequal": 0.03 * (not start and not stop),
                               "strided": self.oddity, "shifted": self.oddity / 2,
                               "given-step": self.oddity / 8, "capped": self.oddity / 3,
                               "reloaded": self.reloads * (not stop)}
                              if not is_plain else {"upward": 1})
        counter = self.make_counter(name, size, margin, start, stop)
        low = str(start or margin)
        high = str(stop or (size if isinstance(size, int) else size.name))
        high += f" - {margin}" if margin and not stop else ""
        step, base = 1, None
        if form == "strided":
            step = self.dice.choice([2, 2, 3, 4])
        elif form == "given-step":
            step = self.scalar("step", kind, [1, 1, 2, 3])
        elif form == "capped":
            high = self.capped(high, *self.limit())
        elif form == "shifted" and kind.bits >= 32:
            bases = [kind.low, lambda most: kind.high - most, kind.high // 2 - 9, 5]
            base = self.scalar("base", kind, bases + [-9] * kind.is_signed)
        least = max(margin + 1, 2 * margin) if form in ("inclusive", "unequal") else margin
        room = kind.high - (0 if step == 1 else 3)
        for bound in [counter.size, start and start.size]:
            if bound:
                may_be_negative = (form in ("upward", "strided") and kind.is_signed
                                   and bound.type.is_signed)
                bound.restrict(-9 if may_be_negative else least, room)
        self.counters.append(counter)
        self.iterations.append(list(self.counters))
        lines = body(counter)
        self.last_counter = str(self.counters.pop())
        if form == "inclusive" and stop:
            form = "upward"
        return self.write_loop(form, kind, name, low, high, step, base, lines)

    @staticmethod
    def make_counter(name, size, margin, start, stop):
        floor = start.floor if start else margin
        if stop:
            return Index(name, stop.top, floor, stop.size)
        if isinstance(size, int):
            return Index(name, lambda sizes: size - 1 - margin, floor)
        return Index(name, lambda sizes: sizes[size.name] - 1 - margin, floor, size)

    def use(self, name, indices):
        """Notes an access to an array, which its first use declares."""
        if name not in self.arrays:
            self.arrays[name] = Array(name, len(indices), self.draw_cell())
        self.arrays[name].subscripts.append(indices)
        return self.arrays[name]

    def make_swappable(self, first, second):
        """Declares two matrices alike, if the function is to exchange their pointers."""
        return False

    def around_swaps(self, first, second, lines):
        return lines

    def prefer_integers(self):
        """Before any array is used."""

    def write_extremum(self, target, operands, order):
        return self.write_update(target, operands)

    def at(self, name, *indices):
        """An element of an array. Now and then a counter gives way to another subscript."""
        indices = [self.dice.row(SUBSCRIPTS)(self, index)
                   if index in self.counters and self.dice.random() < self.oddity / 2 else index
                   for index in indices]
        return self.write_access(self.use(name, indices), indices)

    def update(self, target, *operands):
        """The lines of a statement that folds `operands` into `target`."""
        return self.perhaps_tested(self.write_update, target, operands)

    def assign(self, target, *operands):
        return self.perhaps_tested(self.write_assignment, target, operands)

    def perhaps_tested(self, write, target, operands):
        lines = write(target, operands)
        if not self.counters or not self.dice.takes("tested", 2 * self.oddity):
            return lines
        template = self.dice.choice(self.dice.row(self.TESTS))
        limit, kind = self.limit() if "{limit}" in template else (None, None)
        test = template.format(i=self.dice.choice(self.counters), j=self.dice.choice(self.counters),
                               limit=limit, top_bit=kind and kind.bits - 1,
                               n=self.size_prefix + "n", value=self.test_value(operands[0]))
        has_else = self.dice.takes("else", 0.2)
        return self.write_if(test, lines, write(target, operands[:1]) if has_else else [])


def indent(lines):
    return ["  " + line for line in lines]
