// A function that promises to keep vector registers cannot call the runtime, which uses them.
// RUN: %ufc_clang -O2 -mgeneral-regs-only -S -emit-llvm %s -o - %report | FileCheck %s
// RUN: %regions | FileCheck %s --check-prefix=REPORT
// CHECK-NOT: pollyufc_site

// REPORT: hook skipped: calling-convention
__attribute__((no_caller_saved_registers)) void hook(long n, long *a) {
  for (long i = 0; i < n; i++)
    a[i] += i;
}

// REPORT: probe skipped: calling-convention
__attribute__((preserve_all)) void probe(long n, long m, long (*a)[m]) {
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++)
      a[i][j] += i;
}
