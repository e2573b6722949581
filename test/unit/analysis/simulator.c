#include "simulator.h"

#include <stdlib.h>
#include <string.h>

struct way {
  uint64_t line;
  bool is_valid, is_dirty;
};

struct simulator simulator_create(unsigned set_count, unsigned ways, unsigned line_bytes) {
  struct way *entries = calloc((size_t)set_count * ways, sizeof *entries);
  if (!entries)
    abort();
  return (struct simulator){set_count, ways, line_bytes, entries, 0, 0};
}

void simulator_access(struct simulator *simulator, uint64_t address, bool is_write) {
  uint64_t line = address / simulator->line_bytes;
  struct way *set = simulator->entries + line % simulator->set_count * simulator->ways;
  unsigned age = 0;
  while (age + 1 < simulator->ways && !(set[age].is_valid && set[age].line == line))
    age++;
  struct way way = set[age];
  if (!way.is_valid || way.line != line) {
    simulator->misses++;
    way = (struct way){line, true, false};
  }
  simulator->writebacks += is_write && !way.is_dirty;
  way.is_dirty |= is_write;
  memmove(set + 1, set, age * sizeof *set);
  set[0] = way;
}

void simulator_destroy(struct simulator *simulator) { free(simulator->entries); }
