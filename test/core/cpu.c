// Cycles belong to the profile's CPU, not to -march. Where LLVM has no model of that CPU, or the
// model lacks an instruction, in-core time is flops over peak, and the report says so.
// REQUIRES: plugin
// DEFINE: %{profile} = %source/runtime/machines/broadwell.ini
// DEFINE: %{run} = %ufc_clang -O3 -c %s -o %t.o -mllvm -pollyufc-transform=none

// Two profiles that differ only in their CPU: Haswell divides four doubles in 28 cycles, and Ice
// Lake in 8.
// RUN: sed 's/^cpu *=.*/cpu = haswell/' %{profile} > %t.old.ini
// RUN: sed 's/^cpu *=.*/cpu = tigerlake/' %{profile} > %t.new.ini
// RUN: %{run} -march=haswell -mllvm -pollyufc-machine=%t.old.ini -mllvm -pollyufc-report=%t.old
// RUN: %{run} -march=haswell -mllvm -pollyufc-machine=%t.new.ini -mllvm -pollyufc-report=%t.new
// RUN: %python %S/Inputs/ratio.py %t.old divide %t.new divide 3 4

// RUN: %{run} -march=skylake -mllvm -pollyufc-machine=%t.old.ini -mllvm -pollyufc-report=%t.tuned
// RUN: %python %S/Inputs/ratio.py %t.old divide %t.tuned divide 0.99 1.01

// RUN: sed 's/^cpu *=.*/cpu = futurelake/' %{profile} > %t.unknown.ini
// RUN: %{run} -mllvm -pollyufc-machine=%t.unknown.ini -mllvm -pollyufc-report=%t.json
// RUN: FileCheck %s < %t.json

// RUN: %{run} -march=znver4 -mllvm -pollyufc-machine=%t.old.ini -mllvm -pollyufc-report=%t.json
// RUN: FileCheck %s < %t.json

// RUN: %{run} --target=aarch64-linux-gnu -mllvm -pollyufc-machine=%t.old.ini \
// RUN:   -mllvm -pollyufc-report=%t.json
// RUN: FileCheck %s < %t.json

// CHECK: "core_time":{{ *}}"peak"
void divide(double *restrict a, const double *restrict b) {
  for (int t = 0; t < 1000; t++)
    for (int i = 0; i < 1024; i++)
      a[i] /= b[i];
}
