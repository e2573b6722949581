#include "model/traffic/arena.h"

#include "support/memory.h"

#include <stdalign.h>

enum { BLOCK_BYTES = 8192 };

struct pollyufc_arena_block {
  struct pollyufc_arena_block *next;
  alignas(max_align_t) char bytes[];
};

void *pollyufc_arena_take(struct pollyufc_arena *arena, size_t count, size_t item_bytes) {
  size_t bytes = (count * item_bytes + alignof(max_align_t) - 1) & -alignof(max_align_t);
  if (!arena->blocks || bytes > arena->free_bytes) {
    size_t room = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
    struct pollyufc_arena_block *block = pollyufc_allocate(sizeof *block + room);
    if (!block)
      return NULL;
    block->next = arena->blocks;
    *arena = (struct pollyufc_arena){block, room};
  }
  arena->free_bytes -= bytes;
  return arena->blocks->bytes + arena->free_bytes;
}

void pollyufc_arena_release(struct pollyufc_arena *arena) {
  while (arena->blocks) {
    struct pollyufc_arena_block *block = arena->blocks;
    arena->blocks = block->next;
    pollyufc_free(block);
  }
}
