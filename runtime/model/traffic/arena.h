/* Memory that is given back all at once. */
#ifndef POLLYUFC_MODEL_TRAFFIC_ARENA_H
#define POLLYUFC_MODEL_TRAFFIC_ARENA_H

#include <stddef.h>

struct pollyufc_arena {
  struct pollyufc_arena_block *blocks;
  size_t free_bytes; /* In the first block. */
};

/* Room for `count` items, zeroed, or NULL without memory. */
void *pollyufc_arena_take(struct pollyufc_arena *arena, size_t count, size_t item_bytes);
void pollyufc_arena_release(struct pollyufc_arena *arena);

#endif
