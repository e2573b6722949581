#include "tuning/debug.h"

#include "tuning/tiles.h"

#include <math.h>

void pollyufc_debug_nest(FILE *out, const struct pollyufc_scop *scop, pollyufc_stmt_set nest) {
  fputs("tuning a nest\n", out);
  for (; nest; nest = pollyufc_stmts_rest(nest)) {
    const struct pollyufc_stmt *stmt = &scop->stmts[pollyufc_stmts_first(nest)];
    fprintf(out, "  S%u is %s, with trips", pollyufc_stmts_first(nest),
            isl_id_get_name(stmt->source->id));
    for (unsigned d = 0; d < stmt->depth; d++)
      fprintf(out, " %.0f", stmt->trips[d]);
    fputc('\n', out);
  }
}

/* i1/8 is a loop over blocks of 8 of the source's second loop. The innermost is in brackets, and
 * those after it are unrolled. */
static void print_loops(FILE *out, const struct pollyufc_loops *loops, unsigned inner) {
  for (unsigned p = 0; p < loops->count; p++) {
    fprintf(out, p == inner ? " [i%u]" : " i%u", loops->loops[p].member);
    if (loops->loops[p].size > 1)
      fprintf(out, "/%u", loops->loops[p].size);
  }
}

void pollyufc_debug_candidate(FILE *out, const struct pollyufc_scop *scop,
                              const struct pollyufc_candidate *candidate,
                              const struct pollyufc_prediction *price) {
  fprintf(out, "  %s: ", pollyufc_strategy_name(candidate->strategy));
  if (!isfinite(price->seconds)) {
    fputs("none\n", out);
    return;
  }
  fprintf(out, "%.3g s, %.3g s in the core, limited by %s\n", price->seconds, price->core_seconds,
          price->limit);
  for (unsigned s = 0; s < scop->stmt_count; s++) {
    const struct pollyufc_kernel *kernel = pollyufc_parts_kernel(candidate->distribution, s);
    if (pollyufc_strategy_is_for_sweeps(candidate->strategy) &&
        pollyufc_stmts_has(candidate->outer_band->set, s)) {
      fprintf(out, "    S%u:", s);
      print_loops(out, &candidate->outer_loops, candidate->outer_loops.count);
      fprintf(out, "; lags by %d\n",
              candidate->outer_band->shifts[s][candidate->outer_band->level]);
    }
    if (!kernel)
      continue;
    struct pollyufc_tiling tiling = pollyufc_kernel_tile(kernel, candidate->tile_levels);
    fprintf(out, "    S%u:", s);
    print_loops(out, &candidate->outer_loops, candidate->outer_loops.count);
    print_loops(out, &tiling.loops, tiling.inner);
    fprintf(out, "; %u copies, %u lanes, %.2f cycles\n", pollyufc_kernel_copies(kernel),
            kernel->lanes, kernel->core_cycles[s]);
  }
}
