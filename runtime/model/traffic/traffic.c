#include "model/traffic/traffic.h"

#include "model/traffic/array_shape.h"
#include "model/traffic/indirect.h"
#include "model/traffic/loops.h"
#include "model/traffic/misses.h"
#include "model/traffic/sampled.h"

#include <math.h>

/* A mean length of this many iterations or more is rounded. */
enum { LONG_MEAN = 12 };

/* Until `finish`, a work's threads hold its busiest thread's instances. */
static void count_work(struct sized_nest *nest, struct pollyufc_work *statements) {
  const struct loop *parallel = NULL;
  double speedup = 1;
  for (unsigned i = 0; i < nest->part_count; i++) {
    const struct part *part = &nest->parts[i];
    const struct piece *piece = part->piece;
    struct pollyufc_work *work = &statements[piece->statement];
    pollyufc_part_find_streams(nest, i);
    double share = nest->weight * part->share.passing;
    double instances = share * part->instances;
    work->accesses += instances * piece->access_count;
    for (unsigned level = 0; level < nest->hierarchy->level_count; level++) {
      work->caches[level].compulsory += share * part->unplaced_lines;
      work->caches[level].writebacks += share * part->streamed_lines;
    }
    if (!piece->counts_instances)
      continue;
    if (part->parallel != parallel) {
      parallel = part->parallel;
      speedup = parallel ? pollyufc_loop_speedup(nest, parallel) : 1;
    }
    work->instances += instances;
    work->flops += instances * nest->summary->statements[piece->statement].flops;
    work->loop_entries += share * pollyufc_part_loop_entries(nest, i);
    work->threads += instances / speedup;
  }
}

static void finish(struct pollyufc_work *work, unsigned level_count) {
  work->threads = work->threads > 0 ? work->instances / work->threads : 1;
  for (unsigned level = 0; level < level_count; level++) {
    struct pollyufc_level_traffic *traffic = &work->caches[level];
    traffic->misses = traffic->compulsory + traffic->capacity + traffic->conflict;
    traffic->strided_misses = fmin(traffic->strided_misses, traffic->misses);
  }
}

static bool add_work(struct sized_nest *nest, struct pollyufc_work *statements) {
  struct gather *gathers = NULL;
  if (!pollyufc_sized_nest_build(nest) || !pollyufc_gathers_place(nest, &gathers))
    return false;
  pollyufc_sized_nest_finish(nest);
  if (!pollyufc_array_shapes_find(nest))
    return false;
  if (nest->part_count == 0)
    return true;
  count_work(nest, statements);
  nest->effort = 0;
  if (!pollyufc_misses_estimate(nest, statements))
    return false;
  pollyufc_gathers_count(nest, gathers, statements);
  return true;
}

/* Loops have whole lengths, so one of 2.25 is one of 2 for three quarters of the `steps`, and one
 * of 3 for the rest. Fills the sizes at a step, and returns the next step at which they change. */
static unsigned round_means(const struct pollyufc_summary *summary, const int64_t *sizes,
                            unsigned step, int64_t *whole) {
  unsigned next = POLLYUFC_MEAN_SCALE;
  for (unsigned i = 0; i < summary->size_count; i++) {
    whole[i] = sizes[i];
    if (!(summary->mean_sizes >> i & 1))
      continue;
    whole[i] = floor_div(sizes[i], POLLYUFC_MEAN_SCALE);
    unsigned fraction = floor_mod(sizes[i], POLLYUFC_MEAN_SCALE);
    bool is_long = whole[i] >= LONG_MEAN;
    whole[i] += fraction > (is_long ? POLLYUFC_MEAN_SCALE / 2 : step);
    if (!is_long && fraction > step)
      next = min64(next, fraction);
  }
  return next;
}

bool pollyufc_traffic_estimate(const struct pollyufc_summary *summary,
                               const struct pollyufc_execution *execution,
                               const struct pollyufc_hierarchy *hierarchy,
                               struct pollyufc_work *statements) {
  for (unsigned i = 0; i < summary->statement_count; i++)
    statements[i] = (struct pollyufc_work){0};
  int64_t sizes[POLLYUFC_MAX_SIZES];
  struct pollyufc_execution rounded = *execution;
  rounded.sizes = sizes;
  bool ok = true;
  for (unsigned step = 0, next = 0; ok && step < POLLYUFC_MEAN_SCALE; step = next) {
    next = round_means(summary, execution->sizes, step, sizes);
    struct sized_nest nest = {.summary = summary,
                              .execution = &rounded,
                              .hierarchy = hierarchy,
                              .weight = (double)(next - step) / POLLYUFC_MEAN_SCALE};
    ok = add_work(&nest, statements);
    pollyufc_arena_release(&nest.arena);
  }
  for (unsigned i = 0; i < summary->statement_count; i++)
    finish(&statements[i], hierarchy->level_count);
  return ok;
}
