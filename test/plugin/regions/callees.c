// A callee whose body is visible is part of its caller's nest.
// RUN: %ufc_clang -O2 -g -fverify-intermediate-code -c %s -o %t.o %report \
// RUN:   -mllvm -pollyufc-params=n=1000,m=50,rows=1000,g.width=50
// RUN: %regions flops | sort | FileCheck %s
// RUN: %build_recorder
// RUN: %ufc_clang -O2 -g %s %recorder -o %t && %t > %t.out
// RUN: FileCheck %s --check-prefix=CALLS --implicit-check-not=enter < %t.out
// RUN: clang -O2 %s -o %t.stock && %t.stock > %t.expected
// RUN: grep -v -e ^enter -e ^exit %t.out | diff - %t.expected
// RUN: %ufc_clang -O2 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

APART static double pressure(double density, double energy) { return 0.4 * density * energy; }
APART static double twice(double x) { return pressure(x, x) + pressure(x, 3.5); }

// CHECK: a_pure flops=6000
// CALLS: enter a_pure
// IR-LABEL: define {{.*}} @a_pure
// IR: call {{.*}} @twice
APART void a_pure(int n, double *p, const double *r) {
  for (int i = 0; i < n; i++)
    p[i] += twice(r[i]);
}

// Only counted calls reach it, so it has no region.
APART static double dot(int m, const double *x, const double *y) {
  if (m < 0) {
    fprintf(stderr, "bad length\n");
    abort();
  }
  double sum = 0;
  for (int j = 0; j < m; j++)
    sum += x[j] * y[j];
  return sum;
}

// CHECK-NEXT: b_rows flops=100000
// CALLS: enter b_rows
APART void b_rows(int n, int m, const double *a, const double *x, double *y) {
  for (long i = 0; i < n; i++)
    y[i] = dot(m, a + i * m, x);
}

// Others call it too. It keeps its region for them, and the counted calls go to a twin.
// CHECK-NEXT: c_scale flops=50
APART void c_scale(int m, double *x) {
  for (int j = 0; j < m; j++)
    x[j] *= 0.99;
}

// CHECK-NEXT: d_shared flops=50000
// CALLS: enter d_shared
// IR-LABEL: define {{.*}} @d_shared
// IR: call {{.*}} @c_scale.counted
APART void d_shared(int n, int m, double *a) {
  for (long i = 0; i < n; i++)
    c_scale(m, a + i * m);
}

// A loop that only repeats a kernel leaves it its own region.
// CHECK-NEXT: e_steps skipped: call
// CALLS-COUNT-2: enter c_scale
APART void e_steps(int n, int m, double *a) {
  for (int step = 0; step < n; step++)
    c_scale(m, a);
}

// CHECK-NEXT: end
struct grid {
  double *cells;
  int width;
};

APART static long place(const struct grid *g, long row, long column) {
  return row * g->width + column;
}

APART static void halve_row(const struct grid *g, int row) {
  for (int column = 0; column < g->width; column++)
    g->cells[place(g, row, column)] *= 0.5;
}

// The bound, the stride and the subscript all come from callees.
// CHECK-NEXT: f_fields flops=50000
// CALLS: enter f_fields
APART void f_fields(const struct grid *g, int rows) {
  for (int row = 0; row < rows; row++)
    halve_row(g, row);
}

// NOLINTNEXTLINE(misc-no-recursion): the case under test.
APART static double tree(int depth, double x) {
  return depth < 1 ? x : tree(depth - 1, x) * tree(depth - 2, x);
}

// CHECK-NEXT: g_recursive skipped: call
APART void g_recursive(int n, double *p) {
  for (int i = 0; i < n; i++)
    p[i] = tree(i % 4, p[i]);
}

__attribute__((weak)) double replaceable(double x) { return x * 3; }

// CHECK-NEXT: h_weak skipped: call
APART void h_weak(int n, double *p) {
  for (int i = 0; i < n; i++)
    p[i] = replaceable(p[i]);
}

enum { ROWS = 4, WIDTH = 10000 };
static double data[ROWS * WIDTH], other[WIDTH] = {1, 2, 3}, sums[ROWS];
static volatile int rows = ROWS, width = WIDTH, steps = 2;

int main(void) {
  a_pure(width, data, other);
  b_rows(rows, width, data, other, sums);
  d_shared(rows, width, data);
  e_steps(steps, width, data);
  f_fields(&(struct grid){data, width}, rows);
  // A nest that never runs reads nothing through its callee's pointer.
  f_fields(NULL, rows - ROWS);
  printf("%a %a\n", data[2], sums[0]);
  return 0;
}
