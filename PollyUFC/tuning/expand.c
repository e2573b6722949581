#include "tuning/expand.h"

#include "tuning/scop.h"
#include "tuning/sizes.h"
#include "tuning/step.h"

#include <isl/flow.h>
#include <math.h>

/* The arrays together take no more than this many of the largest buffers. */
enum { BUFFERS_IN_ALL = 4 };

enum { MIN_WINDOW_TRIPS = 16 };

static const struct pollyufc_access *find_write(const struct pollyufc_nest *nest, unsigned scalar) {
  for (unsigned s = 0; s < nest->statement_count; s++)
    for (unsigned a = 0; a < nest->statements[s].access_count; a++)
      if (nest->statements[s].accesses[a].array == scalar &&
          nest->statements[s].accesses[a].is_write)
        return &nest->statements[s].accesses[a];
  return NULL;
}

static pollyufc_stmt_set find_users(const struct pollyufc_scop *scop, unsigned scalar) {
  pollyufc_stmt_set users = 0;
  for (unsigned s = 0; s < scop->stmt_count; s++)
    for (unsigned o = 0; o < scop->stmts[s].source->access_count; o++)
      if (scop->stmts[s].source->accesses[o].array == scalar)
        users |= pollyufc_stmts_of(s);
  return users;
}

static __isl_give isl_union_map *find_accesses(const struct pollyufc_scop *scop, unsigned scalar,
                                               bool is_write) {
  isl_union_map *accesses = isl_union_map_empty_ctx(scop->ctx);
  for (unsigned s = 0; s < scop->stmt_count; s++) {
    const struct pollyufc_statement *source = scop->stmts[s].source;
    for (unsigned o = 0; o < source->access_count; o++)
      if (source->accesses[o].array == scalar && source->accesses[o].is_write == is_write)
        accesses = isl_union_map_add_map(
            accesses, isl_map_intersect_domain(isl_map_copy(source->accesses[o].subscripts),
                                               isl_set_copy(source->domain)));
  }
  return isl_union_map_intersect_params(accesses, isl_set_copy(scop->input->context));
}

/* From each write to the reads that see it, as { S[i] -> T[i, 0] }; NULL if one sees an earlier
 * value. */
static __isl_give isl_union_map *trace_flow(const struct pollyufc_scop *scop,
                                            __isl_take isl_union_map *reads,
                                            __isl_take isl_union_map *writes) {
  isl_union_access_info *info = isl_union_access_info_from_sink(reads);
  info = isl_union_access_info_set_must_source(info, writes);
  info = isl_union_access_info_set_schedule(info, isl_schedule_copy(scop->input->nest->schedule));
  isl_union_flow *flow = isl_union_access_info_compute_flow(info);
  isl_union_map *unset = isl_union_flow_get_may_no_source(flow), *pairs = NULL;
  if (isl_union_map_is_empty(unset) == isl_bool_true)
    pairs = isl_union_flow_get_may_dependence(flow);
  isl_union_map_free(unset);
  isl_union_flow_free(flow);
  return pairs;
}

static __isl_give isl_union_map *find_flow(const struct pollyufc_scop *scop, unsigned scalar) {
  return trace_flow(scop, find_accesses(scop, scalar, false), find_accesses(scop, scalar, true));
}

static isl_bool stays_in_iteration(__isl_keep isl_map *pairs, void *user) {
  isl_map *same = pollyufc_same_outer(isl_map_get_space(pairs), *(int *)user + 1);
  isl_bool stays = isl_map_is_subset(pairs, same);
  isl_map_free(same);
  return stays;
}

/* The innermost loop that holds all the users and some inner loop, and whose iterations each set
 * the scalar before they read it; -1 if there is none. */
static int find_level(const struct pollyufc_scop *scop, pollyufc_stmt_set users, unsigned scalar) {
  const struct pollyufc_stmt *dominant = pollyufc_stmts_dominant(scop, users);
  isl_union_map *flow = find_flow(scop, scalar);
  int level = flow ? (int)dominant->depth - 1 : -1;
  for (; level >= 0; level--) {
    pollyufc_stmt_set inside =
        pollyufc_stmts_in_loop(scop, UINT64_MAX, dominant - scop->stmts, level);
    if ((users & ~inside) == 0 && (int)pollyufc_stmts_dominant(scop, inside)->depth > level + 1 &&
        isl_union_map_every_map(flow, stays_in_iteration, &level) == isl_bool_true)
      break;
  }
  isl_union_map_free(flow);
  return level;
}

static bool any_branches(const struct pollyufc_scop *scop, pollyufc_stmt_set set) {
  while (set && !scop->stmts[pollyufc_stmts_first(set)].source->branches)
    set = pollyufc_stmts_rest(set);
  return set != 0;
}

static int find_expansion_level(const struct pollyufc_scop *scop, unsigned scalar) {
  pollyufc_stmt_set users = find_users(scop, scalar);
  bool is_candidate = find_write(scop->input->nest, scalar) && !any_branches(scop, users);
  return is_candidate ? find_level(scop, users, scalar) : -1;
}

/* A loop that is longer at the assumed sizes gets no array. */
static void size_array(const struct pollyufc_scop *scop, unsigned scalar, int max_length,
                       struct pollyufc_expansion *expansion) {
  isl_set *too_long = isl_set_empty(isl_set_get_space(scop->input->context));
  double length = 1;
  for (pollyufc_stmt_set rest = find_users(scop, scalar); rest; rest = pollyufc_stmts_rest(rest)) {
    isl_set *domain = scop->stmts[pollyufc_stmts_first(rest)].domain;
    length = fmax(length, fmin(pollyufc_set_highest(domain, expansion->level) + 1, max_length));
    isl_set *late =
        isl_set_lower_bound_si(isl_set_copy(domain), isl_dim_set, expansion->level, max_length);
    too_long = isl_set_union(too_long, isl_set_params(late));
  }
  isl_set *fits = isl_set_coalesce(isl_set_complement(too_long));
  bool is_enough = isl_set_is_subset(scop->sizes, fits) == isl_bool_true &&
                   isl_ctx_last_error(scop->ctx) == isl_error_none;
  expansion->length = is_enough ? length : 0;
  expansion->fits = is_enough ? fits : isl_set_free(fits);
}

/* Whether each read still sees its own write when the variable's scalars are one. */
static bool can_merge(const struct pollyufc_scop *scop, const struct pollyufc_expansion *expansions,
                      unsigned variable) {
  isl_union_map *apart = isl_union_map_empty_ctx(scop->ctx), *accesses[2];
  for (unsigned is_write = 0; is_write < 2; is_write++)
    accesses[is_write] = isl_union_map_copy(apart);
  for (unsigned s = variable; s < scop->input->nest->scalar_count; s++) {
    if (expansions[s].variable != variable)
      continue;
    apart = isl_union_map_union(apart, find_flow(scop, POLLYUFC_FIRST_SCALAR + s));
    for (unsigned is_write = 0; is_write < 2; is_write++) {
      isl_union_map *own = find_accesses(scop, POLLYUFC_FIRST_SCALAR + s, is_write);
      accesses[is_write] = isl_union_map_union(
          accesses[is_write], isl_union_map_from_domain(isl_union_map_domain(own)));
    }
  }
  isl_union_map *merged = trace_flow(scop, accesses[0], accesses[1]);
  bool same = merged && isl_union_map_is_equal(merged, apart) == isl_bool_true;
  isl_union_map_free(merged);
  isl_union_map_free(apart);
  return same;
}

/* Whether the statement reads one factor that is the same along each of the two outer loops. */
static bool is_product(const struct pollyufc_stmt *stmt) {
  unsigned still = 0;
  for (unsigned o = 0; o < stmt->source->access_count; o++) {
    const double *steps = stmt->references[o].steps;
    if (steps[2] != 0)
      still |= 1u << ((steps[0] == 0) + 2 * (steps[1] == 0));
  }
  return stmt->depth == 3 && (still & 7) == 6 && stmt->skew[1][0] == 0 &&
         !stmt->source->operations.calls && !stmt->source->operations.divides &&
         fmin(stmt->trips[0], fmin(stmt->trips[1], stmt->trips[2])) >= MIN_WINDOW_TRIPS;
}

/* Whether each iteration of the two outer loops has to itself all that it writes, but for the
 * variable. That is a guess, which the check of each schedule makes safe. */
static bool is_tileable(const struct pollyufc_scop *scop,
                        const struct pollyufc_expansion *expansions, unsigned variable,
                        pollyufc_stmt_set nest) {
  bool tileable = pollyufc_stmts_in_loop(
                      scop, nest, pollyufc_stmts_dominant(scop, nest) - scop->stmts, 1) == nest;
  for (pollyufc_stmt_set rest = nest; rest; rest = pollyufc_stmts_rest(rest)) {
    const struct pollyufc_stmt *stmt = &scop->stmts[pollyufc_stmts_first(rest)];
    for (unsigned o = 0; o < stmt->source->access_count; o++) {
      const struct pollyufc_reference *reference = &stmt->references[o];
      unsigned array = reference->access->array;
      if (pollyufc_stmts_writes(scop, nest, array))
        tileable &= reference->is_scalar
                        ? expansions[array - POLLYUFC_FIRST_SCALAR].variable == variable
                        : reference->steps[0] != 0 && reference->steps[1] != 0 && stmt->depth == 2;
    }
  }
  return tileable;
}

static void plan_window(const struct pollyufc_scop *scop, struct pollyufc_expansion *expansions,
                        unsigned variable) {
  const struct pollyufc_nest *source = scop->input->nest;
  unsigned side = pollyufc_window_side(&scop->input->target);
  pollyufc_stmt_set users = 0;
  for (unsigned s = variable; s < source->scalar_count; s++) {
    if (expansions[s].variable != variable)
      continue;
    if (expansions[s].length == 0 || expansions[s].level != 1 ||
        find_write(source, POLLYUFC_FIRST_SCALAR + s)->bytes > sizeof(double))
      return;
    users |= find_users(scop, POLLYUFC_FIRST_SCALAR + s);
  }
  if (!users || side == 0 || !is_product(pollyufc_stmts_dominant(scop, users)))
    return;
  pollyufc_stmt_set nest = pollyufc_stmts_in_loop(scop, UINT64_MAX, pollyufc_stmts_first(users), 0);
  if ((users & ~nest) || !is_tileable(scop, expansions, variable, nest) ||
      !can_merge(scop, expansions, variable))
    return;
  for (unsigned s = variable; s < source->scalar_count; s++)
    if (expansions[s].variable == variable)
      expansions[s] = (struct pollyufc_expansion){variable, true, side, .level = 1};
}

static void plan(const struct pollyufc_scop *scop, struct pollyufc_expansion *expansions) {
  unsigned scalar_count = scop->input->nest->scalar_count, count = 0;
  for (unsigned s = 0; s < scalar_count; s++) {
    int level = find_expansion_level(scop, POLLYUFC_FIRST_SCALAR + s);
    if (level >= 0)
      expansions[s] =
          (struct pollyufc_expansion){expansions[s].variable, .length = 1, .level = level};
    count += level >= 0;
  }
  for (unsigned s = 0; s < scalar_count; s++)
    plan_window(scop, expansions, s);
  double bytes_each =
      scop->input->target.buffer_bytes * BUFFERS_IN_ALL / fmax(count, BUFFERS_IN_ALL);
  for (unsigned s = 0; s < scalar_count; s++)
    if (expansions[s].length > 0 && !expansions[s].is_window) {
      unsigned scalar = POLLYUFC_FIRST_SCALAR + s;
      size_array(scop, scalar, bytes_each / find_write(scop->input->nest, scalar)->bytes,
                 &expansions[s]);
    }
}

void pollyufc_plan_expansions(const struct pollyufc_tuning_input *input,
                              struct pollyufc_expansion *expansions) {
  bool writes_scalars = false;
  for (unsigned s = 0; s < input->nest->scalar_count; s++) {
    expansions[s] = (struct pollyufc_expansion){.variable = expansions[s].variable};
    writes_scalars = writes_scalars || find_write(input->nest, POLLYUFC_FIRST_SCALAR + s);
  }
  if (!writes_scalars)
    return;
  struct pollyufc_quota step = pollyufc_step_begin(isl_schedule_get_ctx(input->nest->schedule), 0);
  struct pollyufc_arena arena = {0};
  struct pollyufc_scop *scop = pollyufc_scop_make(input, &arena);
  if (scop)
    plan(scop, expansions);
  pollyufc_scop_clear(scop);
  pollyufc_arena_release(&arena);
  pollyufc_step_end(step);
}
