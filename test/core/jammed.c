// In a jammed loop several instances share each load and store, so its arithmetic counts them.
// REQUIRES: plugin
// RUN: %ufc_clang -O3 -march=haswell -c %s -o %t.o -mllvm -pollyufc-machine=broadwell \
// RUN:   -mllvm -pollyufc-print-core=skylake 2>&1 | FileCheck %s

// Two units that each take four lanes need 0.125 cycles for an instance.
// CHECK-LABEL: in product on skylake
// CHECK-NEXT: vector loop of {{[0-9]+}}, span 1, {{.*}}: 0.{{1[2-9]|2[0-4]}} cycles
void product(double c[restrict 600][600], const double a[restrict 600][600],
             const double b[restrict 600][600]) {
  for (int i = 0; i < 600; i++)
    for (int k = 0; k < 600; k++)
      for (int j = 0; j < 600; j++)
        c[i][j] += a[i][k] * b[k][j];
}
