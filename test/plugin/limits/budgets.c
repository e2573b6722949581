// Only so many nests of a file are sampled, or marked. The others stay regions, or stay as they
// are.
// RUN: %ufc_clang -O1 -S -emit-llvm %s -o %t.ll %report
// RUN: grep -c '^@pollyufc.sampler' %t.ll | grep -x 128
// RUN: %regions estimate | grep -c '^gather.*estimate=true' | grep -x 150
// RUN: grep -c '^@pollyufc.mark' %t.ll | grep -x 256
// RUN: FileCheck %s < %t.ll
long step(long);

#define FIVE(make, k) make(k##0) make(k##1) make(k##2) make(k##3) make(k##4)
#define MANY(make, k)                                                                              \
  FIVE(make, k##0) FIVE(make, k##1) FIVE(make, k##2) FIVE(make, k##3) FIVE(make, k##4)
#define ALL(make, k)                                                                               \
  MANY(make, k##0)                                                                                 \
  MANY(make, k##1) MANY(make, k##2) MANY(make, k##3) MANY(make, k##4) MANY(make, k##5)

#define GATHER(k)                                                                                  \
  void gather##k(long n, double *a, const double *b, const int *map) {                             \
    for (long i = 0; i < n; i++)                                                                   \
      a[i] += b[map[i]];                                                                           \
  }
ALL(GATHER, 1)

#define WALK(k)                                                                                    \
  __attribute__((noinline)) void walk##k(long n) {                                                 \
    for (long i = 0; i < n; i++)                                                                   \
      for (long j = 0; j < n; j++)                                                                 \
        step(i + j);                                                                               \
  }
ALL(WALK, 1)
ALL(WALK, 2)

// CHECK-LABEL: define {{.*}} @main(
// CHECK: call {{.*}} @pollyufc_mark_enter
int main(int argc, char **argv) {
  for (long i = 0; i < argc; i++)
    step(i);
}
