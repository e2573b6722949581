// New code comes from another process. Debug information, struct types, thread-local variables,
// aliases and exceptions of its function all stay the compiler's own.
// RUN: %build_it -O2 -g -S -emit-llvm -o %t.ll 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=struct.Grid.0 < %t.ll
// RUN: %build_it --driver-mode=g++ -O2 -g %link_runtime -o %t && %t
// CHECK: transplant.cpp:[[@LINE+22]]:{{.*}}schedule: interchanged
// IR: distinct !DICompileUnit
// IR-NOT: distinct !DICompileUnit
#include <stdexcept>

struct Grid {
  double cells[300][300];
  Grid *next;
};

struct Margins {
  long rows, columns, unused;
};

thread_local int calls;
extern "C" void count() { ++calls; }
extern "C" void count_too() __attribute__((alias("count")));

template <typename T>
__attribute__((noinline)) int scale(Grid &grid, Margins margins, T factor) try {
  const long rows = margins.rows;
  count_too();
  for (long j = 0; j < 300; j++)
    for (long i = 0; i < rows; i++)
      grid.cells[i][j] *= factor;
  if (grid.next)
    return scale(*grid.next, margins, factor);
  throw std::runtime_error("last");
} catch (const std::runtime_error &) {
  return calls;
}

int main() {
  static Grid last, first;
  first.next = &last;
  last.cells[7][200] = 2;
  return scale(first, {300, 300, 0}, 3.0) != 2 || last.cells[7][200] != 6;
}
