/* Prints the result of each test of rows that is for a long nest. */
#include <stdint.h>
#include <stdio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
uint32_t __real_pollyufc_rows_are_apart(const void *arrays, uint32_t count, int64_t iterations);

uint32_t __wrap_pollyufc_rows_are_apart(const void *arrays, uint32_t count, int64_t iterations) {
  uint32_t verdict = __real_pollyufc_rows_are_apart(arrays, count, iterations);
  if (iterations > 1000000)
    fprintf(stderr, "%u", verdict);
  return verdict;
}
/* NOLINTEND(bugprone-reserved-identifier) */
