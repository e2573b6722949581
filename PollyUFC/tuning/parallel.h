/* Which loop of a candidate goes to threads. */
#ifndef POLLYUFC_TUNING_PARALLEL_H
#define POLLYUFC_TUNING_PARALLEL_H

#include "tuning/tiles.h"

/* What is known of the loops around a place. */
struct pollyufc_around {
  double runs;
  bool may_fork;
};

/* Whether each run of a loop, of `cycles` in all, repays the start of a team. */
static inline bool pollyufc_fork_pays(const struct pollyufc_around *around, double cycles) {
  enum { MIN_PARALLEL_CYCLES = 30000 };
  return around->may_fork && cycles / around->runs >= MIN_PARALLEL_CYCLES;
}

/* The position of the outermost loop that can be divided into enough chunks, or else of the one
 * with the most; past all loops if none. Threads share a pack's buffer, so they may only divide the
 * loops that read it. */
unsigned pollyufc_find_fork(const struct pollyufc_kernel *kernel,
                            const struct pollyufc_tiling *tiling, struct pollyufc_around around);

#endif
