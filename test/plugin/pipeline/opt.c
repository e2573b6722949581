// The passes of opt, on IR that nothing has simplified.
// RUN: clang -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: %ufc_opt -pollyufc-transform=none -passes=pollyufc,pollyufc -S %t.ll | FileCheck %s --check-prefix=CALLS
// RUN: %ufc_opt -pollyufc-transform=none -passes=mem2reg,pollyufc -S %t.ll | FileCheck %s --check-prefix=CALLS
// RUN: %ufc_opt -passes='print<pollyufc>' -pollyufc-machine=broadwell -pollyufc-caches=32K:8 \
// RUN:   -pollyufc-transform=none -pollyufc-params=arg0=64 -S %t.ll \
// RUN:   | FileCheck %s --implicit-check-not=pollyufc_site

// CALLS: call i64 @pollyufc_site_enter
// CALLS-NOT: call i64 @pollyufc_site_enter
// CALLS: call void @pollyufc_site_exit
// CALLS-NOT: call i64 @pollyufc_site_enter

// CHECK: region in repeat
// CHECK: size {{.*}}: arg0
// CHECK: schedule tree:
// CHECK: schedule:
// CHECK: reuse pairs:
// CHECK: S0[{{.*}}] -> S0[
// CHECK: flops: 524288
// CHECK-NEXT: L1: 65536 misses (1024 compulsory, 64512 capacity, 0 conflict)
void repeat(int n, double *x) {
  for (int round = 0; round < n; round++)
    for (int i = 0; i < 8192; i++)
      x[i] += 1;
}
