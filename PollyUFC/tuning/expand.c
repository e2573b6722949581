#include "tuning/expand.h"

#include "tuning/sizes.h"
#include "tuning/step.h"
#include "tuning/study.h"

#include <isl/flow.h>
#include <math.h>

enum {
  /* The arrays lie on the stack. A longer run-time loop runs in its original order. */
  MAX_LENGTH = 8192,
  MAX_TOTAL_BYTES = 512 * 1024,
};

static pollyufc_group find_users(const struct pollyufc_study *study, unsigned storage) {
  pollyufc_group users = 0;
  for (unsigned s = 0; s < study->subject_count; s++)
    for (unsigned o = 0; o < study->subjects[s].body->operand_count; o++)
      if (study->subjects[s].body->operands[o].storage == storage)
        users |= pollyufc_group_of(s);
  return users;
}

static __isl_give isl_union_map *find_accesses(const struct pollyufc_study *study, unsigned storage,
                                               bool is_write) {
  isl_union_map *accesses = isl_union_map_empty_ctx(study->ctx);
  for (unsigned s = 0; s < study->subject_count; s++) {
    const struct pollyufc_body *body = study->subjects[s].body;
    for (unsigned o = 0; o < body->operand_count; o++)
      if (body->operands[o].storage == storage && body->operands[o].is_write == is_write)
        accesses = isl_union_map_add_map(
            accesses, isl_map_intersect_domain(isl_map_copy(body->operands[o].elements),
                                               isl_set_copy(body->domain)));
  }
  return isl_union_map_intersect_params(accesses, isl_set_copy(study->problem->context));
}

/* From each write of the scalar to the reads that see it; NULL if one sees an earlier value. */
static __isl_give isl_union_map *find_flow(const struct pollyufc_study *study, unsigned storage) {
  isl_union_access_info *info =
      isl_union_access_info_from_sink(find_accesses(study, storage, false));
  info = isl_union_access_info_set_must_source(info, find_accesses(study, storage, true));
  info = isl_union_access_info_set_schedule(info, isl_schedule_copy(study->problem->original));
  isl_union_flow *flow = isl_union_access_info_compute_flow(info);
  isl_union_map *unset = isl_union_flow_get_may_no_source(flow), *pairs = NULL;
  if (isl_union_map_is_empty(unset) == isl_bool_true)
    pairs = isl_union_flow_get_may_dependence(flow);
  isl_union_map_free(unset);
  isl_union_flow_free(flow);
  return pairs;
}

static isl_bool stays_in_iteration(__isl_keep isl_map *pairs, void *user) {
  isl_map *same = isl_map_universe(isl_map_get_space(pairs));
  for (int d = 0; d <= *(int *)user; d++)
    same = isl_map_equate(same, isl_dim_in, d, isl_dim_out, d);
  isl_bool stays = isl_map_is_subset(pairs, same);
  isl_map_free(same);
  return stays;
}

/* The innermost loop that holds all the users and some inner loop, and whose iterations each set
 * the scalar before they read it; -1 if there is none. */
static int find_level(const struct pollyufc_study *study, pollyufc_group users, unsigned storage) {
  const struct pollyufc_subject *leader = pollyufc_group_leader(study, users);
  isl_union_map *flow = find_flow(study, storage);
  int level = flow ? (int)leader->depth - 1 : -1;
  for (; level >= 0; level--) {
    pollyufc_group inside =
        pollyufc_group_in_loop(study, UINT64_MAX, leader - study->subjects, level);
    if ((users & ~inside) == 0 && (int)pollyufc_group_leader(study, inside)->depth > level + 1 &&
        isl_union_map_every_map(flow, stays_in_iteration, &level) == isl_bool_true)
      break;
  }
  isl_union_map_free(flow);
  return level;
}

static bool any_branches(const struct pollyufc_study *study, pollyufc_group group) {
  while (group && !study->subjects[pollyufc_group_first(group)].body->branches)
    group = pollyufc_group_rest(group);
  return group != 0;
}

static struct pollyufc_expansion plan_expansion(const struct pollyufc_study *study,
                                                unsigned storage) {
  struct pollyufc_expansion expansion = {0};
  pollyufc_group users = find_users(study, storage);
  if (study->problem->storages[storage].rank > 0 || !pollyufc_group_writes(study, users, storage) ||
      any_branches(study, users))
    return expansion;
  int level = find_level(study, users, storage);
  if (level < 0)
    return expansion;
  isl_set *too_long = isl_set_empty(isl_set_get_space(study->problem->context));
  double length = 1;
  for (; users; users = pollyufc_group_rest(users)) {
    isl_set *domain = study->subjects[pollyufc_group_first(users)].body->domain;
    double highest = pollyufc_set_highest(domain, level);
    length = fmax(length, highest < MAX_LENGTH ? highest + 1 : MAX_LENGTH);
    isl_set *late = isl_set_lower_bound_si(isl_set_copy(domain), isl_dim_set, level, MAX_LENGTH);
    too_long = isl_set_union(too_long, isl_set_params(late));
  }
  isl_set *fits = isl_set_coalesce(isl_set_complement(too_long));
  if (isl_set_is_subset(study->sizes, fits) == isl_bool_true)
    return (struct pollyufc_expansion){length, level, fits};
  isl_set_free(fits);
  return expansion;
}

void pollyufc_plan_expansions(const struct pollyufc_problem *problem,
                              struct pollyufc_expansion *expansions) {
  bool has_scalars = false;
  for (unsigned s = 0; s < problem->storage_count; s++)
    expansions[s] = (struct pollyufc_expansion){0};
  for (unsigned b = 0; b < problem->body_count; b++)
    for (unsigned o = 0; o < problem->bodies[b].operand_count; o++)
      has_scalars |= problem->bodies[b].operands[o].is_write &&
                     problem->storages[problem->bodies[b].operands[o].storage].rank == 0;
  if (!has_scalars)
    return;
  struct pollyufc_quota step = pollyufc_step_begin(isl_schedule_get_ctx(problem->original), 0);
  struct pollyufc_study *study = pollyufc_study_make(problem);
  unsigned bytes = 0;
  for (unsigned s = 0; study && s < problem->storage_count; s++) {
    struct pollyufc_expansion expansion = plan_expansion(study, s);
    bytes += expansion.length * problem->storages[s].element_bytes;
    if (bytes <= MAX_TOTAL_BYTES && isl_ctx_last_error(study->ctx) == isl_error_none)
      expansions[s] = expansion;
    else
      isl_set_free(expansion.fits);
  }
  pollyufc_study_free(study);
  pollyufc_step_end(step);
}
