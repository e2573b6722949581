/* Follows a chain through a table. LAPS changes only the number of instructions, and HOP, which is
 * data to the kernel, only their locality. */
#include "harness.h"

#ifndef HOP
#define HOP 1
#endif
#ifndef LAPS
#define LAPS 1
#endif

enum { ENTRIES = 1 << 22, STEPS = 1 << 20 };

KERNEL void kernel_walk(const volatile int *table, unsigned hop, int laps, int *visits) {
  for (int lap = 0; lap < laps; lap++) {
    unsigned at = 0;
    int count = 0;
    for (; count < STEPS; count++)
      at = (at * hop + 1 + table[at]) % ENTRIES;
    *visits = count;
  }
}

void harness_case(void) {
  void *table = harness_zero(INTS(ENTRIES));
  void *visits = INTS(1);
  RUN(kernel_walk(table, HOP, LAPS, visits));
  OUTPUT(visits);
}
