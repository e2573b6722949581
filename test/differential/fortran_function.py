"""Writes a function in Fortran, and the entry through which the driver calls it."""

from dataclasses import dataclass, replace

from c_arrays import Cell
from dice import enter
from nest import Array, Function, Index, Integer, indent

INTEGERS = {f"integer{size}": (1, Integer(f"integer({size})", 8 * size, True))
            for size in (1, 2, 4, 8)}


@dataclass(frozen=True)
class Layout:
    """How a dummy array is declared."""
    attributes: str = ""
    extent: str = None  # In place of each explicit one.
    has_constant_rows: bool = False
    member: str = ""  # If the array is a component of its argument.


SHAPES = {}


def section(size):
    return Index(f"0:{size.name} - 1", lambda sizes: sizes[size.name] - 1)


@enter(SHAPES, 6)
def array_syntax(f):
    n, m, p = axes = [section(size) for size in f.sizes(3)]
    form = f.dice.form({"sections": 2, "transpose-intrinsic": 2,
                        "sum-intrinsic": f.element.kind != "u", "matmul": f.element.kind != "u"})
    f.iterations.append(axes if form == "matmul" else [n, m])
    if form == "sections":
        return f.loop(f.sizes(1)[0], lambda j: f.update(f.at("a", m, j), f.at("b", m, j)))
    if form == "transpose-intrinsic":
        return f.update(f.at("a", n, m), f"transpose({f.at('b', m, n)})")
    if form == "sum-intrinsic":
        return f.update(f.at("x", m), f"sum({f.at('a', n, m)}, dim=2)")
    return f.update(f.at("c", n, m), f"matmul({f.at('b', p, m)}, {f.at('a', n, p)})")


class FortranFunction(Function):
    SUFFIX, COMPILER = ".F90", "flang"
    INTEGERS, SHAPES = INTEGERS, SHAPES
    USUAL_INTEGERS = {"integer4": (3, INTEGERS["integer4"][1]), "integer8": INTEGERS["integer8"]}
    LAYOUTS = {
        "explicit-shape": (10, Layout()),
        "constant-shape": (5, Layout(has_constant_rows=True)),
        "assumed-shape": (6, Layout("", "0:")),
        "contiguous": (2, Layout(", contiguous", "0:")),
        "pointer": (4, Layout(", pointer", ":")),
        "allocatable": (4, Layout(", allocatable", ":")),
        "component": (3, Layout(", allocatable", ":", member="%v")),
    }
    TESTS = {
        "test-of-limit": (4, ["{i} < {limit}", "{limit} < 0 .or. {i} < {limit}", "{i} /= {limit}"]),
        "test-of-flag": (1, ["btest({limit}, {top_bit})", "{limit} > 16"]),
        "test-of-counters": (3, ["{i} <= {j}", "{i} /= {j}", "{i} > 2", "{i} + 3 < {n}"]),
        "test-of-remainder": (1, ["mod(int({i}), 3) == 0"]),
        "test-of-data": (2, ["{value}"]),
    }

    def __init__(self, name, dice, settings):
        super().__init__(name, dice, settings)
        self.may_overlap = "pointer" in self.layout.attributes and not self.is_shared
        self.is_copied = "allocatable" in self.layout.attributes
        # Its arrays are then sections of larger ones, with a gap after each element or row.
        self.gaps = dice.form({"no-gaps": 4, "gaps-between-elements": 1, "gaps-between-rows": 1,
                               "rows-backwards": 0.5}
                              if self.layout == Layout("", "0:") else {"no-gaps": 1})
        self.calls_libm = self.element.type.startswith("real") and dice.takes(
            "libm", settings.libm_share)
        self.locals, self.temporaries, self.result = [], [], "0"

    @staticmethod
    def prologue(settings):
        return ""

    @staticmethod
    def elements():
        return {
            "real8": (10, Cell("real(8)", 8, 8, "d", 8)),
            "real4": (8, Cell("real(4)", 4, 4, "f", 4)),
            "complex8": (1, Cell("complex(8)", 16, 8, "d", 8)),
            "bits4": (2, Cell("integer(4)", 4, 4, "u", 8)),
        }

    def draw_cell(self):
        return self.element

    def make_swappable(self, first, second):
        if not (self.may_overlap and self.dice.takes("swapped-steps", 0.7)):
            return False
        self.arrays[first] = Array(first, 2, self.element)
        self.arrays[second] = replace(self.arrays[first], name=second)  # They share their extents.
        return True

    # Expressions

    @staticmethod
    def widen(index):
        return f"int({index})"

    @staticmethod
    def remainder(index, divisor):
        return f"mod(int({index}), {divisor})"

    @staticmethod
    def low_byte(index):
        return f"iand(int({index}), 255)"

    @staticmethod
    def minimum(index, most):
        return f"min(int({index}), {most})"

    @staticmethod
    def capped(bound, limit, kind):
        return f"max(min(int({bound}, 8), int({limit}, 8)), 0_8)"

    def write_access(self, array, indices):
        return f"{array.name}{self.layout.member}({', '.join(map(str, reversed(indices)))})"

    @staticmethod
    def test_value(place):
        return f"any([real({place})] > 0)" if ":" in place else f"real({place}) > 0"

    def combine(self, operands):
        values = list(operands)
        if self.element.kind == "u":
            return values[0] if len(values) == 1 else f"ieor({values[0]}, ishft({values[1]}, 1))"
        if self.calls_libm:
            name = self.dice.choice(self.settings.libm_names)
            values[0] = f"{name}({values[0]} * 0.4 + 0.5)"
        if len(values) == 1:
            return self.dice.choice(["{}", "{} * 0.7", "{} + 1"]).format(*values)
        return self.dice.choice(["{} * {}"] * 4 + ["({} + {}) * 0.45", "{} * 0.6 - {} * 0.3",
                                                   "{} * {} + 0.3",
                                                   "0.7 * {} * {}"]).format(*values)

    # Statements

    def temporary(self, is_result=False):
        name = f"t{len(self.temporaries)}"
        self.temporaries.append(name)
        self.locals.append(f"{self.element.type} :: {name}")
        if is_result or self.dice.takes("live-out", 0.08):
            self.result = name
        return name

    @staticmethod
    def clear(place):
        return [f"{place} = 0"]

    @staticmethod
    def swap(first, second):
        return [f"kept => {first}; {first} => {second}; {second} => kept"]

    def around_swaps(self, first, second, lines):
        """Pointers of its own hide the arguments, so that their descriptors get into registers."""
        pointer = f"{self.element.type}, pointer, dimension(:, :) ::"
        self.locals.append(f"{pointer} first, second")
        return [f"first => {first}; second => {second}", "block", *indent([
            f"{pointer} {first}, {second}, kept", f"{first} => first; {second} => second",
            *lines]), "end block"]

    def clear_row(self, name, row, size):
        return self.clear(self.at(name, row, section(size)))

    @staticmethod
    def write_copy(target, source):
        return [f"{target} = {source}"]

    def write_assignment(self, target, operands):
        return self.write_copy(target, self.combine(operands))

    def write_update(self, target, operands):
        forms = (["ieor(ishftc({0}, 1), {1})"] if self.element.kind == "u"
                 else ["{0} + {1}"] * 3 + ["{0} - {1}", "{0} * 0.75 + {1}"])
        return self.write_copy(target, self.dice.choice(forms).format(target,
                                                                      self.combine(operands)))

    @staticmethod
    def write_if(test, lines, others):
        return [f"if ({test}) then", *indent(lines), *["else"] * bool(others), *indent(others),
                "end if"]

    def write_loop(self, form, kind, name, low, high, step, base, lines):
        self.locals.append(f"{kind.name} :: {name}")
        if base:
            self.locals.append(f"{kind.name} :: {name}_")
            head = f"{name}_ = {base} + ({low} + 1), {base} + ({high})"
            lines = [f"{name} = {name}_ - {base} - 1", *lines]
        elif form == "unequal":
            return [f"{name} = {low}", f"do while ({name} /= {high})",
                    *indent([*lines, f"{name} = {name} + 1"]), "end do"]
        elif form == "downward":
            head = f"{name} = {high} - 1, {low}, -1"
        else:
            head = f"{name} = {low}, {high} - 1, {step}"
        return [f"do {head}", *indent(lines), "end do"]

    @staticmethod
    def write_directive(text, lines):
        return [f"!$omp {text.replace('parallel', 'parallel do')}", *lines]

    @staticmethod
    def count():
        return ["visits = visits + 3"]

    def around_count(self, lines):
        self.result = "visits"
        self.locals.append("integer(8) :: visits")
        return ["visits = 0", *lines]

    # The whole

    def declare_types(self):
        return [f"type holder{rank}; integer :: tag; {self.element.type}, allocatable :: "
                f"v({', '.join(':' * rank)}); end type"
                for rank in sorted({a.rank for a in self.arrays.values() if self.layout.member})]

    def copy(self, array, bounds):
        """A declaration, the statements before and after the call, and the argument."""
        name, own = array.name, f"{array.name}_copy{self.layout.member}"
        declaration = (f"type(holder{array.rank}) :: {name}_copy" if self.layout.member else
                       f"{self.element.type}, allocatable :: {own}({', '.join(':' * array.rank)})")
        section = list(bounds)
        if self.gaps == "gaps-between-elements":
            bounds[0], section[0] = (f"0:2 * ({bounds[0][2:]})", "::2")
        elif self.gaps == "gaps-between-rows":
            bounds[0] += " + 3_8"
        elif self.gaps == "rows-backwards":
            section[-1] = f"{bounds[-1][2:]}:0:-1"
        part = f"{own}({', '.join(section)})"
        return (declaration, [f"allocate({own}({', '.join(bounds)}))", f"{part} = {name}"],
                [f"{name} = {part}"], f"{name}_copy" if self.is_copied else part)

    def declare(self, array):
        if self.layout.member:
            return f"type(holder{array.rank}) :: {array.name}"
        extents = [f"0:{row} - 1" for row in reversed(array.rows)] + ["0:*"]
        if self.layout.extent:
            extents = [self.layout.extent] * array.rank
        return f"{self.element.type}{self.layout.attributes} :: {array.name}({', '.join(extents)})"

    def write_entry(self, passed):
        declarations, statements, after, arguments = [], [], [], []
        for number, name in enumerate(self.value_names(), 1):
            kind = self.scalars[name].type.name if name in self.scalars else "integer(8)"
            declarations.append(f"{kind} :: {name}")
            statements.append(f"{name} = values({number})")
        for number, array in enumerate(self.arrays.values(), 1):
            name = array.name
            bounds = [f"0:{row} - 1" for row in [*reversed(array.rows), array.height]]
            cells = " * ".join(f"int({row}, 8)" for row in [*array.rows, array.height])
            declarations += [f"{self.element.type}, pointer, contiguous :: {name}_(:)",
                             f"{self.element.type}, pointer"
                             f"{', contiguous' * (self.layout.extent != ':')} :: "
                             f"{name}({', '.join(':' * array.rank)})"]
            statements += [f"call c_f_pointer(arrays({number}), {name}_, [{cells}])",
                           f"{name}({', '.join(bounds)}) => {name}_"]
            if self.is_copied or self.gaps != "no-gaps":
                declaration, copy_in, copy_out, name = self.copy(array, bounds)
                declarations.append(declaration)
                statements += copy_in
                after += copy_out
            arguments.append(name)
        return [f"subroutine enter_{self.name}(values, arrays, result) bind(c)",
                *indent(["use iso_c_binding, only: c_ptr, c_f_pointer", "integer(8) :: values(*)",
                         "type(c_ptr) :: arrays(*)", "real(8) :: result", *declarations,
                         *statements, "!dir$ noinline",
                         f"call {self.name}({', '.join([*passed, *arguments])}, result)", *after]),
                "end subroutine"]

    def write(self, body, calls):
        passed, declarations, guards = [], [], []
        for name, scalar in self.scalars.items():
            if self.is_constant and scalar.values is None:
                declarations.append(f"{scalar.type.name}, parameter :: {name} = {calls[0][name]}")
                continue
            passed.append(name)
            declarations.append(f"{scalar.type.name} :: {name}")
            if self.dice.takes("guard", 0.1):
                guards.append(f"if ({name} {self.dice.choice(['< 13', '< 64', '> 100'])}) return")
        return "\n".join([
            f"module {self.name}_module", *self.declare_types(), "contains",
            f"subroutine {self.name}({', '.join([*passed, *self.arrays])}, result)",
            *indent([*declarations, *map(self.declare, self.arrays.values()), "real(8) :: result",
                     *self.locals, *(f"{name} = 0" for name in self.temporaries), *guards, *body,
                     f"result = {self.result}"]),
            "end subroutine", *self.write_entry(passed), "end module\n"])
