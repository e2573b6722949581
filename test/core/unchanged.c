// The analysis leaves no tag behind, and no remark from the code that it compiled for itself.
// REQUIRES: plugin
// DEFINE: %{run} = %ufc_clang -O3 -g -march=haswell -S -emit-llvm %s -o %t.ll \
// DEFINE:   -mllvm -pollyufc-transform=none
// RUN: %{run} -Rpass=.* -Rpass-analysis=.* -fsave-optimization-record \
// RUN:   -foptimization-record-file=%t.yaml 2> %t.remarks
// RUN: cat %t.remarks %t.yaml | not grep -e pollyufc.piece -e asm-printer -e prologepilog
// RUN: FileCheck %s --implicit-check-not=pollyufc.core --implicit-check-not=access.group < %t.ll
// RUN: %{run} -flto=thin -Rpass=loop-vectorize 2>&1 | count 0
// RUN: FileCheck %s --implicit-check-not=pollyufc.core --implicit-check-not=access.group < %t.ll

// A group that the user's pragma made stays.
// RUN: %{run} -DPRAGMA
// RUN: FileCheck %s --check-prefix=PRAGMA < %t.ll

// CHECK: define {{.*}} @transpose
void transpose(double a[restrict 500][500], const double b[restrict 500][500]) {
  for (int i = 0; i < 500; i++)
    for (int j = 0; j < 500; j++)
      a[i][j] += b[j][i];
}

// PRAGMA: define {{.*}} @add
// PRAGMA: store {{.*}} !llvm.access.group [[GROUP:![0-9]+]]
// PRAGMA: [[GROUP]] = distinct !{}
void add(int n, double *a, const double *b) {
#ifdef PRAGMA
#pragma clang loop vectorize(assume_safety)
#endif
  for (int i = 0; i < n; i++)
    a[i] += b[i];
}
