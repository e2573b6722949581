/* Foresees the SCoPs over which Polly takes many seconds. Its time cannot be bounded from outside:
 * the scheduler's operations grow with the size of its numbers, and the pattern matcher changes the
 * SCoP for good before the AST generator stalls. */
#include "tuning/tuning.h"

#include "tuning/rows.h"
#include "tuning/step.h"

/* A bit for each iterator that the operand's subscripts are made of. */
static unsigned find_iterators(const struct pollyufc_body *body,
                               const struct pollyufc_operand *operand) {
  isl_map *subscripts =
      isl_map_from_basic_map(isl_map_affine_hull(isl_map_copy(operand->elements)));
  unsigned iterators = 0;
  for (int d = 0; d < isl_set_dim(body->domain, isl_dim_set) && d < 32; d++)
    iterators |= (unsigned)(isl_map_involves_dims(subscripts, isl_dim_in, d, 1) == isl_bool_true)
                 << d;
  isl_map_free(subscripts);
  return iterators;
}

/* Whether a statement has the matrices [i][j], [i][k] and [k][j], in any order of subscripts, and
 * writes only the first. */
static bool is_matrix_product(const struct pollyufc_problem *problem,
                              const struct pollyufc_body *body) {
  unsigned pairs[3], count = 0, written = 0;
  for (unsigned o = body->operand_count; o-- > 0;) {
    const struct pollyufc_operand *operand = &body->operands[o];
    if (problem->storages[operand->storage].rank != 2)
      continue;
    unsigned iterators = find_iterators(body, operand);
    if (count > 0 && iterators == pairs[0] && operand->storage == written)
      continue;
    if (count == 3 || __builtin_popcount(iterators) != 2 || operand->is_write != (count == 0) ||
        (count > 0 && operand->storage == written))
      return false;
    written = count == 0 ? operand->storage : written;
    pairs[count++] = iterators;
  }
  return count == 3 && (pairs[0] ^ pairs[1]) == pairs[2];
}

static const char *find_stall(const struct pollyufc_problem *problem, bool matches_patterns) {
  isl_set *crossing = pollyufc_row_crossing_sizes(problem->dependences);
  isl_bool stays_in_rows = isl_set_is_empty(crossing);
  isl_set_free(crossing);
  if (stays_in_rows != isl_bool_true)
    return "Polly's scheduler would stall on its flat subscripts";
  for (unsigned b = 0; matches_patterns && b < problem->body_count; b++) {
    isl_set *domain = problem->bodies[b].domain;
    if (isl_set_involves_dims(domain, isl_dim_param, 0, isl_set_dim(domain, isl_dim_param)) &&
        is_matrix_product(problem, &problem->bodies[b]))
      return "Polly's matrix product would stall on its run-time sizes";
  }
  return NULL;
}

const char *pollyufc_predict_stall(const struct pollyufc_problem *problem, bool matches_patterns) {
  struct pollyufc_quota step = pollyufc_step_begin(isl_schedule_get_ctx(problem->original), 0);
  const char *reason = find_stall(problem, matches_patterns);
  return pollyufc_step_end(step) ? reason : "its dependences are too complex for Polly's scheduler";
}
