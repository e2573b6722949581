// Sizes go by the source's names, through members, base classes, arrays and vectors.
// DEFINE: %{compile} = %ufc_clang -O2 -c %s -o %t.o %report -Rpass=pollyufc -fno-caret-diagnostics
// RUN: %{compile} -g -fstandalone-debug 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %regions needs | FileCheck %s
// RUN: %{compile} -g -fstandalone-debug -mllvm -pollyufc-params=cells.size=3000 2> /dev/null
// RUN: %regions flops | FileCheck %s --check-prefix=GIVEN
// RUN: %{compile} -g 2>&1 | FileCheck %s --check-prefix=HOMED
// RUN: %{compile} 2>&1 | FileCheck %s --check-prefix=BARE '--implicit-check-not={{size0|arg0\.|_Z}}'

// REMARK-NOT: names its sizes
// REMARK: from s.boxes.count; -pollyufc-params=s.boxes.count=... shows them here
// REMARK-NOT: names its sizes
// BARE: decided at run time; -g names its sizes

#include <vector>

struct Boxes {
  int count, sides[3];
  struct {
    int unused, width;
  } halo;
};
struct Base {
  double time;
  Boxes *boxes;
};
struct Simulation : Base {};

// CHECK: first needs=["s.boxes.count"]
void first(Simulation *s, double *x) {
  for (int i = 0; i < s->boxes->count; i++)
    x[i] *= 2;
}

// CHECK-NEXT: nested needs=["s.boxes.halo.width", "s.boxes.sides[2]"]
void nested(Simulation &s, double *x) {
  for (int i = 0; i < s.boxes->sides[2] + s.boxes->halo.width; i++)
    x[i] *= 2;
}

// CHECK-NEXT: row needs=["start[r+1]", "start[r]"]
void row(const int *start, int r, double *x) {
  for (int i = 0; i < start[r + 1] - start[r]; i++)
    x[i] *= 2;
}

// CHECK-NEXT: indexed needs=["cells.size"]
// GIVEN: indexed flops=3000
void indexed(std::vector<double> &cells) {
  for (std::size_t i = 0; i < cells.size(); i++)
    cells[i] *= 2;
}

// CHECK-NEXT: ranged needs=["cells.size"]
// GIVEN-NEXT: ranged flops=3000
void ranged(std::vector<float> &cells) {
  for (float &cell : cells)
    cell *= 2;
}

// Clang describes a class only where its constructor is.
namespace mesh {
template <typename Real> struct Domain {
  Domain();
  int unused, nodes;
};

// CHECK-NEXT: mesh::sweep<double> needs=["domain.nodes"]
// HOMED: names.cpp:[[@LINE+2]]:3: remark: {{.*}}; -fstandalone-debug names its sizes
template <typename Real> int sweep(Domain<Real> &domain, Real *x) {
  for (int i = 0; i < domain.nodes; i++)
    x[i] *= 2;
  return 0;
}
template int sweep(Domain<double> &, double *);
} // namespace mesh
