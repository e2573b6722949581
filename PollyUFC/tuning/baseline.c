#include "tuning/baseline.h"

#include "tuning/inner_loop.h"
#include "tuning/isolate.h"
#include "tuning/sizes.h"
#include "tuning/tree.h"

#include <isl/point.h>
#include <isl/union_set.h>
#include <math.h>
#include <string.h>

enum {
  FULL_UNROLL_INSTRUCTIONS = 300, /* LLVM's threshold at -O3. */
  POLLY_TILE = 32,
};

/* LLVM interleaves the vectors of an unrolled body, and its sums never leave the registers. */
static const double UNROLLED_SHARE = 0.8;

static __isl_give isl_schedule_node *drop_mark(__isl_take isl_schedule_node *node, void *user) {
  (void)user;
  bool is_mark = isl_schedule_node_get_type(node) == isl_schedule_node_mark;
  return is_mark ? isl_schedule_node_delete(node) : node;
}

static __isl_give isl_schedule *keep_nest(const struct pollyufc_scop *scop,
                                          __isl_keep isl_schedule *schedule,
                                          pollyufc_stmt_set nest) {
  return isl_schedule_intersect_domain(isl_schedule_copy(schedule),
                                       pollyufc_stmts_domain(scop, nest));
}

__isl_give isl_schedule *pollyufc_baseline_restrict(const struct pollyufc_scop *scop,
                                                    __isl_keep isl_schedule *schedule,
                                                    pollyufc_stmt_set nest) {
  return isl_schedule_map_schedule_node_bottom_up(keep_nest(scop, schedule, nest), drop_mark, NULL);
}

/* Whether a value flows from one iteration of the loop at `level` to another. LLVM has no other
 * dependences on scalars, and seldom minds the others on arrays. */
static bool flows_along(const struct pollyufc_scop *scop, pollyufc_stmt_set set, unsigned level) {
  bool flows = false;
  for (unsigned e = 0; !flows && e < scop->edge_count; e++) {
    isl_map *pairs = pollyufc_edge_within(&scop->edges[e], set, level);
    if (!pairs)
      continue;
    isl_map *flow = isl_union_map_extract_map(scop->input->flow, isl_map_get_space(pairs));
    flow = isl_map_order_lt(flow, isl_dim_in, level, isl_dim_out, level);
    flows = isl_map_is_disjoint(flow, pairs) != isl_bool_true;
    isl_map_free(flow);
  }
  return flows;
}

static void step_iterator(const struct pollyufc_stmt *stmt, unsigned d, int step[MAX_DEPTH]) {
  memset(step, 0, MAX_DEPTH * sizeof *step);
  step[d] = 1;
  pollyufc_stmt_unskew(stmt, step);
}

static double count_instructions(const struct pollyufc_scop *scop, pollyufc_stmt_set set) {
  double count = 0;
  for (; set; set = pollyufc_stmts_rest(set)) {
    const struct pollyufc_statement *source = scop->stmts[pollyufc_stmts_first(set)].source;
    count += source->access_count + pollyufc_operations_total(&source->operations);
  }
  return count;
}

/* LLVM unrolls short loops of constant length, and then vectorises the one around them. */
static unsigned innermost_rolled_level(const struct pollyufc_scop *scop, pollyufc_stmt_set body) {
  const struct pollyufc_stmt *stmt = pollyufc_stmts_dominant(scop, body);
  unsigned inner = stmt->depth - 1;
  for (double size = count_instructions(scop, body); inner > 0 && stmt->is_fixed[inner]; inner--) {
    size *= stmt->extents[inner];
    if (size > FULL_UNROLL_INSTRUCTIONS)
      break;
  }
  return inner;
}

static struct pollyufc_loop_cost estimate_source_body(const struct pollyufc_scop *scop,
                                                      pollyufc_stmt_set body, unsigned inner) {
  const struct pollyufc_stmt *stmt = pollyufc_stmts_dominant(scop, body);
  pollyufc_stmt_set around = pollyufc_stmts_in_loop(scop, UINT64_MAX, stmt - scop->stmts, inner);
  struct pollyufc_inner_loop loop = {.set = body,
                                     .trips = stmt->trips[inner],
                                     .has_fixed_trips = stmt->is_fixed[inner],
                                     .carries = flows_along(scop, around, inner)};
  step_iterator(stmt, inner, loop.step);
  for (unsigned d = inner + 1; d < stmt->depth; d++) {
    loop.jams[loop.jam_count].factor = stmt->extents[d];
    step_iterator(stmt, d, loop.jams[loop.jam_count++].step);
  }
  struct pollyufc_loop_cost estimate = pollyufc_inner_loop_cost(scop, &loop);
  if (!isfinite(estimate.core_cycles))
    estimate.core_cycles = count_instructions(scop, body) / scop->core.cpu.issue_width;
  else if (loop.jam_count > 0 && estimate.lanes > 1)
    estimate.core_cycles *= UNROLLED_SHARE;
  return estimate;
}

/* The statements around unrolled loops end up in the same body, and in the same vectors. */
static void estimate_companions(const struct pollyufc_scop *scop, pollyufc_stmt_set companions,
                                unsigned lanes, double cycles[MAX_STATEMENTS]) {
  for (; companions; companions = pollyufc_stmts_rest(companions))
    cycles[pollyufc_stmts_first(companions)] =
        count_instructions(scop, companions & -companions) / scop->core.cpu.issue_width / lanes;
}

void pollyufc_original_cycles(const struct pollyufc_scop *scop, pollyufc_stmt_set nest,
                              double cycles[MAX_STATEMENTS]) {
  pollyufc_stmt_set absorbed = 0;
  for (pollyufc_stmt_set rest = nest, body; rest; rest &= ~body) {
    const struct pollyufc_stmt *dominant = pollyufc_stmts_dominant(scop, rest);
    unsigned statement = dominant - scop->stmts;
    body = pollyufc_stmts_of(statement);
    if (dominant->depth == 0 ||
        pollyufc_stmts_in_loop(scop, nest & ~rest, statement, dominant->depth - 1) != body) {
      if (!pollyufc_stmts_has(absorbed, statement))
        cycles[statement] = pollyufc_lone_statement_cycles(scop, statement);
      continue;
    }
    body = pollyufc_stmts_in_loop(scop, rest, statement, dominant->depth - 1);
    unsigned inner = innermost_rolled_level(scop, body);
    struct pollyufc_loop_cost estimate = estimate_source_body(scop, body, inner);
    pollyufc_stmt_set companions = pollyufc_stmts_in_loop(scop, rest, statement, inner) & ~body;
    estimate_companions(scop, companions, estimate.lanes, cycles);
    absorbed |= companions;
    for (pollyufc_stmt_set left = body; left; left = pollyufc_stmts_rest(left))
      cycles[pollyufc_stmts_first(left)] = estimate.core_cycles / __builtin_popcountll(body);
  }
}

/* Pairs of a statement's instances in one run of the innermost loop that moves it, the earlier
 * first. `times` gives each instance's place in all loops. { S[i, j] -> S[i', j] : i < i' } if i
 * is innermost. */
static __isl_give isl_map *innermost_pairs(__isl_take isl_map *times) {
  isl_map *pairs = NULL;
  for (int inner = isl_map_dim(times, isl_dim_out) - 1; inner >= 0 && !pairs; inner--) {
    isl_space *space = isl_space_map_from_set(isl_space_range(isl_map_get_space(times)));
    isl_map *later = pollyufc_same_outer(space, inner);
    later = isl_map_order_lt(later, isl_dim_in, inner, isl_dim_out, inner);
    pairs = isl_map_apply_range(isl_map_copy(times), later);
    pairs = isl_map_apply_range(pairs, isl_map_reverse(isl_map_copy(times)));
    if (isl_map_is_empty(pairs) != isl_bool_false)
      pairs = isl_map_free(pairs);
  }
  isl_map_free(times);
  return pairs;
}

/* The shortest of the steps between the pairs, all of which lie on one line. */
static bool find_step(const struct pollyufc_scop *scop, const struct pollyufc_stmt *stmt,
                      __isl_keep isl_map *pairs, int step[MAX_DEPTH]) {
  isl_set *steps = pollyufc_sizes_apply(scop->sizes, isl_map_deltas(isl_map_copy(pairs)));
  bool found = isl_set_is_empty(steps) == isl_bool_false;
  for (unsigned d = 0; found && d < stmt->depth; d++) {
    double lowest = pollyufc_set_lowest(steps, d), highest = pollyufc_set_highest(steps, d);
    double shortest = lowest > 0 ? lowest : fmin(highest, 0);
    found = fabs(shortest) <= POLLY_TILE;
    step[d] = found ? (int)shortest : 0;
    steps = isl_set_fix_si(steps, isl_dim_set, d, step[d]);
  }
  isl_set_free(steps);
  pollyufc_stmt_unskew(stmt, step);
  return found;
}

/* A loop that holds several statements of different shapes has tests, and is not vectorised. */
static double scheduled_cycles(const struct pollyufc_scop *scop, unsigned statement,
                               __isl_keep isl_schedule_node *leaf) {
  const struct pollyufc_stmt *stmt = &scop->stmts[statement];
  isl_union_map *all = isl_schedule_node_get_prefix_schedule_union_map(leaf);
  isl_union_set *own = isl_union_set_from_set(isl_set_copy(stmt->domain));
  isl_map *pairs =
      innermost_pairs(isl_map_from_union_map(isl_union_map_intersect_domain_union_set(all, own)));
  struct pollyufc_inner_loop loop = {.set = pollyufc_stmts_of(statement), .trips = POLLY_TILE};
  double cycles = pollyufc_lone_statement_cycles(scop, statement);
  if (pairs && find_step(scop, stmt, pairs, loop.step)) {
    isl_map *dependences =
        isl_union_map_extract_map(scop->input->dependences, isl_map_get_space(pairs));
    loop.carries = isl_schedule_node_get_parent_type(leaf) != isl_schedule_node_band ||
                   isl_map_is_disjoint(dependences, pairs) != isl_bool_true;
    isl_map_free(dependences);
    cycles = pollyufc_inner_loop_cost(scop, &loop).core_cycles;
  }
  isl_map_free(pairs);
  return cycles;
}

struct leaf_estimates {
  const struct pollyufc_scop *scop;
  double *cycles;
};

static isl_bool estimate_leaf(__isl_keep isl_schedule_node *node, void *user) {
  const struct leaf_estimates *visit = user;
  if (isl_schedule_node_get_type(node) != isl_schedule_node_leaf)
    return isl_bool_true;
  for (pollyufc_stmt_set rest = pollyufc_stmts_at(visit->scop, node); rest;
       rest = pollyufc_stmts_rest(rest))
    if (isl_schedule_node_get_schedule_depth(node) > 0)
      visit->cycles[pollyufc_stmts_first(rest)] =
          scheduled_cycles(visit->scop, pollyufc_stmts_first(rest), node);
  return isl_bool_true;
}

void pollyufc_schedule_cycles(const struct pollyufc_scop *scop, __isl_keep isl_schedule *schedule,
                              pollyufc_stmt_set nest, double cycles[MAX_STATEMENTS]) {
  for (; nest; nest = pollyufc_stmts_rest(nest))
    cycles[pollyufc_stmts_first(nest)] =
        pollyufc_lone_statement_cycles(scop, pollyufc_stmts_first(nest));
  isl_schedule_foreach_schedule_node_top_down(schedule, estimate_leaf,
                                              &(struct leaf_estimates){scop, cycles});
}

struct refinement {
  const struct pollyufc_scop *scop;
  const struct pollyufc_tuning_options *options;
};

static bool has_mark_above(__isl_keep isl_schedule_node *node, const char *name) {
  isl_schedule_node *parent = isl_schedule_node_parent(isl_schedule_node_copy(node));
  bool found = false;
  if (isl_schedule_node_get_type(parent) == isl_schedule_node_mark) {
    isl_id *mark = isl_schedule_node_mark_get_id(parent);
    found = isl_id_get_name(mark) && strcmp(isl_id_get_name(mark), name) == 0;
    isl_id_free(mark);
  }
  isl_schedule_node_free(parent);
  return found;
}

/* Polly's tiles are short, so their first level always gains. With run-time sizes the second does
 * not repay its compile time. */
static bool isolates(const struct refinement *refinement, __isl_keep isl_schedule_node *band) {
  const struct pollyufc_tuning_options *options = refinement->options;
  if (options && has_mark_above(band, "1st level tiling - Tiles"))
    return options->first_level != POLLYUFC_ISOLATION_NEVER;
  if (!options || !has_mark_above(band, "2nd level tiling - Tiles"))
    return false;
  return options->second_level == POLLYUFC_ISOLATION_ALWAYS ||
         (options->second_level == POLLYUFC_ISOLATION_AUTO &&
          isl_set_dim(refinement->scop->sizes, isl_dim_param) == 0);
}

static __isl_give isl_schedule_node *refine_band(__isl_take isl_schedule_node *node, void *user) {
  const struct refinement *refinement = user;
  if (isl_schedule_node_get_type(node) != isl_schedule_node_band)
    return node;
  pollyufc_stmt_set set = pollyufc_stmts_at(refinement->scop, node);
  if (!set)
    return node;
  const struct pollyufc_stmt *dominant = pollyufc_stmts_dominant(refinement->scop, set);
  if (isolates(refinement, node))
    node = pollyufc_isolate_tiles(node, isl_set_copy(dominant->domain));
  bool forks = refinement->scop->input->target.threads > 1 && dominant->depth > 1 &&
               isl_schedule_node_get_schedule_depth(node) == 0 &&
               isl_schedule_node_band_member_get_coincident(node, 0) == isl_bool_true;
  return forks ? pollyufc_mark_parallel(node, 0) : node;
}

__isl_give isl_schedule *pollyufc_polly_refine(const struct pollyufc_scop *scop,
                                               __isl_keep isl_schedule *schedule,
                                               pollyufc_stmt_set nest,
                                               const struct pollyufc_tuning_options *options) {
  return isl_schedule_map_schedule_node_bottom_up(keep_nest(scop, schedule, nest), refine_band,
                                                  &(struct refinement){scop, options});
}
