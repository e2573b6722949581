#include "model/traffic/traffic.h"

#include "model/traffic/loops.h"
#include "model/traffic/misses.h"

/* Until `finish`, a work's threads hold its busiest thread's instances. */
static void count_work(struct scene *scene, struct pollyufc_work *statements) {
  const struct loop *parallel = NULL;
  double speedup = 1;
  for (unsigned i = 0; i < scene->part_count; i++) {
    const struct part *part = &scene->parts[i];
    const struct piece *piece = part->piece;
    struct pollyufc_work *work = &statements[piece->statement];
    pollyufc_part_find_streams(scene, i);
    work->accesses += part->instances * piece->access_count;
    for (unsigned level = 0; level < scene->hierarchy->level_count; level++)
      work->caches[level].compulsory += part->unplaced_lines;
    if (!piece->counts_instances)
      continue;
    if (part->parallel != parallel) {
      parallel = part->parallel;
      speedup = parallel ? pollyufc_loop_speedup(scene, parallel) : 1;
    }
    work->instances += part->instances;
    work->flops += part->instances * scene->summary->statements[piece->statement].flops;
    work->loop_entries += pollyufc_part_loop_entries(scene, i);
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
  struct scene scene = {.summary = summary, .execution = execution, .hierarchy = hierarchy};
  bool ok = pollyufc_scene_build(&scene);
  if (ok && scene.part_count > 0) {
    count_work(&scene, statements);
    scene.effort = 0;
    ok = pollyufc_misses_estimate(&scene, statements);
  }
  for (unsigned i = 0; i < summary->statement_count; i++)
    finish(&statements[i], hierarchy->level_count);
  pollyufc_arena_release(&scene.arena);
  return ok;
}
