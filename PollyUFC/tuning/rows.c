#include "tuning/rows.h"

#include "tuning/sizes.h"
#include "tuning/step.h"

#include <isl/val.h>
#include <math.h>

/* Smaller numbers are the strides and offsets of stencils. */
enum { MIN_ROW_LENGTH = 32 };

enum { SPANS_ROW = 1, LEADS_FAR_ON = 2, LEADS_BACK = 4 };

/* A dependence spans a row if an iterator has a row's length as its coefficient, or if it leads
 * that far back in a loop, to the start of a later row. In a walk down the columns it leads that
 * far on, and back in another loop. */
static unsigned classify(__isl_keep isl_constraint *constraint, int sources, int targets) {
  double constant = pollyufc_val_to_double(isl_constraint_get_constant_val(constraint));
  unsigned signs = 0;
  for (int d = 0; d < sources || d < targets; d++) {
    double from = d < sources ? pollyufc_constraint_coefficient(constraint, isl_dim_in, d) : 0;
    double to = d < targets ? pollyufc_constraint_coefficient(constraint, isl_dim_out, d) : 0;
    bool is_distance =
        isl_constraint_is_equality(constraint) == isl_bool_true && to != 0 && from == -to;
    double back = is_distance ? constant / to : 0;
    if (fmax(fabs(from), fabs(to)) >= MIN_ROW_LENGTH || back >= MIN_ROW_LENGTH)
      signs |= SPANS_ROW;
    signs |= (back <= -MIN_ROW_LENGTH ? LEADS_FAR_ON : 0) | (back > 0 ? LEADS_BACK : 0);
  }
  return signs;
}

static isl_stat add_crossing_piece(__isl_take isl_basic_map *piece, void *user) {
  isl_set **sizes = user;
  piece = isl_basic_map_remove_divs(piece);
  int sources = isl_basic_map_dim(piece, isl_dim_in);
  int targets = isl_basic_map_dim(piece, isl_dim_out);
  isl_constraint_list *constraints = isl_basic_map_get_constraint_list(piece);
  unsigned signs = 0;
  for (int c = 0; c < isl_constraint_list_size(constraints); c++) {
    isl_constraint *constraint = isl_constraint_list_get_at(constraints, c);
    signs |= classify(constraint, sources, targets);
    isl_constraint_free(constraint);
  }
  isl_constraint_list_free(constraints);
  if ((signs & SPANS_ROW) || signs == (LEADS_FAR_ON | LEADS_BACK))
    *sizes = isl_set_union(*sizes, isl_map_params(isl_map_from_basic_map(piece)));
  else
    isl_basic_map_free(piece);
  return isl_stat_ok;
}

static isl_stat add_crossing(__isl_take isl_map *pairs, void *user) {
  isl_stat status = isl_map_foreach_basic_map(pairs, add_crossing_piece, user);
  isl_map_free(pairs);
  return status;
}

__isl_give isl_set *pollyufc_row_crossing_sizes(__isl_keep isl_union_map *dependences) {
  isl_set *sizes = isl_set_empty(isl_union_map_get_space(dependences));
  if (isl_union_map_foreach_map(dependences, add_crossing, &sizes) < 0)
    return isl_set_free(sizes);
  return isl_set_coalesce(isl_set_remove_divs(sizes));
}

/* The sizes at which the deepest statement has a few iterations of each of its loops. */
static __isl_give isl_set *busy_sizes(const struct pollyufc_tuning_input *input) {
  const struct pollyufc_statement *deepest = input->nest->statements;
  for (unsigned b = 1; b < input->nest->statement_count; b++)
    if (isl_set_dim(input->nest->statements[b].domain, isl_dim_set) >
        isl_set_dim(deepest->domain, isl_dim_set))
      deepest = &input->nest->statements[b];
  isl_set *late = isl_set_copy(deepest->domain);
  for (int d = 0; d < isl_set_dim(deepest->domain, isl_dim_set); d++)
    if (pollyufc_set_highest(deepest->domain, d) >= 2)
      late = isl_set_lower_bound_si(late, isl_dim_set, d, 2);
  return isl_set_intersect(isl_set_params(late), isl_set_copy(input->context));
}

__isl_give isl_set *pollyufc_assume_rows_apart(const struct pollyufc_tuning_input *input) {
  struct pollyufc_quota step = pollyufc_step_begin(isl_schedule_get_ctx(input->nest->schedule), 0);
  isl_set *crossing = pollyufc_row_crossing_sizes(input->dependences), *apart = NULL;
  if (isl_set_is_empty(crossing) == isl_bool_false) {
    apart = isl_set_subtract(busy_sizes(input), isl_set_copy(crossing));
    bool is_possible = isl_set_is_empty(apart) == isl_bool_false;
    apart = isl_set_gist(isl_set_coalesce(apart), busy_sizes(input));
    if (!is_possible || isl_set_n_basic_set(apart) != 1)
      apart = isl_set_free(apart);
  }
  isl_set_free(crossing);
  return pollyufc_step_end(step) ? apart : isl_set_free(apart);
}

/* Lowers each loop's limit to the iterations that fit into one step of a loop around it. */
static void limit_trips(const struct pollyufc_access *access, int depth, double *limits) {
  isl_basic_map *hull = isl_map_affine_hull(isl_map_copy(access->subscripts));
  isl_constraint_list *list = pollyufc_set_constraints(isl_map_wrap(isl_map_from_basic_map(hull)));
  for (int c = 0; c < isl_constraint_list_size(list); c++) {
    isl_constraint *subscript = isl_constraint_list_get_at(list, c);
    for (int inner = 1; inner < depth; inner++) {
      double trips = fabs(pollyufc_constraint_coefficient(subscript, isl_dim_set, inner - 1) /
                          pollyufc_constraint_coefficient(subscript, isl_dim_set, inner));
      if (trips >= MIN_ROW_LENGTH)
        limits[inner] = fmin(limits[inner], trips);
    }
    isl_constraint_free(subscript);
  }
  isl_constraint_list_free(list);
}

__isl_give isl_set *pollyufc_sizes_within_rows(const struct pollyufc_tuning_input *input) {
  isl_set *sizes = isl_set_universe(isl_set_get_space(input->context));
  for (unsigned b = 0; b < input->nest->statement_count; b++) {
    const struct pollyufc_statement *source = &input->nest->statements[b];
    int depth = fmin(isl_set_dim(source->domain, isl_dim_set), POLLYUFC_TUNING_MAX_DEPTH);
    double limits[POLLYUFC_TUNING_MAX_DEPTH];
    for (int d = 0; d < depth; d++)
      limits[d] = INT32_MAX;
    for (unsigned o = 0; o < source->access_count; o++)
      limit_trips(&source->accesses[o], depth, limits);
    for (int d = 0; d < depth; d++) {
      if (limits[d] == INT32_MAX)
        continue;
      isl_set *beyond = isl_set_params(
          isl_set_lower_bound_si(isl_set_copy(source->domain), isl_dim_set, d, (int)limits[d]));
      beyond = isl_set_gist(beyond, isl_set_params(isl_set_copy(source->domain)));
      sizes = isl_set_subtract(sizes, beyond);
    }
  }
  return isl_set_coalesce(sizes);
}
