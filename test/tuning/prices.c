// The chosen candidate has the region's time, and a profile's core figures move every candidate's.
// DEFINE: %{profile} = %S/../../runtime/machines/broadwell.ini
// DEFINE: %{report} = %ufc_clang -O3 -march=haswell -c %s -o %t.o -mllvm -pollyufc-report=
// DEFINE: %{check} = %{report}%t.slow.json -mllvm -pollyufc-machine=%t.ini && \
// DEFINE:   %python %S/Inputs/prices.py %t.json %t.slow.json
// RUN: %{report}%t.json -mllvm -pollyufc-machine=%{profile}
// RUN: sed 's/^clock_ghz.*/clock_ghz = 1/' %{profile} > %t.ini && %{check}
// RUN: sed 's/^clock_ghz.*/&\ninstructions_per_cycle = 1/' %{profile} > %t.ini && %{check}
// RUN: sed 's/^clock_ghz.*/&\nload_cycles = 1.5\nstore_cycles = 3\narithmetic_cycles = 1.5/' \
// RUN:   %{profile} | sed 's/^clock_ghz.*/&\nshuffle_cycles = 3\narithmetic_latency = 15/' > %t.ini
// RUN: %{check}

// RUN: %{report}%t.json -mllvm -pollyufc-machine=%{profile} -mllvm -pollyufc-debug-tuning \
// RUN:   2>&1 | FileCheck %s
// CHECK: S0 is Stmt{{.*}}, with trips 600 600 600
// CHECK: interchanged: {{.*}} s in the core, limited by
// CHECK-NEXT: S0: i0 i1 [i2]; 1 copies, 4 lanes
// CHECK: time-tiled: none
// CHECK: chose packed

void product(double a[restrict 600][600], double b[600][600], double c[600][600]) {
  for (int i = 0; i < 600; i++)
    for (int k = 0; k < 600; k++)
      for (int j = 0; j < 600; j++)
        a[i][j] += b[i][k] * c[k][j];
}
