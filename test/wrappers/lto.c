// Under LTO a callee of another file is part of its caller's nest, with the options of the compile.
// Nothing is counted twice. A linker that cannot load the plugin only leaves such nests out.
// REQUIRES: plugin
// UNSUPPORTED: sanitizer
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{compile} = pollyufc-clang -O3 -g -mllvm -pollyufc-machine=broadwell -c %s \
// DEFINE:   %S/Inputs/helpers.c
// DEFINE: %{link} = pollyufc-clang -O3 lto.o helpers.o
// DEFINE: %{check} = env POLLYUFC_STATE_DIR=%t/state %python %S/Inputs/flops.py ./a.out \
// DEFINE:   | FileCheck %s --implicit-check-not=Mflop
//
// RUN: %{compile} -flto
// RUN: %{link} -flto && %{check} --check-prefixes=CHECK,INLINED,FULL
// RUN: %{link} -flto -static && %{check} --check-prefixes=CHECK,INLINED,FULL
// RUN: %if ld.gold %{ %{link} -flto -fuse-ld=gold && %{check} --check-prefixes=CHECK,INLINED,FULL %}
// RUN: %if ld.lld %{ %{link} -flto -fuse-ld=lld && %{check} --check-prefixes=CHECK,INLINED,FULL %}
// RUN: %if ld.mold %{ %{link} -flto -fuse-ld=mold && %{check} --check-prefixes=CHECK,PLAIN %}
// RUN: clang -flto lto.o helpers.o && ./a.out
//
// RUN: %{compile} -flto=thin
// RUN: %{link} -flto=thin && %{check} --check-prefixes=CHECK,INLINED
// RUN: %if ld.lld %{ %{link} -flto=thin -fuse-ld=lld && %{check} --check-prefixes=CHECK,INLINED %}
//
// PLAIN:   add: 4 Mflop, {{[0-9]+}} MB
// FULL:    cells: 4 Mflop, 96 MB
// CHECK:   checked: 4 Mflop, 96 MB
// INLINED: flat: 8 Mflop, 96 MB
// INLINED: grid: 8 Mflop, 96 MB
// INLINED: rows: 4 Mflop, 96 MB
#include <stdlib.h>

void complain(void);
double scale(double x, double y);
void mirror(double *to, const double *from);
void add(double *to, const double *from, long n);

__attribute__((noinline)) void flat(double *a, const double *b, long n) {
  for (long i = 0; i < n; i++)
    a[i] = scale(a[i], b[i]);
}

__attribute__((noinline)) void grid(double *a, const double *b, long m, long n) {
  for (long i = 0; i < m; i++)
    for (long j = 0; j < n; j++)
      a[i * n + j] = scale(a[i * n + j], b[i * n + j]);
}

__attribute__((noinline)) void cells(double *a, const double *b, long n) {
  for (long i = 0; i < n; i += 4)
    mirror(a + i, b + i);
}

__attribute__((noinline)) void rows(double *a, const double *b, long m, long n) {
  for (long i = 0; i < m; i++)
    add(a + i * n, b + i * n, n);
}

__attribute__((noinline)) static double twice(double x, long i) {
  if (i < 0) {
    complain();
    abort();
  }
  return x + x;
}

__attribute__((noinline)) void checked(double *a, const double *b, long first, long n) {
  for (long i = 0; i < n; i++)
    a[i] = twice(b[i], first + i);
}

int main(int argc, char **argv) {
  (void)argv;
  long width = 499 + argc, height = 7999 + argc, n = width * height;
  double *a = calloc(4 * n, sizeof *a), *b = a + n, *c = b + n, *d = c + n;
  b[5] = 2;
  b[6] = 3;
  flat(a, b, n);
  cells(c, b, n);
  grid(d, a, height, width);
  rows(c, d, width, height);
  checked(a, c, argc, n);
  int is_right = a[5] == 16 && a[6] == 18;
  free(a);
  return !is_right;
}
