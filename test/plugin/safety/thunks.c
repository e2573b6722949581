// A function keeps its values in registers, whatever the runtime does to them.
// DEFINE: %{flags} =
// DEFINE: %{check} = clang -O2 %{flags} -DRUNTIME -I%source/runtime -c %s -o %t.runtime.o && \
// DEFINE:   %ufc_clang -O2 %{flags} -S -emit-llvm %s -o - | FileCheck %s && \
// DEFINE:   %ufc_clang -O2 %{flags} %s %t.runtime.o -o %t && %t | grep -x 60
// RUN: %{check}
// REDEFINE: %{flags} = -march=native
// RUN: %{check}
// RUN: %ufc_clang -O2 -march=native -mllvm -pollyufc-link=weak %s -o %t && %t | grep -x 0
#undef NDEBUG
#include <assert.h>
#include <stdio.h>

#ifdef RUNTIME
#include "../Inputs/idle_calls.h"

extern int entries;

static void spoil_registers(void) {
#ifdef __AVX__
  __builtin_ia32_vzeroall();
#endif
  char text[64];
  snprintf(text, sizeof text, "%g %d", 1.5 * entries, entries);
}

int64_t pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                            uint32_t threads) {
  (void)phase;
  assert(site->version == POLLYUFC_SITE_VERSION && values[0] == 5000 && threads == 1);
  entries++;
  spoil_registers();
  return 0;
}

void pollyufc_site_exit(struct pollyufc_site *site) {
  (void)site;
  spoil_registers();
}
#else
typedef double quad __attribute__((vector_size(4 * sizeof(double))));

int entries;

#define NEST(k)                                                                                    \
  for (long i = 0; i < n; i++)                                                                     \
    x[i] = x[i] / 2 + (k);                                                                         \
  sums = sums / 4 + x[k];
#define FIVE(k) NEST(k) NEST((k) + 1) NEST((k) + 2) NEST((k) + 3) NEST((k) + 4)
#define STEPS                                                                                      \
  quad sums = {1, 2, 3, 4};                                                                        \
  for (volatile int step = 0; step < 3; step++) {                                                  \
    FIVE(1) FIVE(6) FIVE(11) FIVE(16)                                                              \
  }                                                                                                \
  *result = sums;

// CHECK-LABEL: define {{.*}} @many(
// CHECK-COUNT-20: call preserve_allcc i64 @pollyufc_site_enter.thunk(
__attribute__((noinline)) void many(long n, double *x, quad *result) { STEPS }

__attribute__((annotate("pollyufc:off"))) void plain(long n, double *x, quad *result) { STEPS }

// CHECK-LABEL: define {{.*}} @one(
// CHECK: call preserve_mostcc i64 @pollyufc_site_enter.thunk
void one(long n, double *x) {
  for (long i = 0; i < n; i++)
    x[i] /= 3;
}

__attribute__((annotate("pollyufc:off"))) int main(void) {
  static double x[5000], y[5000];
  quad actual, expected;
  many(5000, x, &actual);
  plain(5000, y, &expected);
  for (int lane = 0; lane < 4; lane++)
    assert(actual[lane] == expected[lane] && x[lane] == y[lane]);
  printf("%d\n", entries);
}
#endif
