"""Writes a function in C or C++, and the entry through which the driver calls it."""

import re
from dataclasses import dataclass, field, replace

import c_arrays
from nest import Array, Function, Index, Integer, indent

INTEGERS = {
    "schar": (2, Integer("signed char", 8, True)),
    "uchar": (4, Integer("unsigned char", 8, False)),
    "short": (2, Integer("short", 16, True)),
    "ushort": (3, Integer("unsigned short", 16, False)),
    "int": (2, Integer("int", 32, True)),
    "unsigned": (3, Integer("unsigned", 32, False)),
    "long": (2, Integer("long", 64, True)),
    "ulong": (3, Integer("unsigned long", 64, False)),
    "int128": (0.2, Integer("__int128", 64, True)),  # The driver passes 64 bits.
    "uint128": (0.2, Integer("unsigned __int128", 63, False)),
    "char": (0.3, Integer("char", 8, True)),
    "long-long": (0.3, Integer("long long", 64, True)),
    "ubitint": (0.2, Integer("unsigned _BitInt(33)", 33, False)),
    "bitint": (0.2, Integer("_BitInt(37)", 37, True)),
}
# Each call of libm, of an operand in [-1, 1). Most set errno for some operands.
LIBM = {"sqrt": "{}", "exp": "{} * 800", "log": "{}", "acos": "{} * 2", "sin": "{}", "cos": "{}",
        "tanh": "{}", "cbrt": "{}", "floor": "{} * 9", "fabs": "{}"}
DRIVER = """\
extern const long segment_base;
void *aligned_alloc(unsigned long, unsigned long), free(void *);
void copy_bytes(void *, const void *, long), *point_at_rows(char *, long, long, long, long, long);
"""


@dataclass
class Parts:
    """Lines around a function's body. The entry runs `before` and `after` around its call."""
    globals: list = field(default_factory=list)
    locals: list = field(default_factory=list)
    before: list = field(default_factory=list)
    after: list = field(default_factory=list)
    parameters: dict = field(default_factory=dict)  # Each with its argument.


def literal(value, kind):
    if 0 <= value < 1 << 31:
        return str(value)
    return f"({kind.name}){value % (1 << 64):#x}ul" if value >= 0 else f"({value + 1}l - 1)"


class CFunction(Function):
    SUFFIX, COMPILER, LINKAGE = ".c", "clang", ""
    INTEGERS = INTEGERS
    USUAL_INTEGERS = {name: (weight, INTEGERS[name][1]) for name, weight in
                      {"int": 10, "long": 4, "unsigned": 2, "ulong": 3}.items()}
    LAYOUTS, SHAPES = c_arrays.LAYOUTS, {}
    TESTS = {
        "test-of-limit": (8, ["{i} < {limit}", "{i} < {limit}", "{limit} < 0 || {i} < {limit}",
                              "{i} != {limit}", "{i} >= {limit}"]),
        "test-of-flag": (3, ["{limit} >> {top_bit}", "{limit} & 1", "{limit} > 16",
                             "(signed char){limit} < 0"]),
        "test-of-counters": (3, ["{i} <= {j}", "{i} != {j}", "{i} > 2", "{i} + 3 < {n}"]),
        "test-that-wraps": (1, ["(unsigned)({i} - 3) < 40", "(signed char){i} >= 0"]),
        "test-that-divides": (1, ["{limit} > 0 && {i} < 1000 / {limit}"]),
        "test-of-remainder": (1, ["{i} % 3 == 0", "{i} & 1"]),
        "test-of-data": (2, ["{value}"]),
    }
    ASSUMPTIONS = {
        "builtin-assume": (2, "__builtin_assume({});"),
        "unreachable": (1, "if (!({})) __builtin_unreachable();"),
    }

    def __init__(self, name, dice, settings):
        super().__init__(name, dice, settings)
        self.layout = self.layout()
        self.layout.draw(self)
        self.is_restrict = dice.takes("restrict", 0.35)
        self.may_overlap = not self.is_restrict and not self.layout.is_global
        self.has_spaces = (self.layout.takes_qualifiers and not self.element.intrinsic
                           and self.COMPILER == "clang" and dice.takes("address-space", 0.06))
        self.has_odd_cells = dice.takes("odd-cells", 0.07)
        self.libm_use = None
        if self.element.name in ("double", "float") and dice.takes("libm", settings.libm_share):
            self.libm_use = dice.form({"used-call": 5, "errno": 2,
                                       "unused-call": 3 * settings.has_errno})
            self.libm_names = dice.choices(settings.libm_names, k=dice.choice([1, 1, 1, 2]))
        if self.libm_use == "unused-call":  # Few other nests are rescheduled with such a call.
            dice.favoured += ["column-sweep", "upward"]
        self.temporaries, self.result = [], "0"
        if self.is_shared:  # Threads have their own errno and segment, and must not race.
            self.libm_use, self.has_spaces, self.may_overlap = None, False, False
        if not self.is_constant and dice.takes("global-sizes", 0.04):
            self.size_prefix = f"{name}_"

    @classmethod
    def prologue(cls, settings):
        """What the file needs before its functions. Whole system headers take too long."""
        text = ""
        if settings.has_intrinsics:
            text = "#define __MM_MALLOC_H\n#include <smmintrin.h>\n"
            if settings.has_fma:
                text += "#define __IMMINTRIN_H\n#include <avxintrin.h>\n#include <fmaintrin.h>\n"
        declarations = DRIVER
        for name in LIBM:
            for real, suffix in [("double", ""), ("float", "f")]:
                head = f"{real} {name}{suffix}({real} x)"
                declarations += (f"{settings.own_libm[name]} {head} {{ return x + ++calls; }}\n"
                                 if name in settings.own_libm else f"{head};\n")
        text += "static unsigned short calls;\n" if settings.own_libm else ""
        if cls.LINKAGE:
            declarations = f"{cls.LINKAGE}{{\n{declarations}}}\n{c_arrays.VIEW}"
        return text + c_arrays.VECTOR_TYPES + declarations

    def elements(self):
        if not self.settings.has_intrinsics:
            return c_arrays.ELEMENTS
        avx = c_arrays.AVX_ELEMENTS if self.settings.has_fma else {}
        return c_arrays.ELEMENTS | c_arrays.SSE_ELEMENTS | avx

    def draw_cell(self):
        element = self.element
        if element.name in ("double", "float") and self.dice.takes("mixed-reals", 0.04):
            element = c_arrays.ELEMENTS["float" if element.kind == "d" else "double"][1]
        table = c_arrays.cells(element)
        if isinstance(self.layout, c_arrays.Accessor):
            table.pop("unaligned-cell", None)
        if self.has_odd_cells and len(table) > 1:
            del table["plain-cell"]
        cell = self.dice.row(table)
        if self.has_spaces and "[" not in cell.type:
            space = self.dice.choice(["__seg_gs ", "__seg_gs ", "",
                                      "__attribute__((address_space(1))) "])
            cell = replace(cell, space=space)
        return cell

    def make_swappable(self, first, second):
        if not (self.layout.takes_qualifiers and self.dice.takes("swapped-steps", 0.7)):
            return False
        self.is_restrict, self.may_overlap = False, True
        self.arrays[first] = Array(first, 2, self.draw_cell())
        self.arrays[second] = replace(self.arrays[first], name=second)  # They share their extents.
        return True

    def prefer_integers(self):
        if self.element.lanes == 1 and self.element.kind != "u":
            self.element, self.libm_use = c_arrays.ELEMENTS["uint32"][1], None

    # Expressions

    @staticmethod
    def widen(index):
        return index

    @staticmethod
    def remainder(index, divisor):
        return f"({index}) % {divisor}"

    @staticmethod
    def low_byte(index):
        return f"(unsigned char)({index})"

    @staticmethod
    def minimum(index, most):
        return f"({index} < {most} ? {index} : {most})"

    @staticmethod
    def capped(bound, limit, kind):
        return f"((unsigned long){limit} < (unsigned long)({bound}) ? {limit} : {bound})"

    def write_access(self, array, indices):
        return self.layout.access(array, indices) + self.dice.choice(array.cell.members)

    def load(self, place):
        if self.element.intrinsic and place not in self.temporaries:
            return f"{self.element.intrinsic.format('loadu')}({place})"
        return place

    def test_value(self, place):
        value = self.load(place) + "[0]" * (self.element.lanes > 1)
        return f"{value} & 4" if self.element.kind == "u" else f"{value} > 0"

    def combine(self, operands):
        values = [self.load(operand) for operand in operands]
        if self.element.kind == "u":
            return self.dice.choice([" * ", " ^ ", " + "]).join([f"1u * {values[0]}", *values[1:]])
        if self.libm_use in ("used-call", "errno"):
            values[0] = self.call_libm(values[0])
        if len(values) == 1:
            return self.dice.choice(["{}", "{}", "{} * 0.7f", "{} + 1"]).format(*values)
        return self.dice.choice(["{} * {}"] * 4 + ["({} + {}) * 0.45f", "{} * 0.6f - {} * 0.3f",
                                                   "{} * {} + 0.3f",
                                                   "0.7f * {} * {}"]).format(*values)

    def call_libm(self, value):
        name = self.dice.choice(self.libm_names)
        # Out of the domain the result is a NaN, which would hide what else goes wrong.
        argument = LIBM[name] if self.libm_use == "errno" else "{} * 0.4f + 0.5f"
        return f"{name}{'f' * (self.element.kind == 'f')}({argument.format(value)})"

    # Statements

    def temporary(self, is_result=False):
        name = f"t{len(self.temporaries)}"
        self.temporaries.append(name)
        if is_result or self.dice.takes("live-out", 0.08):
            self.result = name + "[0]" * (self.element.lanes > 1)
        return name

    def clear(self, place):
        return self.store(place, f"({self.element.name}){{0}}" if self.element.lanes > 1 else "0")

    def clear_row(self, name, row, size):
        if isinstance(self.layout, c_arrays.Backwards) or self.has_spaces:
            return self.loop(size, lambda j: self.clear(self.at(name, row, j)))
        size.restrict(0, size.high)
        indices = [row, Index("0", lambda sizes: sizes[size.name] - 1)]
        first = self.layout.access(self.use(name, indices), indices)
        return [f"__builtin_memset(&{first}, 0, {size.name} * sizeof {first});"]

    def store(self, place, value):
        if self.element.intrinsic and place not in self.temporaries:
            return [f"{self.element.intrinsic.format('storeu')}({place}, {value});"]
        return [f"{place} = {value};"]

    @staticmethod
    def swap(first, second):
        return [f"{{ __auto_type kept = {first}; {first} = {second}; {second} = kept; }}"]

    def write_copy(self, target, source):
        return self.store(target, self.load(source))

    def write_assignment(self, target, operands):
        return self.unused_call(target, operands) + self.store(target, self.combine(operands))

    def write_update(self, target, operands):
        old, e = self.load(target), self.element
        if e.intrinsic and self.settings.has_fma and len(operands) == 2:
            return self.store(target, f"{e.intrinsic.format('fmadd')}"
                              f"({', '.join(map(self.load, operands))}, {old})")
        forms = (["{0} * 3u + ({1})", "{0} + ({1})"] if e.kind == "u"
                 else ["{0} + {1}"] * 3 + ["{0} - {1}", "{0} * 0.75f + {1}"])
        value = self.dice.choice(forms).format(old, self.combine(operands))
        return self.unused_call(target, operands) + self.store(target, value)

    def write_extremum(self, target, operands, order):
        if self.element.lanes > 1:
            return self.write_update(target, operands)
        return [f"{{ {self.element.name} term = {self.combine(operands)};",
                f"  {target} = {target} {order} term ? {target} : term; }}"]

    def unused_call(self, target, operands):
        """A call of libm whose result is used seldom or never, but which may set errno."""
        if self.libm_use != "unused-call" or not self.counters:
            return []
        i, j = self.dice.choice(self.counters), self.counters[0]
        ends = [str(k.size.name if k.size else 99) for k in (i, j)]
        # A root is cheap enough that the order of the loops still matters.
        name = self.dice.choice(["sqrt"] * 3 + self.libm_names)
        test = self.dice.choice([f"(long){i} + {j} > (long){ends[0]} + {ends[1]}"] * 3
                                + [f"{j} > {ends[1]}", f"{i} == 3"])
        return [f"{{ double r = {name}({LIBM[name].format(operands[0])});",
                f"  if ({test}) {target} = r; }}"]

    @staticmethod
    def write_if(test, lines, others):
        return [f"if ({test}) {{", *indent(lines), *["} else {"] * bool(others),
                *indent(others), "}"]

    def write_loop(self, form, kind, name, low, high, step, base, lines):
        if form == "reloaded":
            high = self.layout.reload(self, high)
        if base:
            end = f"({kind.name})({base} + ({high}))"
            head = f"{name}_ = {base} + {low}; {name}_ < {end}; {name}_++"
            lines = [f"{kind.name} {name} = {name}_ - {base};", *lines]
        elif form == "downward" and kind.is_signed:
            head = f"{name} = ({kind.name})({high}) - 1; {name} >= (long){low}; {name}--"
        elif form == "downward":
            head = f"{name} = {high}; {name}-- > {low};"
        elif form == "unequal":
            head = f"{name} = {low}; {name} != {high}; ++{name}"
        elif form == "inclusive":
            head = f"{name} = {low}; {name} <= {high} - 1; {name}++"
        else:
            head = f"{name} = {low}; {name} < {high}; {name} += {step}"
        return [f"for ({kind.name} {head}) {{", *indent(lines), "}"]

    @staticmethod
    def write_directive(text, lines):
        return [f"#pragma omp {text.replace('parallel', 'parallel for')}", *lines]

    @staticmethod
    def count():
        return ["visits += 3;"]

    def around_count(self, lines):
        self.result = "tally"
        return ["long visits = 0;", *lines, "tally = visits;"]

    def write_guards(self, calls):
        """Early returns, and assumptions that hold in all `calls`."""
        lines = []
        for scalar in self.scalars.values():
            is_limit = scalar.name.startswith("limit")
            if scalar.values is None and self.is_constant or scalar.name.startswith("ld"):
                continue
            values = [call[scalar.name] for call in calls]
            if self.dice.takes("assumption", 0.5 if is_limit else 0.06):
                lines.append(self.dice.row(self.ASSUMPTIONS).format(self.truth(scalar, values)))
            elif self.dice.takes("guard", 0.5 if scalar.type.bits < 32 else 0.08):
                test = self.dice.choice(["< 13", "< 13", "< 20", "< 64", "<= 0", "> 200", "== 14"])
                lines.append(f"if ({scalar.name} {test}) return 0;")
        return lines

    def truth(self, scalar, values):
        name, kind = scalar.name, scalar.type
        truths = [f"{name} <= {literal(max(values), kind)}"]
        truths += [f"{name} >= {literal(min(values), kind)}"] * 2
        if min(values) < 0 < max(values):
            least = min(value for value in values if value >= 0)
            truths += [f"{name} < 0 || {name} >= {literal(least, kind)}"] * 3
        return self.dice.choice(truths)

    # The whole

    def wrap(self, body):
        return body

    def pass_scalars(self, calls, parts):
        for number, name in enumerate(self.value_names()):
            scalar = self.scalars.get(name)
            declaration = f"{scalar.type.name if scalar else 'long'} {name}"
            is_size = scalar and scalar.values is None
            if is_size and self.is_constant:
                parts.locals.append(f"const {declaration} = {calls[0][name]};")
            elif is_size and self.size_prefix:
                parts.globals.append(f"{declaration};")
                parts.before.append(f"{name} = values[{number}];")
            elif scalar or self.layout.needs_height:
                parts.before.append(f"{declaration} = values[{number}];")
                if scalar:
                    parts.parameters[declaration] = name

    def pass_arrays(self, parts):
        types = {}  # Two struct types may not overlap, however alike they are.
        for number, array in enumerate(self.arrays.values()):
            cell, address = f"{self.name}_{array.name}_t", f"arrays[{number}]"
            definition = types.get(array.cell.type, array.cell.type)
            types.setdefault(array.cell.type, cell + " {}")
            parts.globals += [f"typedef {definition.format(cell)};",
                              *self.layout.declare(self, array, cell)]
            if self.layout.is_global:
                before, after = self.layout.set_up(array, f"{self.name}_{array.name}", address)
                parts.before.append(before)
                parts.after.append(after)
                continue
            if array.cell.space:
                address = f"((long){address}{' - segment_base' * ('gs' in array.cell.space)})"
            parameter = self.layout.parameter(array, cell, "__restrict " * self.is_restrict)
            parts.parameters[parameter] = self.layout.argument(array, cell, address)

    def write(self, body, calls):
        parts = Parts(before=["calls = 0;"] * bool(self.settings.own_libm))
        self.pass_scalars(calls, parts)
        self.pass_arrays(parts)
        parts.locals += ["long tally = 0;"] * (self.result == "tally")
        body = [*parts.locals, *(f"{self.element.name} {t} = {{0}};" for t in self.temporaries),
                *self.write_guards(calls), *self.wrap(body), f"return {self.result};"]
        call = f"*result = {self.name}({', '.join(parts.parameters.values())});"
        text = "\n".join([
            *parts.globals, f"{self.LINKAGE}__attribute__((noinline))",
            f"double {self.name}({', '.join(parts.parameters) or 'void'}) {{", *indent(body), "}",
            f"{self.LINKAGE}void enter_{self.name}(const long *values, void **arrays, "
            "double *result) {", *indent([*parts.before, call, *parts.after]), "}\n"])
        names = {"name": self.name, "integer": self.integer.name}
        for array in self.arrays.values():
            names |= {f"{array.name}{axis}": extent
                      for axis, extent in enumerate([calls[0][array.height], *array.rows])}
        return re.sub(r"@(\w+)@", lambda match: str(names[match[1]]), text)


class CxxFunction(CFunction):
    SUFFIX, COMPILER, LINKAGE = ".cpp", "clang++", 'extern "C" '
    LAYOUTS = c_arrays.CXX_LAYOUTS
    ASSUMPTIONS = CFunction.ASSUMPTIONS | {"assume-attribute": (4, "[[assume({})]];")}

    def wrap(self, body):
        if self.dice.takes("lambda", 0.25):
            return ["[&]() __attribute__((always_inline)) {", *indent(body), "}();"]
        if self.dice.takes("try-block", 0.1):
            return ["try {", *indent(body), "} catch (...) {", "  return 1;", "}"]
        return body
