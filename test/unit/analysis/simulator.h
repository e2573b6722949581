/* An exact simulator of one write-allocate, write-back LRU cache with modulo indexing. */
#ifndef POLLYUFC_TEST_ANALYSIS_SIMULATOR_H
#define POLLYUFC_TEST_ANALYSIS_SIMULATOR_H

#include <stdbool.h>
#include <stdint.h>

struct simulator {
  unsigned set_count, ways, line_bytes;
  struct way *entries; /* Each set's, from the most recently used. */
  uint64_t misses;
  uint64_t writebacks; /* Includes the lines that are still dirty. */
};

struct simulator simulator_create(unsigned set_count, unsigned ways, unsigned line_bytes);
void simulator_access(struct simulator *simulator, uint64_t address, bool is_write);
void simulator_destroy(struct simulator *simulator);

#endif
