// The calls tell the optimizer what they leave alone, and take back what it inferred without them.
// RUN: %ufc_clang -O2 -S -emit-llvm %s -o - | FileCheck %s

// CHECK: define {{.*}} @kernel({{.*}}) {{.*}}#[[KERNEL:[0-9]+]]
__attribute__((noinline)) void kernel(long n, double *x) {
  for (long i = 0; i < n; i++)
    x[i] *= 3;
}

// CHECK: define {{.*}} @caller({{.*}}) {{.*}}#[[CALLER:[0-9]+]]
void caller(double *x) { kernel(100000, x); }

// CHECK: declare i64 @pollyufc_site_enter({{.*}}) {{.*}}#[[RUNTIME:[0-9]+]]
// CHECK-DAG: attributes #[[KERNEL]] = { noinline norecurse nounwind memory(readwrite{{.*}}) uwtable
// CHECK-DAG: attributes #[[CALLER]] = { norecurse nounwind memory(readwrite{{.*}}) uwtable
// CHECK-DAG: attributes #[[RUNTIME]] = { nocallback nounwind nonlazybind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite) }
