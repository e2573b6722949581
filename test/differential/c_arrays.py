"""Arrays in C and C++: the values that they hold, the cell around each value, and their layout."""

from dataclasses import dataclass

from dice import enter


@dataclass(frozen=True)
class Element:
    """The type of the arithmetic. `kind` is the driver's."""
    name: str
    kind: str
    lane_bytes: int
    lanes: int = 1
    intrinsic: str = None  # The name of its intrinsics, with {} for the operation.

    @property
    def bytes(self):
        return self.lane_bytes * self.lanes

    @property
    def lane(self):
        return {"d": "double", "f": "float", "u": "unsigned"}[self.kind]


@dataclass(frozen=True)
class Cell:
    """What an array is made of. The driver puts a value of `kind` at `first + k * stride`."""
    type: str
    bytes: int
    alignment: int
    kind: str
    stride: int
    first: int = 0
    members: tuple = ("",)
    space: str = ""


VECTOR_TYPES = """\
typedef double double2 __attribute__((vector_size(16)));
typedef double double4 __attribute__((vector_size(32)));
typedef float float4 __attribute__((vector_size(16)));
typedef float float8 __attribute__((vector_size(32)));
typedef unsigned unsigned4 __attribute__((vector_size(16)));
"""
ELEMENTS = {
    "double": (36, Element("double", "d", 8)),
    "float": (26, Element("float", "f", 4)),
    "uint8": (2, Element("unsigned char", "u", 1)),
    "uint16": (2, Element("unsigned short", "u", 2)),
    "uint32": (5, Element("unsigned", "u", 4)),
    "uint64": (3, Element("unsigned long", "u", 8)),
    "double2": (1, Element("double2", "d", 8, 2)),
    "double4": (2, Element("double4", "d", 8, 4)),
    "float4": (2, Element("float4", "f", 4, 4)),
    "float8": (1, Element("float8", "f", 4, 8)),
    "unsigned4": (1, Element("unsigned4", "u", 4, 4)),
}
SSE_ELEMENTS = {
    "m128": (15, Element("__m128", "f", 4, 4, "_mm_{}_ps")),
    "m128d": (15, Element("__m128d", "d", 8, 2, "_mm_{}_pd")),
}
AVX_ELEMENTS = {
    "m256": (15, Element("__m256", "f", 4, 8, "_mm256_{}_ps")),
    "m256d": (15, Element("__m256d", "d", 8, 4, "_mm256_{}_pd")),
}


def cells(e):
    """The table of cells for the element `e`. A type has {} where its name goes."""
    def cell(text, count=1, alignment=e.bytes, **rest):
        return Cell(text, count * e.bytes, alignment, e.kind, 8 if e.kind == "u" else e.lane_bytes,
                    **rest)
    if e.intrinsic:
        return {"lanes": (1, cell(f"{e.lane} {{}}[{e.lanes}]", alignment=e.lane_bytes))}
    packed = Cell(f"struct __attribute__((packed)) {{{{ char tag; {e.name} v; }}}} {{}}",
                  e.bytes + 1, 1, e.kind, 8 if e.kind == "u" else e.bytes + 1, 1, (".v",))
    is_scalar = e.lanes == 1
    return {
        "plain-cell": (140 if is_scalar else 10, cell(f"{e.name} {{}}")),
        "unaligned-cell": (4 if is_scalar else 10,
                           cell(f"{e.name} {{}} __attribute__((aligned(1)))", alignment=1)),
        "short-axis": (4 * is_scalar, cell(f"{e.name} {{}}[4]", 4, members=("[0]", "[0]", "[3]"))),
        "struct": (4, cell(f"struct {{{{ {e.name} x, y, z; }}}} {{}}", 3, members=(".x", ".z"))),
        "aligned-struct": (6 * is_scalar, cell(
            f"struct __attribute__((aligned({4 * e.bytes}))) {{{{ {e.name} x, y; }}}} {{}}", 4,
            4 * e.bytes, members=(".x", ".x", ".y"))),
        "packed-struct": (1.5 * is_scalar, packed),
    }


class Layout:
    """How a function gets an array and finds an element. `cell` names the type of its cells.

    Until the calls are drawn, `@a1@` stands for extent 1 of the array `a`.
    """
    has_constant_rows = False
    is_global = False
    needs_height = False  # Whether `argument` reads the array's first extent.
    takes_qualifiers = False  # Whether the cells may lie in another address space.

    def draw(self, f):
        """Makes the choices that hold for all arrays of a function."""

    def reload(self, f, bound):
        """What reads `bound` from memory, if the layout has it there."""
        return bound

    @staticmethod
    def brackets(indices):
        return "".join(f"[{index}]" for index in indices)

    @staticmethod
    def rows(array):
        return [f"@{array.name}{axis}@" for axis in range(1, array.rank)]

    def flatten(self, indices, rows):
        text = str(indices[0])
        for index, row in zip(indices[1:], rows):
            text = f"({text}) * {row} + ({index})"
        return text

    def access(self, array, indices):
        return array.name + self.brackets(indices)

    def declare(self, f, array, cell):
        """Lines at file scope."""
        return []

    def argument(self, array, cell, address):
        return f"({cell} {array.cell.space}(*){self.brackets(self.rows(array))}){address}"

    def parameter(self, array, cell, restrict):
        return (f"{cell} {array.cell.space}(*{restrict}{array.name})"
                + self.brackets(self.rows(array)))


LAYOUTS = {}


@enter(LAYOUTS, 30)
class VariableRows(Layout):
    takes_qualifiers = True


@enter(LAYOUTS, 20)
class ConstantRows(Layout):
    has_constant_rows = takes_qualifiers = True


@enter(LAYOUTS, 20)
class Flat(Layout):
    takes_qualifiers = True

    def access(self, array, indices):
        return f"{array.name}[{self.flatten(indices, self.rows(array))}]"

    def argument(self, array, cell, address):
        return f"({cell} {array.cell.space}*){address}"

    def parameter(self, array, cell, restrict):
        return f"{cell} {array.cell.space}*{restrict}{array.name}"


@enter(LAYOUTS, 3)
class Backwards(Flat):
    """The pointer is to the last cell, and subscripts are negative."""
    takes_qualifiers, needs_height = False, True

    def access(self, array, indices):
        return f"{array.name}[-(long)({self.flatten(indices, self.rows(array))})]"

    def argument(self, array, cell, address):
        return f"({cell} *){address} + ({' * '.join([array.height, *self.rows(array)])} - 1)"


@enter(LAYOUTS, 20)
class Global(Layout):
    has_constant_rows = is_global = True

    def access(self, array, indices):
        return f"@name@_{array.name}{self.brackets(indices)}"

    def declare(self, f, array, cell):
        return [f"{cell} @name@_{array.name}[@{array.name}0@]{self.brackets(self.rows(array))};"]

    def set_up(self, array, name, address):
        """What the entry does before its call, and after it."""
        return (f"copy_bytes({name}, {address}, sizeof {name});",
                f"copy_bytes({address}, {name}, sizeof {name});")


@enter(LAYOUTS, 4)
class Heap(Global):
    """A pointer of the file's own, which the entry allocates."""

    def declare(self, f, array, cell):
        return [f"static {cell} (*@name@_{array.name}){self.brackets(self.rows(array))};"]

    def set_up(self, array, name, address):
        size = f"@{array.name}0@ * sizeof *{name}"
        return (f"{name} = (__typeof__({name}))aligned_alloc(64, ({size} + 63) / 64 * 64); "
                f"copy_bytes({name}, {address}, {size});",
                f"copy_bytes({address}, {name}, {size}); free({name});")


@enter(LAYOUTS, 12)
class Descriptor(Layout):
    """The address, the row lengths and some bounds are read from a struct."""

    def draw(self, f):
        f.reloads, self.size = 0.6, None

    def reload(self, f, bound):
        if not f.arrays or not bound.startswith("n") or f.is_constant:
            return bound
        self.size = f.scalars["n"]
        return f"{next(iter(f.arrays))}->{bound}"

    def access(self, array, indices):
        rows = [f"{array.name}->rows[{axis}]" for axis in range(array.rank - 1)]
        return f"{array.name}->data[{self.flatten(indices, rows)}]"

    def declare(self, f, array, cell):
        size = f"{self.size.type.name} n; " if self.size else ""
        return [f"struct {cell}_s {{ {cell} *data; {f.integer.name} rows[2]; {size}}} {cell}_d;"]

    def argument(self, array, cell, address):
        rows = "".join(f"{cell}_d.rows[{axis}] = {row}, "
                       for axis, row in enumerate(self.rows(array)))
        rows += f"{cell}_d.n = n, " * bool(self.size)
        return f"({cell}_d.data = ({cell} *){address}, {rows}&{cell}_d)"

    def parameter(self, array, cell, restrict):
        return f"const struct {cell}_s *{array.name}"


@enter(LAYOUTS, 14)
class RowPointers(Flat):
    takes_qualifiers, needs_height = False, True
    WORDS = 1

    def draw(self, f):
        """The driver has these in the same order."""
        is_alone = not f.is_shared
        orders = {"rows-in-order": 3, "rows-reversed": 1, "rows-shuffled": 2,
                  "row-repeats": is_alone, "row-overlaps": is_alone,
                  "row-is-short": 2 * (self.WORDS > 1)}
        self.order = list(orders).index(f.dice.form(orders))

    def table(self, array, cell, address):
        return (f"point_at_rows((char *){address}, sizeof({cell}), @{array.name}1@, "
                f"{array.height}, {self.WORDS}, {self.order})")

    def access(self, array, indices):
        return (Layout if array.rank == 2 else Flat).access(self, array, indices)

    def argument(self, array, cell, address):
        if array.rank != 2:
            return super().argument(array, cell, address)
        return f"({cell} **){self.table(array, cell, address)}"

    def parameter(self, array, cell, restrict):
        if array.rank != 2:
            return super().parameter(array, cell, "")
        return f"{cell} **{array.name}"


@enter(LAYOUTS, 8)
class Vectors(RowPointers):
    """Rows as std::vector has them. A loop may also stop at the end of the current row."""
    WORDS = 3

    def draw(self, f):
        super().draw(f)
        f.reloads = 0.7

    def reload(self, f, bound):
        for array in f.arrays.values():
            row, *column = array.subscripts[-1]
            if (len(column) == 1 and row in f.counters and str(column[0]) == f.last_counter
                    and column[0].size and bound == column[0].size.name and not f.is_constant):
                column[0].size.restrict(1, column[0].size.high)
                own = f"{array.name}[{row}]"
                return f"{own}.end - {own}.at - ((long)@{array.name}1@ - (long){bound})"
        return bound

    def access(self, array, indices):
        if array.rank != 2:
            return super().access(array, indices)
        return f"{array.name}[{indices[0]}].at[{indices[1]}]"

    def declare(self, f, array, cell):
        return [f"struct {cell}_r {{ {cell} *at, *end, *limit; }};"]

    def argument(self, array, cell, address):
        if array.rank != 2:
            return super().argument(array, cell, address)
        return f"(struct {cell}_r *){self.table(array, cell, address)}"

    def parameter(self, array, cell, restrict):
        if array.rank != 2:
            return super().parameter(array, cell, restrict)
        return f"const struct {cell}_r *{array.name}"


CXX_LAYOUTS = {name: (weight / 2, layout) for name, (weight, layout) in LAYOUTS.items()
               if layout is not VariableRows}
VIEW = """\
template <class T, class I> struct view {
  T *data;
  I rows[2];
  T &operator()(I i) const { return data[i]; }
  T &operator()(I i, I j) const { return data[i * rows[0] + j]; }
  T &operator()(I i, I j, I k) const { return data[(i * rows[0] + j) * rows[1] + k]; }
};
"""


@enter(CXX_LAYOUTS, 35)
class Accessor(Layout):
    """A template drops the alignment of a typedef, so its cells are aligned as usual."""

    def access(self, array, indices):
        return f"{array.name}({', '.join(map(str, indices))})"

    def declare(self, f, array, cell):
        return [f"using {cell}_v = view<{cell}, {f.integer.name}>;"]

    def argument(self, array, cell, address):
        rows = ", ".join(f"(@integer@){row}" for row in self.rows(array))
        return f"{cell}_v{{({cell} *){address}, {{{rows}}}}}"

    def parameter(self, array, cell, restrict):
        return f"const {cell}_v &{restrict}{array.name}"
