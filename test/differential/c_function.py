"""Writes a function in C or C++, and the entry through which the driver calls it."""

import dataclasses
import math
import re

import c_arrays
from nest import Function, Integer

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
    "bitint": (0.2, Integer("_BitInt(37)", 37, True)),
}
# Each call of libm, of an operand in [-1, 1). Most set errno for some operands.
LIBM = {"sqrt": "{}", "exp": "{} * 800", "log": "{}", "acos": "{} * 2", "sin": "{}", "cos": "{}",
        "tanh": "{}", "cbrt": "{}", "floor": "{} * 9", "fabs": "{}"}
DRIVER = """\
extern const long segment_base;
void copy_bytes(void *, const void *, long), *point_at_rows(char *, long, long);
"""


def literal(value, kind):
    if 0 <= value < 1 << 31:
        return str(value)
    return f"({kind.name}){value % (1 << 64):#x}ul" if value >= 0 else f"({value + 1}l - 1)"


class CFunction(Function):
    SUFFIX, COMPILER, LINKAGE = ".c", "clang", ""
    INTEGERS = INTEGERS
    USUAL_INTEGERS = {name: (weight, INTEGERS[name][1]) for name, weight in
                      {"int": 10, "long": 4, "unsigned": 2, "ulong": 3}.items()}
    LAYOUTS = c_arrays.LAYOUTS
    TESTS = {
        "test-of-limit": (8, ["{i} < {limit}", "{i} < {limit}", "{limit} < 0 || {i} < {limit}",
                              "{i} != {limit}", "{i} >= {limit}"]),
        "test-of-flag": (3, ["{limit} >> {top_bit}", "{limit} & 1", "{limit} > 16",
                             "(signed char){limit} < 0"]),
        "test-of-counters": (3, ["{i} <= {j}", "{i} != {j}", "{i} > 2", "{i} + 3 < {n}"]),
        "test-that-wraps": (1, ["(unsigned)({i} - 3) < 40", "(signed char){i} >= 0"]),
        "test-of-remainder": (1, ["{i} % 3 == 0", "{i} & 1"]),
        "test-of-data": (2, ["{value} > 0"]),
    }
    ASSUMPTIONS = {
        "builtin-assume": (2, "__builtin_assume({});"),
        "unreachable": (1, "if (!({})) __builtin_unreachable();"),
    }

    def __init__(self, name, dice, settings):
        super().__init__(name, dice, settings)
        self.layout = self.layout()
        self.is_restrict = dice.takes("restrict", 0.35)
        self.may_overlap = not self.is_restrict and not self.layout.is_shared
        self.has_spaces = (self.layout.takes_qualifiers and not self.element.intrinsic
                           and self.COMPILER == "clang" and dice.takes("address-space", 0.06))
        self.calls_libm = (self.element.kind != "u" and self.element.lanes == 1
                           and dice.takes("libm", settings.libm_share))
        self.temporaries, self.result = [], "0"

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
        table = c_arrays.cells(self.element)
        if isinstance(self.layout, c_arrays.Accessor):
            table.pop("unaligned-cell", None)
        cell = self.dice.row(table)
        if self.has_spaces and "[" not in cell.type:
            space = self.dice.choice(["__seg_gs ", "__seg_gs ", "",
                                      "__attribute__((address_space(1))) "])
            cell = dataclasses.replace(cell, space=space)
        return cell

    def bytes_of(self, array, values):
        extents = array.extents(values)
        if self.layout.has_constant_rows or isinstance(self.layout, c_arrays.Row_Pointers):
            extents[0] = array.most_rows
        return math.prod(extents) * array.cell.bytes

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

    def as_number(self, place):
        value = self.load(place) + "[0]" * (self.element.lanes > 1)
        return f"({value} & 4)" if self.element.kind == "u" else value

    def combine(self, operands):
        values = [self.load(operand) for operand in operands]
        if self.element.kind == "u":
            return self.dice.choice([" * ", " ^ ", " + "]).join([f"1u * {values[0]}", *values[1:]])
        if self.calls_libm:
            values[0] = self.call_libm(values[0])
        if len(values) == 1:
            return self.dice.choice(["{}", "{}", "{} * 0.7f", "{} + 1"]).format(*values)
        return self.dice.choice(["{} * {}"] * 4 + ["({} + {}) * 0.45f", "{} * 0.6f - {} * 0.3f",
                                                   "{} * {} + 0.3f"]).format(*values)

    def call_libm(self, value):
        name = self.dice.choice(list(self.settings.own_libm) * 9 + list(LIBM))
        # Out of the domain the result is a NaN, which would hide what else goes wrong.
        argument = LIBM[name] if self.dice.takes("errno", 0.3) else "{} * 0.4f + 0.5f"
        return f"{name}{'f' * (self.element.kind == 'f')}({argument.format(value)})"

    # Statements

    def temporary(self, is_result=False):
        name = f"t{len(self.temporaries)}"
        self.temporaries.append(name)
        if is_result or self.dice.takes("live-out", 0.08):
            self.result = name + "[0]" * (self.element.lanes > 1)
        return name

    def clear(self, temporary):
        return [f"{temporary} = ({self.element.name}){{0}};" if self.element.lanes > 1
                else f"{temporary} = 0;"]

    def store(self, place, value):
        if self.element.intrinsic and place not in self.temporaries:
            return [f"{self.element.intrinsic.format('storeu')}({place}, {value});"]
        return [f"{place} = {value};"]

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

    def unused_call(self, target, operands):
        """A call of libm whose result is used seldom or never, but which may set errno."""
        if not (self.calls_libm and self.counters and self.dice.takes("unused-call", 0.25)):
            return []
        i = self.dice.choice(self.counters)
        name = self.dice.choice(["sqrt", "log", "acos", "exp"])
        test = self.dice.choice([f"{i} > {i.size.name if i.size else 'n'}"] * 2 + [f"{i} == 3"])
        return [f"{{ double r = {name}({LIBM[name].format(operands[0])});",
                f"  if ({test}) {target} = r; }}"]

    @staticmethod
    def write_if(test, lines):
        return [f"if ({test}) {{", *indent(lines), "}"]

    def write_loop(self, form, kind, name, low, high, step, base, lines):
        if base:
            end = f"({kind.name})({base} + ({high}))"
            head = f"{name}_ = {base} + {low}; {name}_ < {end}; {name}_++"
            lines = [f"{kind.name} {name} = {name}_ - {base};", *lines]
        elif form == "downward" and kind.is_signed:
            head = f"{name} = ({kind.name})({high}) - 1; {name} >= (long){low}; {name}--"
        elif form == "downward":
            head = f"{name} = {high}; {name}-- > {low};"
        elif form == "inclusive":
            head = f"{name} = {low}; {name} <= {high} - 1; {name}++"
        else:
            head = f"{name} = {low}; {name} < {high}; {name} += {step}"
        return [f"for ({kind.name} {head}) {{", *indent(lines), "}"]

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

    def write(self, body, calls):
        constants = [scalar for scalar in self.scalars.values()
                     if self.is_constant and scalar.values is None]
        passed = [scalar for scalar in self.scalars.values() if scalar not in constants]
        head, before, after = [], ["calls = 0;"] * bool(self.settings.own_libm), []
        parameters = [f"{scalar.type.name} {scalar.name}" for scalar in passed]
        arguments = [scalar.name for scalar in passed]
        names = {"name": self.name, "integer": self.integer.name}
        for number, array in enumerate(self.arrays.values()):
            names |= {f"{array.name}{axis}": row
                      for axis, row in enumerate([array.most_rows, *array.rows])}
            cell, address = f"{self.name}_{array.name}_t", f"arrays[{number}]"
            head += [f"typedef {array.cell.type.format(cell)};",
                     *self.layout.declare(self, array, cell)]
            if self.layout.is_shared:
                shared = f"{self.name}_{array.name}"
                before.append(f"copy_bytes({shared}, {address}, sizeof {shared});")
                after.append(f"copy_bytes({address}, {shared}, sizeof {shared});")
                continue
            if array.cell.space:
                address = f"((long){address}{' - segment_base' * ('gs' in array.cell.space)})"
            parameters.append(self.layout.parameter(array, cell, "__restrict " * self.is_restrict))
            arguments.append(self.layout.argument(array, cell, address))
        body = [*(f"const {s.type.name} {s.name} = {calls[0][s.name]};" for s in constants),
                *(f"{self.element.name} {name} = {{0}};" for name in self.temporaries),
                *self.write_guards(calls), *self.wrap(body), f"return {self.result};"]
        entry = [*(f"{scalar.type.name} {scalar.name} = values[{number}];"
                   for number, scalar in enumerate(self.scalars.values()) if scalar in passed),
                 *before, f"*result = {self.name}({', '.join(arguments)});", *after]
        text = "\n".join([
            *head, f"{self.LINKAGE}__attribute__((noinline))",
            f"double {self.name}({', '.join(parameters) or 'void'}) {{", *indent(body), "}",
            f"{self.LINKAGE}void enter_{self.name}(const long *values, void **arrays, "
            "double *result) {", *indent(entry), "}\n"])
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


def indent(lines):
    return ["  " + line for line in lines]
