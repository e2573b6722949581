#include "tuning/candidate.h"

#include "tuning/baseline.h"
#include "tuning/sweeps.h"
#include "tuning/tiles.h"

#include <math.h>

enum { STRIP = 8 };

const char *pollyufc_strategy_name(enum pollyufc_strategy strategy) {
  static const char *const names[POLLYUFC_STRATEGY_COUNT] = {
      "original",    "interchanged", "jammed", "strip-mined", "tiled", "packed",
      "tiled-twice", "time-tiled",   "fused",  "blocked",     "polly"};
  return names[strategy];
}

/* What the kernels of a distribution do, taken together. */
struct traits {
  bool jams;
  bool packs;
  bool tiles[2];
  bool vectorises_outermost;
  unsigned strip; /* A multiple of each unroll factor of the outermost loop. */
};

static struct traits find_traits(const struct pollyufc_scop *scop,
                                 const struct pollyufc_part *distribution) {
  struct traits traits = {.strip = STRIP};
  for (unsigned s = 0; s < scop->stmt_count; s++) {
    const struct pollyufc_kernel *kernel = pollyufc_parts_kernel(distribution, s);
    if (!kernel)
      continue;
    struct pollyufc_tiling once = pollyufc_kernel_tile(kernel, 1);
    struct pollyufc_tiling twice = pollyufc_kernel_tile(kernel, 2);
    traits.jams |= pollyufc_kernel_is_jammed(kernel);
    traits.packs |= kernel->packed_accesses != 0;
    traits.tiles[0] |= once.points > once.first;
    traits.tiles[1] |= twice.points > twice.second;
    traits.vectorises_outermost |=
        kernel->band->depth > 1 && kernel->loops.loops[kernel->inner].member == 0;
    for (unsigned step = traits.strip; traits.strip % kernel->factors[0] != 0;)
      traits.strip += step;
  }
  return traits;
}

/* Distribution sends each part over all the data. Within strips of the outermost loop, the later
 * parts find the rows of the earlier ones in cache. */
static bool plan_strips(const struct pollyufc_scop *scop, struct pollyufc_candidate *candidate,
                        const struct traits *traits) {
  pollyufc_loops_add(&candidate->outer_loops, 0, traits->strip);
  return candidate->distribution->next && !traits->vectorises_outermost &&
         pollyufc_stmts_dominant(scop, candidate->nest)->extents[0] > 2 * traits->strip;
}

/* Any valid order of a nest is valid within tiles that no dependence runs backwards between. */
static bool plan_time_tiles(const struct pollyufc_scop *scop,
                            struct pollyufc_distributor *distributor,
                            struct pollyufc_candidate *candidate) {
  if (candidate->distribution->next || !pollyufc_stmts_is_carried(scop, candidate->nest, 0) ||
      !pollyufc_stmt_is_repeated(pollyufc_stmts_dominant(scop, candidate->nest)))
    return false;
  candidate->outer_band =
      pollyufc_distributor_band(distributor, candidate->nest, 0, POLLYUFC_BAND_SKEWED);
  if (candidate->outer_band)
    candidate->outer_loops = pollyufc_band_tile_time(candidate->outer_band);
  return candidate->outer_loops.count > 1;
}

static enum pollyufc_freedom freedom_of(enum pollyufc_strategy strategy) {
  if (strategy == POLLYUFC_STRATEGY_INTERCHANGED || strategy == POLLYUFC_STRATEGY_TIME_TILED)
    return POLLYUFC_MAY_INTERCHANGE;
  return strategy == POLLYUFC_STRATEGY_PACKED ? POLLYUFC_MAY_PACK : POLLYUFC_MAY_JAM;
}

bool pollyufc_candidate_plan(const struct pollyufc_scop *scop,
                             struct pollyufc_distributor *distributor,
                             struct pollyufc_candidate *candidate) {
  if (pollyufc_strategy_is_for_sweeps(candidate->strategy))
    return pollyufc_sweeps_plan(scop, candidate);
  candidate->distribution =
      pollyufc_distribute(distributor, candidate->nest, freedom_of(candidate->strategy));
  if (!candidate->distribution)
    return false;
  struct traits traits = find_traits(scop, candidate->distribution);
  unsigned window = pollyufc_stmts_dominant(scop, candidate->nest)->window;
  for (unsigned member = 0; window && member < 2; member++)
    pollyufc_loops_add(&candidate->outer_loops, member, window);
  switch (candidate->strategy) {
  case POLLYUFC_STRATEGY_JAMMED:
    return traits.jams;
  case POLLYUFC_STRATEGY_STRIP_MINED:
    return !window && plan_strips(scop, candidate, &traits);
  case POLLYUFC_STRATEGY_TILED:
    candidate->tile_levels = 1;
    return traits.tiles[0];
  case POLLYUFC_STRATEGY_PACKED:
    candidate->tile_levels = 1;
    return traits.packs;
  case POLLYUFC_STRATEGY_TILED_TWICE:
    candidate->tile_levels = 2;
    return traits.tiles[1];
  case POLLYUFC_STRATEGY_TIME_TILED:
    return !window && plan_time_tiles(scop, distributor, candidate);
  default:
    return true;
  }
}

__isl_give isl_schedule *pollyufc_candidate_build(const struct pollyufc_scop *scop,
                                                  const struct pollyufc_candidate *candidate,
                                                  const struct pollyufc_tuning_options *options,
                                                  unsigned first_pack,
                                                  struct pollyufc_packs *packs) {
  if (candidate->strategy == POLLYUFC_STRATEGY_ORIGINAL)
    return pollyufc_baseline_restrict(scop, candidate->baseline, candidate->nest);
  if (candidate->strategy == POLLYUFC_STRATEGY_POLLY)
    return pollyufc_polly_refine(scop, candidate->baseline, candidate->nest, options);
  if (pollyufc_strategy_is_for_sweeps(candidate->strategy))
    return pollyufc_sweeps_build(scop, candidate, options);
  return pollyufc_tree_build(scop, candidate, options, first_pack, packs);
}

static double shortest_tile(const struct pollyufc_loops *loops, unsigned member) {
  double shortest = INFINITY;
  for (unsigned p = 0; p < loops->count; p++)
    if (loops->loops[p].member == member && loops->loops[p].size > 1)
      shortest = fmin(shortest, loops->loops[p].size);
  return shortest;
}

static double tiled_cycles(const struct pollyufc_candidate *candidate,
                           const struct pollyufc_kernel *kernel, unsigned statement) {
  struct pollyufc_tiling tiling = pollyufc_kernel_tile(kernel, candidate->tile_levels);
  unsigned member = kernel->loops.loops[kernel->inner].member;
  double trips =
      fmin(shortest_tile(&tiling.loops, member), shortest_tile(&candidate->outer_loops, member));
  return pollyufc_kernel_shorten(kernel, trips).core_cycles[statement];
}

void pollyufc_candidate_cycles(const struct pollyufc_scop *scop,
                               const struct pollyufc_candidate *candidate,
                               __isl_keep isl_schedule *modelled, double cycles[MAX_STATEMENTS]) {
  pollyufc_stmt_set nest = candidate->nest;
  if (candidate->strategy == POLLYUFC_STRATEGY_ORIGINAL ||
      pollyufc_strategy_is_for_sweeps(candidate->strategy))
    pollyufc_original_cycles(scop, nest, cycles);
  else if (candidate->strategy == POLLYUFC_STRATEGY_POLLY)
    pollyufc_schedule_cycles(scop, modelled, nest, cycles);
  for (; candidate->distribution && nest; nest = pollyufc_stmts_rest(nest)) {
    unsigned s = pollyufc_stmts_first(nest);
    const struct pollyufc_kernel *kernel = pollyufc_parts_kernel(candidate->distribution, s);
    cycles[s] =
        kernel ? tiled_cycles(candidate, kernel, s) : pollyufc_lone_statement_cycles(scop, s);
  }
}
