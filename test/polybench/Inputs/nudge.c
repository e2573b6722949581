/* Prints the digests of an array and of 101 small changes to it. */
#include "harness.h"

#include <stdint.h>

enum { COUNT = 100 };

void harness_case(void) {
  uint64_t *bits = DOUBLES(COUNT);
  OUTPUT(bits);
  for (int i = 0; i < COUNT; i++) {
    bits[i] ^= UINT64_C(1) << i % 64;
    OUTPUT(bits);
    bits[i] ^= UINT64_C(1) << i % 64;
  }
  uint64_t first = bits[0];
  bits[0] = bits[1];
  bits[1] = first;
  OUTPUT(bits);
}
