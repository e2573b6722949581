#include "tuning/candidate.h"

#include "tuning/given.h"
#include "tuning/tiles.h"

#include <math.h>

enum { STRIP = 8 };

const char *pollyufc_strategy_name(enum pollyufc_strategy strategy) {
  static const char *const names[POLLYUFC_STRATEGY_COUNT] = {
      "original", "interchanged", "jammed",     "strip-mined", "tiled",
      "packed",   "tiled-twice",  "time-tiled", "polly"};
  return names[strategy];
}

/* What the kernels of a layout do, taken together. */
struct traits {
  bool jams;
  bool packs;
  bool tiles[2];
  bool vectorises_outermost;
  unsigned strip; /* A multiple of each unroll factor of the outermost loop. */
};

static struct traits find_traits(const struct pollyufc_study *study,
                                 const struct pollyufc_layout *layout) {
  struct traits traits = {.strip = STRIP};
  for (unsigned s = 0; s < study->subject_count; s++) {
    const struct pollyufc_kernel *kernel = pollyufc_layout_kernel(layout, s);
    if (!kernel)
      continue;
    struct pollyufc_tiling once = pollyufc_kernel_tile(study, kernel, 1);
    struct pollyufc_tiling twice = pollyufc_kernel_tile(study, kernel, 2);
    traits.jams |= pollyufc_kernel_is_jammed(kernel);
    traits.packs |= kernel->packed_operands != 0;
    traits.tiles[0] |= once.points > once.first;
    traits.tiles[1] |= twice.points > twice.second;
    traits.vectorises_outermost |=
        kernel->band->depth > 1 && kernel->loops.loops[kernel->inner].row == 0;
    for (unsigned step = traits.strip; traits.strip % kernel->factors[0] != 0;)
      traits.strip += step;
  }
  return traits;
}

/* Distribution sends each part over all the data. Within strips of the outermost loop, the later
 * parts find the rows of the earlier ones in cache. */
static bool plan_strips(const struct pollyufc_study *study, struct pollyufc_recipe *recipe,
                        const struct traits *traits) {
  pollyufc_loops_add(&recipe->outer_loops, 0, traits->strip);
  return recipe->layout->next && !traits->vectorises_outermost &&
         pollyufc_group_leader(study, recipe->nest)->extents[0] > 2 * traits->strip;
}

/* Any valid order of a nest is valid within tiles that no dependence runs backwards between. */
static bool plan_time_tiles(const struct pollyufc_study *study, struct pollyufc_arranger *arranger,
                            struct pollyufc_recipe *recipe) {
  const struct pollyufc_subject *leader = pollyufc_group_leader(study, recipe->nest);
  if (recipe->layout->next || !pollyufc_group_is_carried(study, recipe->nest, 0))
    return false;
  for (unsigned o = 0; o < leader->body->operand_count; o++)
    if (leader->body->operands[o].is_write && leader->references[o].steps[0] != 0)
      return false;
  recipe->outer_band = pollyufc_arranger_band(arranger, recipe->nest, 0, POLLYUFC_BAND_SKEWED);
  if (recipe->outer_band)
    recipe->outer_loops = pollyufc_band_tile_time(study, recipe->outer_band);
  return recipe->outer_loops.count > 1;
}

static enum pollyufc_freedom freedom_of(enum pollyufc_strategy strategy) {
  if (strategy == POLLYUFC_STRATEGY_INTERCHANGED || strategy == POLLYUFC_STRATEGY_TIME_TILED)
    return POLLYUFC_MAY_INTERCHANGE;
  return strategy == POLLYUFC_STRATEGY_PACKED ? POLLYUFC_MAY_PACK : POLLYUFC_MAY_JAM;
}

bool pollyufc_candidate_plan(const struct pollyufc_study *study, struct pollyufc_arranger *arranger,
                             struct pollyufc_candidate *candidate) {
  struct pollyufc_recipe *recipe = &candidate->recipe;
  recipe->layout = pollyufc_arrange(arranger, recipe->nest, freedom_of(candidate->strategy));
  if (!recipe->layout)
    return false;
  struct traits traits = find_traits(study, recipe->layout);
  switch (candidate->strategy) {
  case POLLYUFC_STRATEGY_JAMMED:
    return traits.jams;
  case POLLYUFC_STRATEGY_STRIP_MINED:
    return plan_strips(study, recipe, &traits);
  case POLLYUFC_STRATEGY_TILED:
    recipe->tile_levels = 1;
    return traits.tiles[0];
  case POLLYUFC_STRATEGY_PACKED:
    recipe->tile_levels = 1;
    return traits.packs;
  case POLLYUFC_STRATEGY_TILED_TWICE:
    recipe->tile_levels = 2;
    return traits.tiles[1];
  case POLLYUFC_STRATEGY_TIME_TILED:
    return plan_time_tiles(study, arranger, recipe);
  default:
    return true;
  }
}

__isl_give isl_schedule *pollyufc_candidate_build(const struct pollyufc_study *study,
                                                  const struct pollyufc_candidate *candidate,
                                                  const struct pollyufc_tuning_options *options,
                                                  unsigned first_pack,
                                                  struct pollyufc_packs *packs) {
  if (candidate->strategy == POLLYUFC_STRATEGY_ORIGINAL)
    return pollyufc_given_restrict(study, candidate->given, candidate->recipe.nest);
  if (candidate->strategy == POLLYUFC_STRATEGY_POLLY)
    return pollyufc_polly_refine(study, candidate->given, candidate->recipe.nest, options);
  return pollyufc_recipe_build(study, &candidate->recipe, options, first_pack, packs);
}

static double shortest_tile(const struct pollyufc_loops *loops, unsigned row) {
  double shortest = INFINITY;
  for (unsigned p = 0; p < loops->count; p++)
    if (loops->loops[p].row == row && loops->loops[p].size > 1)
      shortest = fmin(shortest, loops->loops[p].size);
  return shortest;
}

static double tiled_cycles(const struct pollyufc_study *study, const struct pollyufc_recipe *recipe,
                           const struct pollyufc_kernel *kernel, unsigned statement) {
  struct pollyufc_tiling tiling = pollyufc_kernel_tile(study, kernel, recipe->tile_levels);
  unsigned row = kernel->loops.loops[kernel->inner].row;
  double trips = fmin(shortest_tile(&tiling.loops, row), shortest_tile(&recipe->outer_loops, row));
  return pollyufc_kernel_shorten(study, kernel, trips).statement_cycles[statement];
}

void pollyufc_candidate_cycles(const struct pollyufc_study *study,
                               const struct pollyufc_candidate *candidate,
                               __isl_keep isl_schedule *modelled, double cycles[MAX_STATEMENTS]) {
  pollyufc_group nest = candidate->recipe.nest;
  if (candidate->strategy == POLLYUFC_STRATEGY_ORIGINAL)
    pollyufc_original_cycles(study, nest, cycles);
  else if (candidate->strategy == POLLYUFC_STRATEGY_POLLY)
    pollyufc_schedule_cycles(study, modelled, nest, cycles);
  for (; candidate->recipe.layout && nest; nest = pollyufc_group_rest(nest)) {
    unsigned s = pollyufc_group_first(nest);
    const struct pollyufc_kernel *kernel = pollyufc_layout_kernel(candidate->recipe.layout, s);
    cycles[s] = kernel ? tiled_cycles(study, &candidate->recipe, kernel, s)
                       : pollyufc_lone_statement_cycles(study, s);
  }
}
