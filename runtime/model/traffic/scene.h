/* A region with its sizes known: the loop tree, and accesses as byte addresses. */
#ifndef POLLYUFC_MODEL_TRAFFIC_SCENE_H
#define POLLYUFC_MODEL_TRAFFIC_SCENE_H

#include "model/traffic/polytope.h"
#include "model/traffic/traffic.h"

enum { MAX_AXES = 5 };

/* malloc gives an array of LARGE_ARRAY_BYTES pages of its own. */
enum { LARGE_ARRAY_BYTES = 128 << 10 };

/* Coordinates for an array's addresses, in which its footprints are close to boxes. Each stride
 * divides the next, and the first is one byte. */
struct grid {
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
};

/* Parts and references are numbered in the order of the schedule tree, so a subtree is a span. */
struct span {
  unsigned first, end;
};

struct loop {
  struct span parts;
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
  double instances;
  struct loop **loops;
  int64_t *offsets; /* Of the members. */
  struct loop *parallel;
  struct span references;
  uint64_t arrays, written_arrays;
  double unplaced_lines; /* Moved by accesses whose addresses are too large to compute with. */

  /* The instances within the iterations of outer loops that were last sampled. */
  struct pollyufc_range *sampled;
  bool is_present;
};

struct scene {
  struct pollyufc_arena arena;
  const struct pollyufc_summary *summary;
  const struct pollyufc_execution *execution;
  const struct pollyufc_hierarchy *hierarchy;
  int64_t line_bytes;
  unsigned part_count, reference_count, depth;
  struct part *parts;
  struct reference *references;
  struct loop *loops;
  struct grid *grids;                      /* One for each array. */
  uint64_t large_arrays;                   /* Those that are taken to start on a page. */
  double array_lines[POLLYUFC_MAX_ARRAYS]; /* Once their first touches are counted. */
  long effort;                             /* Spent so far, in units of roughly ten nanoseconds. */
};

/* Fails without memory. The caller releases the arena either way. */
bool pollyufc_scene_build(struct scene *scene);

/* Chooses each array's grid, and gives the references their coordinates. */
bool pollyufc_scene_lay_grids(struct scene *scene);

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

/* The number of loops around both parts, which is at least `known`. */
static inline unsigned common_depth(const struct part *a, const struct part *b, unsigned known) {
  unsigned limit = min64(a->piece->depth, b->piece->depth);
  while (known < limit && a->loops[known] == b->loops[known])
    known++;
  return known;
}

/* The arrays that start at the same place within a page as this one. */
static inline uint64_t aligned_arrays(const struct scene *scene, unsigned array) {
  return scene->large_arrays >> array & 1 ? scene->large_arrays : UINT64_C(1) << array;
}

/* The part with the most instances. Footprints need fewer boxes if it is added first. */
static inline unsigned heaviest_part(const struct scene *scene, struct span parts) {
  unsigned heaviest = parts.first;
  for (unsigned i = parts.first + 1; i < parts.end; i++)
    if (scene->parts[i].instances > scene->parts[heaviest].instances)
      heaviest = i;
  return heaviest;
}

static inline struct span references_of(const struct scene *scene, struct span parts) {
  return (struct span){scene->parts[parts.first].references.first,
                       scene->parts[parts.end - 1].references.end};
}

/* The threads that get iterations of a parallel loop, which may be NULL. */
static inline int64_t team_size(const struct scene *scene, const struct loop *parallel) {
  return parallel ? min64(scene->execution->threads, trip_count(parallel, parallel->range)) : 1;
}

#endif
