"""Prints one C function that is far larger, in one way, than people write."""

import sys


def repeat(count, line):
    return "".join(line.format(k=k, next=k + 1, scale=k + 3) + "\n" for k in range(count))


def chained(count, start, step, use):
    """Each value x1, x2, ... is computed from the one before."""
    return f"for (long i = 0; i < n; i++) {{ long x0 = {start};\n{repeat(count, step)}{use} }}"


BODIES = {
    "quotients": chained(60, "i", "long x{next} = x{k} / 3 + x{k} % 7;", "a[x60] += 1;"),
    "extremes": chained(
        40, "i", "long x{next} = MAX(x{k} + {scale}, m) + MIN(x{k}, n);", "a[x40] += 1;"),
    "shifts": chained(3000, "i", "long x{next} = (x{k} * m) >> 1;", "a[x3000] += 1;"),
    "conditions": chained(
        2000, "1", "_Bool x{next} = x{k} & (b[{k}] != i);", "if (x2000) a[i] += 1;"),
    "inequalities": "for (long j = 0; j < n; j++) for (long i = 0; i < n; i++) if (\n"
    + repeat(24, "i + {k} * j != m + {k} * {k} &&") + "1) a[j * n + i] += 1;",
    "pointers": "struct node { struct node *next; long n; } *p0 = (void *)b;\n"
    + repeat(3000, "struct node *p{next} = p{k}->next; a[{k}] = p{k}->n;")
    + "for (long i = 0; i < p3000->n; i++) a[i] += 1;",
    "steps": "for (long t = 0; t < m; t++) {\n"
    + repeat(100, "for (long i = 0; i < n + {k}; i++) a[i + {k} * m] += b[i] * {scale}; other();")
    + "}",
}

print("#define MAX(x, y) ((x) > (y) ? (x) : (y))\n#define MIN(x, y) ((x) < (y) ? (x) : (y))")
print("void other(void);\nvoid f(long n, long m, long *restrict a, long *b) {")
print(BODIES[sys.argv[1]], "}")
