// C++ containers and their accessors are modelled after inlining, checked ones too.
// RUN: %ufc_clang -O2 -g -c %s -o %t.o %report -mllvm -pollyufc-params=n=300,a.columns=300,b.columns=300
// RUN: %regions --sum flops | FileCheck %s
#include <algorithm>
#include <vector>

namespace grid {

struct Matrix {
  double &operator()(long row, long column) { return cells[row * columns + column]; }
  long columns;
  std::vector<double> cells;
};

// CHECK: grid::accumulate flops=90000{{$}}
void accumulate(Matrix &a, Matrix &b, long n) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a(i, j) += b(j, i);
}

} // namespace grid

// CHECK-NEXT: checked flops=300{{$}}
void checked(std::vector<float> &v, unsigned long n) {
  for (unsigned long i = 0; i < n; i++)
    v.at(i) *= 3;
}

// The region is the caller's, not the library's.
// CHECK-NEXT: square flops=300{{$}}
void square(double *x, long n) {
  std::transform(x, x + n, x, [](double value) { return value * value; });
}
// CHECK-NEXT: end
