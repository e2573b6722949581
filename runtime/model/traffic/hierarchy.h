/* The shape of a machine's data caches. */
#ifndef POLLYUFC_MODEL_TRAFFIC_HIERARCHY_H
#define POLLYUFC_MODEL_TRAFFIC_HIERARCHY_H

#include "model/work.h"
#include "support/error.h"

#include <stdint.h>

enum pollyufc_indexing { POLLYUFC_INDEXING_MODULO, POLLYUFC_INDEXING_HASHED };

enum pollyufc_inclusion {
  POLLYUFC_INCLUSION_INCLUSIVE, /* Filled on every miss, so it repeats the levels above. */
  POLLYUFC_INCLUSION_VICTIM,    /* Filled by what the level above evicts. */
};

struct pollyufc_cache {
  uint64_t bytes; /* Of one instance. */
  unsigned ways;
  unsigned cores; /* Cores that share one instance; 1 for a private cache. */
  enum pollyufc_indexing indexing;
  enum pollyufc_inclusion inclusion;
};

struct pollyufc_hierarchy {
  unsigned line_bytes;
  unsigned level_count;
  struct pollyufc_cache levels[POLLYUFC_MAX_LEVELS]; /* From L1 down. */
};

/* Refuses a description that makes no sense, and says why. */
bool pollyufc_hierarchy_check(const struct pollyufc_hierarchy *hierarchy,
                              struct pollyufc_error *error);

/* Reads plain LRU levels in the form "32K:8,1M:16", and checks them. */
bool pollyufc_hierarchy_parse(const char *text, struct pollyufc_hierarchy *hierarchy,
                              struct pollyufc_error *error);

#endif
