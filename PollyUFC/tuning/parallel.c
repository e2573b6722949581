#include "tuning/parallel.h"

#include "tuning/tuning.h"

#include <limits.h>
#include <math.h>

enum { CHUNKS_FOR_EACH_THREAD = 8 };

unsigned pollyufc_parallel_mark_depth(__isl_keep isl_id *mark) {
  return (uintptr_t)isl_id_get_user(mark) - 1;
}

__isl_give isl_schedule_node *pollyufc_mark_parallel(__isl_take isl_schedule_node *node,
                                                     unsigned member) {
  if (!node)
    return NULL;
  uintptr_t depth = isl_schedule_node_get_schedule_depth(node) + member;
  isl_id *mark =
      isl_id_alloc(isl_schedule_node_get_ctx(node), POLLYUFC_PARALLEL_MARK, (void *)(depth + 1));
  return isl_schedule_node_insert_mark(node, mark);
}

unsigned pollyufc_find_fork(const struct pollyufc_kernel *kernel,
                            const struct pollyufc_tiling *tiling, struct pollyufc_around around) {
  const struct pollyufc_stmt *dominant = kernel->band->dominant;
  double spans[MAX_DEPTH], most_trips = 1;
  for (unsigned member = 0; member < MAX_DEPTH; member++)
    spans[member] = dominant->extents[member];
  unsigned best = UINT_MAX;
  for (unsigned p = 0; p < tiling->inner; p++) {
    struct pollyufc_loop loop = tiling->loops.loops[p];
    double trips = ceil(spans[loop.member] / loop.size);
    if (!pollyufc_fork_pays(&around, kernel->cycles) ||
        most_trips >= CHUNKS_FOR_EACH_THREAD * kernel->band->scop->input->target.threads)
      break;
    if (trips > most_trips && (p >= tiling->points || !kernel->packed_accesses) &&
        !pollyufc_band_carries(kernel->band, &tiling->loops, p, kernel->band->set)) {
      best = p;
      most_trips = trips;
    }
    spans[loop.member] = loop.size;
    around.runs *= trips;
  }
  return best;
}
