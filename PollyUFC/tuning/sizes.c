#include "tuning/sizes.h"

#include <isl/ilp.h>
#include <isl/val.h>
#include <math.h>

enum { WINDOW_LENGTH = 5, MIN_OPEN_LENGTH = 1024 };

enum role { ROLE_UNUSED, ROLE_ORIGIN, ROLE_LENGTH, ROLE_WINDOW };

double pollyufc_val_to_double(__isl_take isl_val *value) {
  double result = NAN;
  if (isl_val_is_rat(value) == isl_bool_true)
    result = isl_val_get_d(value);
  else if (isl_val_is_infty(value) == isl_bool_true)
    result = INFINITY;
  else if (isl_val_is_neginfty(value) == isl_bool_true)
    result = -INFINITY;
  isl_val_free(value);
  return result;
}

double pollyufc_set_lowest(__isl_keep isl_set *set, unsigned dimension) {
  return pollyufc_val_to_double(isl_set_dim_min_val(isl_set_copy(set), dimension));
}

double pollyufc_set_highest(__isl_keep isl_set *set, unsigned dimension) {
  return pollyufc_val_to_double(isl_set_dim_max_val(isl_set_copy(set), dimension));
}

double pollyufc_constraint_coefficient(__isl_keep isl_constraint *constraint,
                                       enum isl_dim_type type, unsigned position) {
  return pollyufc_val_to_double(isl_constraint_get_coefficient_val(constraint, type, position));
}

static isl_stat append_constraints(__isl_take isl_basic_set *piece, void *user) {
  isl_constraint_list **list = user;
  *list = isl_constraint_list_concat(*list, isl_basic_set_get_constraint_list(piece));
  isl_basic_set_free(piece);
  return isl_stat_ok;
}

__isl_give isl_constraint_list *pollyufc_set_constraints(__isl_take isl_set *set) {
  if (!set)
    return NULL;
  isl_constraint_list *list = isl_constraint_list_alloc(isl_set_get_ctx(set), 0);
  set = isl_set_remove_divs(set);
  isl_set_foreach_basic_set(set, append_constraints, &list);
  isl_set_free(set);
  return list;
}

__isl_give isl_set *pollyufc_sizes_apply(__isl_keep isl_set *sizes, __isl_take isl_set *set) {
  return isl_set_project_out_all_params(isl_set_intersect_params(set, isl_set_copy(sizes)));
}

__isl_give isl_set *pollyufc_sizes_reaching(__isl_keep isl_set *domain, __isl_take isl_set *late) {
  isl_set *sizes = isl_set_gist(isl_set_params(late), isl_set_params(isl_set_copy(domain)));
  return isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(sizes)));
}

/* The innermost of the first `count` dimensions that a constraint involves, or -1. */
static int innermost_dimension(__isl_keep isl_constraint *constraint, int count) {
  while (count-- > 0)
    if (pollyufc_constraint_coefficient(constraint, isl_dim_set, count) != 0)
      break;
  return count;
}

/* Whether two iterators move a subscript by like amounts, unlike those of a flat a[100 * i + j]. */
static bool moves_alike(__isl_keep isl_constraint *subscript, int outer, int inner) {
  double far = fabs(pollyufc_constraint_coefficient(subscript, isl_dim_set, outer));
  double near = fabs(pollyufc_constraint_coefficient(subscript, isl_dim_set, inner));
  return far > 0 && near > 0 && far <= 4 * near && near <= 4 * far;
}

/* Whether a subscript adds iterator `inner` to an outer one, as in image[y + p]. */
static bool slides(const struct pollyufc_access *access, int inner) {
  isl_basic_map *hull = isl_map_affine_hull(isl_map_copy(access->subscripts));
  isl_constraint_list *list = pollyufc_set_constraints(isl_map_wrap(isl_map_from_basic_map(hull)));
  bool found = false;
  for (int c = 0; c < isl_constraint_list_size(list); c++) {
    isl_constraint *subscript = isl_constraint_list_get_at(list, c);
    for (int outer = 0; outer < inner; outer++)
      found |= moves_alike(subscript, outer, inner);
    isl_constraint_free(subscript);
  }
  isl_constraint_list_free(list);
  return found;
}

/* A window is a loop that slides over something that is read, and that no write depends on. */
static bool is_window(const struct pollyufc_statement *source, int dimension) {
  bool sliding = false;
  for (unsigned o = 0; o < source->access_count; o++) {
    const struct pollyufc_access *access = &source->accesses[o];
    if (!access->is_write) {
      sliding = sliding || slides(access, dimension);
      continue;
    }
    isl_map *plain =
        isl_map_gist_domain(isl_map_copy(access->subscripts), isl_set_copy(source->domain));
    isl_bool moves = isl_map_involves_dims(plain, isl_dim_in, dimension, 1);
    isl_map_free(plain);
    if (moves)
      return false;
  }
  return sliding;
}

/* The role that one bound of a loop gives to a parameter. */
static enum role role_in_bound(const struct pollyufc_statement *source,
                               __isl_keep isl_constraint *bound, unsigned parameter) {
  double weight = pollyufc_constraint_coefficient(bound, isl_dim_param, parameter);
  int dimension = innermost_dimension(bound, isl_set_dim(source->domain, isl_dim_set));
  if (weight == 0 || dimension < 0)
    return ROLE_UNUSED;
  if (weight < 0)
    return ROLE_ORIGIN;
  bool rectangular = innermost_dimension(bound, dimension) < 0;
  return rectangular && is_window(source, dimension) ? ROLE_WINDOW : ROLE_LENGTH;
}

/* A parameter that is the length of some loop that is no window is a length. */
static enum role find_role(const struct pollyufc_tuning_input *input, __isl_keep isl_space *space,
                           unsigned parameter) {
  unsigned roles = 0;
  for (unsigned b = 0; b < input->nest->statement_count; b++) {
    const struct pollyufc_statement *source = &input->nest->statements[b];
    isl_set *domain = isl_set_align_params(isl_set_copy(source->domain), isl_space_copy(space));
    isl_constraint_list *bounds = pollyufc_set_constraints(domain);
    for (int c = 0; c < isl_constraint_list_size(bounds); c++) {
      isl_constraint *bound = isl_constraint_list_get_at(bounds, c);
      roles |= 1u << role_in_bound(source, bound, parameter);
      isl_constraint_free(bound);
    }
    isl_constraint_list_free(bounds);
  }
  if (roles & 1u << ROLE_LENGTH)
    return ROLE_LENGTH;
  if (roles & 1u << ROLE_WINDOW)
    return ROLE_WINDOW;
  return roles & 1u << ROLE_ORIGIN ? ROLE_ORIGIN : ROLE_UNUSED;
}

static bool is_row_length(const struct pollyufc_nest *nest, __isl_keep isl_id *parameter) {
  for (unsigned a = 0; a < nest->array_count; a++) {
    const struct pollyufc_stride *longest = &nest->arrays[a].strides[0];
    for (unsigned f = 0; f < longest->factor_count; f++) {
      isl_pw_aff *derived = nest->derived_sizes[longest->factors[f]];
      if (derived ? isl_pw_aff_involves_param_id(derived, parameter) == isl_bool_true
                  : nest->sizes[longest->factors[f]] == parameter)
        return true;
    }
  }
  return false;
}

/* The loops whose length the sizes decide, unlike those within a block of the source's. Each loop
 * of a sweep is a dimension of its grid. */
static int count_open_loops(__isl_keep isl_set *domain, bool is_sweep) {
  int count = 0;
  for (int d = 0; d < isl_set_dim(domain, isl_dim_set); d++)
    count += !(pollyufc_set_highest(domain, d) < (is_sweep ? 1 : MIN_OPEN_LENGTH));
  return count;
}

int pollyufc_assumed_length(const struct pollyufc_tuning_input *input) {
  int depth = 0;
  bool has_sizes = false;
  for (unsigned b = 0; b < input->nest->statement_count; b++) {
    isl_set *domain = input->nest->statements[b].domain;
    depth = fmax(depth, count_open_loops(domain, input->is_sweeps));
    has_sizes |=
        isl_set_involves_dims(domain, isl_dim_param, 0, isl_set_dim(domain, isl_dim_param)) > 0;
  }
  return !has_sizes         ? 0
         : input->is_sweeps ? pollyufc_sweep_length(depth)
                            : pollyufc_guess_size(depth);
}

/* Fixes a parameter at the allowed value nearest to `wanted`, from below if there is one. */
static __isl_give isl_set *fix_near(__isl_take isl_set *allowed, unsigned parameter, int wanted) {
  isl_set *values = isl_set_from_params(isl_set_copy(allowed));
  values = isl_set_move_dims(values, isl_dim_set, 0, isl_dim_param, parameter, 1);
  isl_set *below = isl_set_upper_bound_si(isl_set_copy(values), isl_dim_set, 0, wanted);
  isl_val *value = isl_set_dim_max_val(below, 0);
  if (isl_val_is_int(value) != isl_bool_true) {
    isl_val_free(value);
    value = isl_set_dim_min_val(isl_set_copy(values), 0);
  }
  isl_set_free(values);
  return isl_set_fix_val(allowed, isl_dim_param, parameter, value);
}

/* The context, narrowed so that as many statements run as can, the deepest first. */
static __isl_give isl_set *running_sizes(const struct pollyufc_tuning_input *input) {
  isl_set *allowed = isl_set_copy(input->context);
  for (int depth = POLLYUFC_TUNING_MAX_DEPTH; depth > 0; depth--)
    for (unsigned b = 0; b < input->nest->statement_count; b++) {
      isl_set *domain = input->nest->statements[b].domain;
      if (isl_set_dim(domain, isl_dim_set) != depth)
        continue;
      isl_set *narrowed = isl_set_params(isl_set_copy(domain));
      narrowed = isl_set_coalesce(isl_set_intersect(isl_set_copy(allowed), narrowed));
      bool runs = isl_set_is_empty(narrowed) == isl_bool_false;
      isl_set_free(runs ? allowed : narrowed);
      allowed = runs ? narrowed : allowed;
    }
  return allowed;
}

__isl_give isl_set *pollyufc_sizes_assume(const struct pollyufc_tuning_input *input) {
  isl_set *sizes = running_sizes(input);
  isl_space *space = isl_set_get_space(sizes);
  int large = pollyufc_assumed_length(input);
  large = large ? large : pollyufc_guess_size(1); /* Only rows have run-time lengths. */
  for (int p = 0; p < isl_space_dim(space, isl_dim_param); p++) {
    enum role role = find_role(input, space, p);
    isl_id *id = isl_space_get_dim_id(space, isl_dim_param, p);
    if (role == ROLE_UNUSED && is_row_length(input->nest, id))
      role = ROLE_LENGTH;
    isl_id_free(id);
    sizes = fix_near(sizes, p,
                     role == ROLE_LENGTH   ? large
                     : role == ROLE_WINDOW ? WINDOW_LENGTH
                                           : 0);
  }
  isl_space_free(space);
  return isl_set_coalesce(sizes);
}
