/* What can be counted, and which events make up each count, by libpfm4's names. */
#ifndef POLLYUFC_MEASURE_RECIPES_H
#define POLLYUFC_MEASURE_RECIPES_H

#include <stdbool.h>

enum pollyufc_count {
  POLLYUFC_COUNT_FLOPS,
  POLLYUFC_COUNT_DRAM_BYTES,      /* At the memory controllers: reads and writes of all programs. */
  POLLYUFC_COUNT_DRAM_FILL_BYTES, /* The child's last-level misses, without its write-backs. */
  POLLYUFC_COUNT_CYCLES,
  POLLYUFC_COUNT_INSTRUCTIONS,
  POLLYUFC_COUNT_CACHE_REFERENCES,
  POLLYUFC_COUNT_CACHE_MISSES,
  POLLYUFC_COUNT_BRANCHES,
  POLLYUFC_COUNT_BRANCH_MISSES,
  POLLYUFC_COUNT_SLOTS, /* Of the pipeline; the next three are parts of it. */
  POLLYUFC_COUNT_RETIRING_SLOTS,
  POLLYUFC_COUNT_FRONTEND_SLOTS,
  POLLYUFC_COUNT_BACKEND_SLOTS,
  POLLYUFC_COUNT_KINDS,
};

enum { POLLYUFC_MAX_TERMS = 8 };

struct pollyufc_term {
  const char *event;
  double weight;       /* 0 if the event only tells which CPUs the recipe is for. */
  bool optional;       /* A CPU without the event has no such instructions. */
  unsigned extra_bits; /* Added to its encoding. */
};

/* A count is a weighted sum. Of its recipes, the first that the CPU knows is used. */
struct pollyufc_count_recipe {
  enum pollyufc_count count;
  struct pollyufc_term terms[POLLYUFC_MAX_TERMS];
};

extern const struct pollyufc_count_recipe pollyufc_recipes[];
extern const unsigned pollyufc_recipe_count;

#endif
