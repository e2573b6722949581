/* A nest with its sizes known: the loop tree, and accesses as byte addresses. */
#ifndef POLLYUFC_MODEL_TRAFFIC_SIZED_NEST_H
#define POLLYUFC_MODEL_TRAFFIC_SIZED_NEST_H

#include "model/traffic/execution.h"
#include "model/traffic/hierarchy.h"
#include "model/traffic/polytope.h"
#include "model/traffic/share.h"

enum { MAX_AXES = 5 };

/* malloc gives an array of LARGE_ARRAY_BYTES pages of its own. */
enum { LARGE_ARRAY_BYTES = 128 << 10 };

/* Coordinates for an array's addresses, in which its footprints are close to boxes. Each stride
 * divides the next, and the first is one byte. */
struct array_shape {
  unsigned rank;
  int64_t strides[MAX_AXES];
};

/* Accesses of one part that move together and leave no whole line between them. */
struct reference {
  unsigned part, array;
  bool is_write;
  bool is_divided; /* Each thread touches lines of its own. */
  bool may_slant;  /* Constraints may tie its coordinates together. */
  bool is_sibling; /* An earlier reference of the part moves with it, as in a stencil. */
  struct reference *next_sibling;
  struct terms address;
  int64_t offset, bytes;
  struct terms coordinates[MAX_AXES]; /* Over slots. */
  struct terms placed_address;        /* The address, over the same slots. */
  int64_t origin[MAX_AXES];
  double strided_share; /* Of its misses, those that no next-line prefetcher foresees. */
  double presence; /* Of the lines that its address covers, the share that it really touches. */
  const struct access *indirect; /* Its first access, if that is an indirect one. */
  double indirect_share;         /* Of its misses, those that the index takes to a far line. */
};

/* Parts and references are numbered in the order of the schedule tree, so a subtree is a slice. */
struct slice {
  unsigned first, end;
};

struct loop {
  struct slice parts;
  unsigned depth; /* The number of loops around it. */
  int64_t step;
  struct pollyufc_range range;
  struct loop *parallel; /* The loop that threads divide, if this is it or lies in it. */
  struct loop *next;
};

/* A piece that has instances. */
struct part {
  const struct piece *piece;
  struct pollyufc_range *whole;
  double instances;   /* Whether or not their condition holds. */
  struct share share; /* Of those for which it does. */
  struct loop **loops;
  int64_t *offsets; /* Of the members. */
  struct loop *parallel;
  struct slice references;
  uint64_t arrays, written_arrays;
  double unplaced_lines; /* Moved by accesses whose addresses are too large to compute with. */
  double streamed_lines; /* Written past the caches. */
  double misses[POLLYUFC_MAX_LEVELS]; /* Once they are counted. */

  /* The instances within the iterations of outer loops that were last sampled. */
  struct pollyufc_range *sampled;
  bool is_present;
};

struct sized_nest {
  struct pollyufc_arena arena;
  const struct pollyufc_summary *summary;
  const struct pollyufc_execution *execution;
  const struct pollyufc_hierarchy *hierarchy;
  double weight; /* Of this nest's work in the whole, which is a mean over several sizes. */
  int64_t line_bytes;
  double (*strides)[POLLYUFC_MAX_SUBSCRIPTS]; /* In bytes, for each array. */
  unsigned part_count, reference_count, depth;
  struct part *parts;
  struct reference *references;
  struct loop *loops;
  struct array_shape *shapes;              /* One for each array. */
  uint64_t large_arrays;                   /* Those that are taken to start on a page. */
  double array_lines[POLLYUFC_MAX_ARRAYS]; /* Once their first touches are counted. */
  long effort;                             /* Spent so far, in units of roughly ten nanoseconds. */
};

/* Fails without memory. The caller releases the arena either way. */
bool pollyufc_sized_nest_build(struct sized_nest *nest);

/* Fills what follows from the references' addresses, once the indirect ones have theirs. */
void pollyufc_sized_nest_finish(struct sized_nest *nest);

/* The values of a loop's counter within some of a part's instances. */
static inline struct pollyufc_range
counter_range(const struct part *part, const struct pollyufc_range *slots, unsigned depth) {
  const struct affine *value = &part->piece->members[depth].value;
  int64_t offset = part->offsets[depth];
  if (value->slot == NO_SLOT)
    return (struct pollyufc_range){offset, offset};
  struct pollyufc_range range = range_scale(slots[value->slot], value->scale);
  return (struct pollyufc_range){range.low + offset, range.high + offset};
}

/* Keeps the instances whose counter lies in `range`. Returns false if none is left. */
static inline bool counter_narrow(const struct part *part, struct pollyufc_range *slots,
                                  unsigned depth, struct pollyufc_range range) {
  const struct affine *value = &part->piece->members[depth].value;
  range.low -= part->offsets[depth];
  range.high -= part->offsets[depth];
  if (value->slot == NO_SLOT)
    return range.low <= 0 && range.high >= 0;
  return pollyufc_polytope_narrow(part->piece, slots, value->slot,
                                  range_divide(range, value->scale));
}

static inline bool counter_fix(const struct part *part, struct pollyufc_range *slots,
                               unsigned depth, int64_t value) {
  return counter_narrow(part, slots, depth, (struct pollyufc_range){value, value});
}

static inline int64_t trip_count(const struct loop *loop, struct pollyufc_range range) {
  return range.low > range.high ? 0 : floor_div(range.high - range.low, loop->step) + 1;
}

/* The values that a loop's counter takes in a part, over all its runs. */
static inline double part_trips(const struct part *part, unsigned depth) {
  return (double)trip_count(part->loops[depth], counter_range(part, part->whole, depth));
}

/* The bytes that a step of a loop moves a reference by, at the least; 0 if it stays. */
static inline int64_t reference_step(const struct reference *reference,
                                     const struct member *member) {
  int64_t step = 0;
  for (unsigned i = 0; i < reference->address.count; i++) {
    struct term term = reference->address.items[i];
    if (member->moved >> term.index & 1 && (step == 0 || abs64(term.coefficient) < step))
      step = abs64(term.coefficient);
  }
  return step;
}

/* The number of loops around both parts, which is at least `known`. */
static inline unsigned common_depth(const struct part *a, const struct part *b, unsigned known) {
  unsigned limit = min64(a->piece->depth, b->piece->depth);
  while (known < limit && a->loops[known] == b->loops[known])
    known++;
  return known;
}

/* The arrays that start at the same place within a page as this one. */
static inline uint64_t aligned_arrays(const struct sized_nest *nest, unsigned array) {
  return nest->large_arrays >> array & 1 ? nest->large_arrays : UINT64_C(1) << array;
}

/* The part with the most instances. Footprints need fewer boxes if it is added first. */
static inline unsigned heaviest_part(const struct sized_nest *nest, struct slice parts) {
  unsigned heaviest = parts.first;
  for (unsigned i = parts.first + 1; i < parts.end; i++)
    if (nest->parts[i].instances > nest->parts[heaviest].instances)
      heaviest = i;
  return heaviest;
}

static inline struct slice references_of(const struct sized_nest *nest, struct slice parts) {
  return (struct slice){nest->parts[parts.first].references.first,
                        nest->parts[parts.end - 1].references.end};
}

/* The instances of a cache that a team fills, one after the other. */
static inline int64_t instances_used(const struct pollyufc_cache *cache, int64_t team) {
  return team <= cache->cores ? 1 : ceil_div(team, cache->cores);
}

/* The threads that get iterations of a parallel loop, which may be NULL. */
static inline int64_t team_size(const struct sized_nest *nest, const struct loop *parallel) {
  return parallel ? min64(nest->execution->threads, trip_count(parallel, parallel->range)) : 1;
}

#endif
