// A loop reports after each stride of iterations, unless it has ended, and does what it did before.
// RUN: %build_standin
// RUN: %ufc_clang -O2 -fno-unroll-loops -mllvm -pollyufc-transform=none %s %standin -o %t && %t
// RUN: %ufc_clang -O2 -fno-unroll-loops -mllvm -pollyufc-transform=none -S -emit-llvm %s -o - \
// RUN:   | opt -passes=verify -S | FileCheck %s
#undef NDEBUG
#include "Inputs/steps.h"

#include <assert.h>
#include <limits.h>

/* Each loop is compiled twice: as it is, and left alone. */
#define LOOP(name, loop)                                                                           \
  __attribute__((noinline)) void name(long a, long b) { loop; }                                    \
  __attribute__((annotate("pollyufc:off"))) void plain_##name(long a, long b) { loop; }

char text[400];

// CHECK-LABEL: define {{.*}} @up(
// CHECK-NOT: {{^}}}
// CHECK: call {{.*}} @pollyufc_progress
// NOLINTBEGIN(bugprone-macro-repeated-side-effects): in two functions.
LOOP(up, for (long i = a; i < b; i++) step(i))
LOOP(down, for (int i = b; i > a; i--) step(i))
LOOP(by_three, for (long i = a; i < b; i += 3) step(i))
LOOP(down_by_five, for (long i = b; i > a; i -= 5) step(i))
LOOP(at_least_once, do step(a); while (++a < b))
LOOP(up_to_the_top, for (long i = LONG_MAX - 40 + a; i < LONG_MAX - 20 + b; i++) step(i & 255))
LOOP(wrapping, for (unsigned char i = 250 + a; i != (unsigned char)(250 + b); i++) step(i))
LOOP(by_pointer, for (char *p = text + 100 + 2 * a; p < text + 100 + 2 * b; p += 2) step(p - text))
LOOP(early_exit, for (long i = a; i < b; i++) if (step(i) > 40) break)
LOOP(uncounted, while (step(1) < b - a) continue)
// NOLINTEND(bugprone-macro-repeated-side-effects)

static void compare(void (*marked)(long, long), void (*plain)(long, long)) {
  for (long a = -3; a < 4; a++)
    for (long b = -4; b < 20; b++)
      for (int s = 1; s < 9; s++) {
        step_count = step_sum = 0;
        plain(a, b);
        long count = step_count, sum = step_sum;
        step_count = step_sum = reports = open_count = 0;
        stride = s < 8 ? s : INT64_MAX / 2;
        marked(a, b);
        assert(step_count == count && step_sum == sum && open_count == 0);
        assert(reports == (count ? (count - 1) / stride : 0));
      }
}

/* Only the outer loop of a modelled nest counts. */
__attribute__((noinline)) void add_rows(long n, const double *restrict rows,
                                        double *restrict sums) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      sums[j] += rows[i * n + j];
}

#define COMPARE(name) compare(name, plain_##name)

__attribute__((annotate("pollyufc:off"))) int main(void) {
  COMPARE(up), COMPARE(down), COMPARE(by_three), COMPARE(down_by_five), COMPARE(at_least_once);
  COMPARE(up_to_the_top), COMPARE(wrapping), COMPARE(by_pointer), COMPARE(early_exit);
  COMPARE(uncounted);
  static double rows[300 * 300], sums[300];
  for (int i = 0; i < 300; i++)
    for (int j = 0; j < 300; j++)
      rows[i * 300 + j] = i;
  stride = 7, reports = 0;
  add_rows(300, rows, sums);
  assert(reports == 299 / 7 && sums[0] == 299 * 150 && sums[299] == 299 * 150);
}
