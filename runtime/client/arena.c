/* The library's memory, and the model's within it. The host's malloc may be the very code that has
 * entered a region, or that a signal has interrupted. Only the slow path allocates, so there is no
 * lock here. A block's size is a power of two, and a freed block waits for the next of its size. */
#include "client/guest.h"
#include "support/assert.h"
#include "support/memory.h"

#include <stdalign.h>
#include <sys/mman.h>

enum { LEAST_ORDER = 5, CHUNK_ORDER = 17, ORDER_COUNT = 40 };

struct block {
  struct block *next;
  unsigned order;
  alignas(max_align_t) char bytes[];
};

static struct block *free_blocks[CHUNK_ORDER];

static void block_give(struct block *block, unsigned order) {
  block->next = free_blocks[order];
  free_blocks[order] = block;
}

static struct block *block_take(unsigned order) {
  if (order >= CHUNK_ORDER) {
    void *mapped =
        mmap(NULL, (size_t)1 << order, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
  }
  struct block *block = free_blocks[order];
  if (block) {
    free_blocks[order] = block->next;
    return block;
  }
  block = block_take(order + 1);
  if (block)
    block_give((struct block *)((char *)block + (1U << order)), order);
  return block;
}

void *pollyufc_allocate(size_t bytes) {
  POLLYUFC_ASSERT(pollyufc_slow_path_is_current());
  unsigned order = LEAST_ORDER;
  while (order < ORDER_COUNT && ((size_t)1 << order) - sizeof(struct block) < bytes)
    order++;
  struct block *block = order < ORDER_COUNT ? block_take(order) : NULL;
  if (!block)
    return NULL;
  block->order = order;
  return order < CHUNK_ORDER ? memset(block->bytes, 0, bytes) : block->bytes;
}

void pollyufc_free(void *memory) {
  POLLYUFC_ASSERT(pollyufc_slow_path_is_current());
  if (!memory)
    return;
  struct block *block = (struct block *)memory - 1;
  if (block->order < CHUNK_ORDER)
    block_give(block, block->order);
  else
    munmap(block, (size_t)1 << block->order);
}
