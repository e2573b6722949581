// Nests on std::vector: one that reloads its size, and vectors of vectors.
// RUN: %ufc_clang -O2 -g -fstandalone-debug -c %s -o %t.o %report \
// RUN:   -mllvm -pollyufc-params=u.size=2000,links.size=2000,length0=50
// RUN: %regions flops | FileCheck %s

#include <vector>

// CHECK: marking flops=2000
void marking(std::vector<double> &u, char *marks) {
  for (std::size_t i = 0; i < u.size(); i++)
    marks[i] = 3 * u[i] > 1;
}

// CHECK-NEXT: adjacent flops=100000
void adjacent(const std::vector<std::vector<int>> &links, const double *x, double *y) {
  for (std::size_t i = 0; i < links.size(); i++)
    for (int j : links[i])
      y[i] += x[j];
}
