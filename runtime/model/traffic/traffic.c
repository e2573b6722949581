#include "model/traffic/traffic.h"

#include "model/traffic/array_shape.h"
#include "model/traffic/loops.h"
#include "model/traffic/misses.h"

/* Until `finish`, a work's threads hold its busiest thread's instances. */
static void count_work(struct sized_nest *nest, struct pollyufc_work *statements) {
  const struct loop *parallel = NULL;
  double speedup = 1;
  for (unsigned i = 0; i < nest->part_count; i++) {
    const struct part *part = &nest->parts[i];
    const struct piece *piece = part->piece;
    struct pollyufc_work *work = &statements[piece->statement];
    pollyufc_part_find_streams(nest, i);
    work->accesses += part->instances * piece->access_count;
    for (unsigned level = 0; level < nest->hierarchy->level_count; level++)
      work->caches[level].compulsory += part->unplaced_lines;
    if (!piece->counts_instances)
      continue;
    if (part->parallel != parallel) {
      parallel = part->parallel;
      speedup = parallel ? pollyufc_loop_speedup(nest, parallel) : 1;
    }
    work->instances += part->instances;
    work->flops += part->instances * nest->summary->statements[piece->statement].flops;
    work->loop_entries += pollyufc_part_loop_entries(nest, i);
    work->threads += part->instances / speedup;
  }
}

static void finish(struct pollyufc_work *work, unsigned level_count) {
  work->threads = work->threads > 0 ? work->instances / work->threads : 1;
  for (unsigned level = 0; level < level_count; level++) {
    struct pollyufc_level_traffic *traffic = &work->caches[level];
    traffic->misses = traffic->compulsory + traffic->capacity + traffic->conflict;
    if (traffic->strided_misses > traffic->misses)
      traffic->strided_misses = traffic->misses;
  }
}

bool pollyufc_traffic_estimate(const struct pollyufc_summary *summary,
                               const struct pollyufc_execution *execution,
                               const struct pollyufc_hierarchy *hierarchy,
                               struct pollyufc_work *statements) {
  for (unsigned i = 0; i < summary->statement_count; i++)
    statements[i] = (struct pollyufc_work){0};
  struct sized_nest nest = {.summary = summary, .execution = execution, .hierarchy = hierarchy};
  bool ok = pollyufc_sized_nest_build(&nest) && pollyufc_array_shapes_find(&nest);
  if (ok && nest.part_count > 0) {
    count_work(&nest, statements);
    nest.effort = 0;
    ok = pollyufc_misses_estimate(&nest, statements);
  }
  for (unsigned i = 0; i < summary->statement_count; i++)
    finish(&statements[i], hierarchy->level_count);
  pollyufc_arena_release(&nest.arena);
  return ok;
}
