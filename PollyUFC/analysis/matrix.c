#include "analysis/matrix.h"

#include "model/traffic/integers.h"

#include <isl/constraint.h>
#include <isl/space.h>
#include <isl/val.h>
#include <math.h>
#include <string.h>

/* Implied constraints only help, so those past these limits are left out. */
enum { MAX_IMPLIED_CONSTRAINTS = 24, MAX_COMBINED_COEFFICIENT = 1 << 16 };

/* Where the dimensions of an isl function lie among the variables. */
struct placement {
  unsigned first_count; /* The first dimensions are variables from `first` on; the rest from 0. */
  unsigned first;
};

static int last_variable(const struct pollyufc_row *row) {
  int column = POLLYUFC_MAX_VARIABLES - 1;
  while (column >= 0 && row->at[column] == 0)
    column--;
  return column;
}

static struct pollyufc_row negate(struct pollyufc_row row) {
  for (unsigned i = 0; i < COLUMN_COUNT; i++)
    row.at[i] = -row.at[i];
  return row;
}

/* Requires that the row be at least 0. Of two parallel constraints, the tighter stays. */
static void constrain(struct pollyufc_matrix *matrix, const struct pollyufc_row *row) {
  for (unsigned i = matrix->domain_constraint_count; i < matrix->constraint_count; i++) {
    struct pollyufc_row *other = &matrix->constraints[i];
    if (memcmp(other->at, row->at, CONSTANT_COLUMN * sizeof *row->at) == 0) {
      other->at[CONSTANT_COLUMN] = min64(other->at[CONSTANT_COLUMN], row->at[CONSTANT_COLUMN]);
      return;
    }
  }
  if (matrix->constraint_count == POLLYUFC_MAX_CONSTRAINTS)
    matrix->failed = true;
  else
    matrix->constraints[matrix->constraint_count++] = *row;
}

static void constrain_between(struct pollyufc_matrix *matrix, struct pollyufc_row row, int64_t low,
                              int64_t high) {
  struct pollyufc_row opposite = negate(row);
  row.at[CONSTANT_COLUMN] -= low;
  opposite.at[CONSTANT_COLUMN] += high;
  constrain(matrix, &row);
  constrain(matrix, &opposite);
}

void pollyufc_matrix_motion(const struct pollyufc_matrix *matrix, const struct pollyufc_row *row,
                            uint32_t *moved, int64_t *pitch) {
  *moved = 0;
  *pitch = 0;
  for (unsigned i = 0; i < matrix->variable_count; i++) {
    if (row->at[i] == 0)
      continue;
    *moved |= matrix->variables[i].moved;
    *pitch = gcd64(*pitch, matrix->variables[i].pitch);
  }
}

/* The variable that equals floor(numerator / denominator). */
static unsigned find_quotient(struct pollyufc_matrix *matrix, const struct pollyufc_row *numerator,
                              int64_t denominator) {
  for (unsigned i = 0; i < matrix->variable_count; i++)
    if (matrix->variables[i].denominator == denominator &&
        memcmp(&matrix->variables[i].numerator, numerator, sizeof *numerator) == 0)
      return i;
  if (matrix->failed || matrix->variable_count == POLLYUFC_MAX_VARIABLES) {
    matrix->failed = true;
    return 0;
  }
  struct pollyufc_variable quotient = {*numerator, denominator, 0, 0};
  pollyufc_matrix_motion(matrix, numerator, &quotient.moved, &quotient.pitch);
  if (quotient.pitch <= POLLYUFC_MAX_COEFFICIENT / denominator)
    quotient.pitch *= denominator;
  unsigned index = matrix->variable_count++;
  matrix->variables[index] = quotient;
  struct pollyufc_row remainder = *numerator;
  remainder.at[index] = -denominator;
  constrain_between(matrix, remainder, 0, denominator - 1);
  return index;
}

/* The integer `value` times `factor`, saturated at `limit`. */
static int64_t read_integer(struct pollyufc_matrix *matrix, __isl_take isl_val *value,
                            int64_t factor, int64_t limit) {
  if (factor != 1)
    value = isl_val_mul_ui(value, factor);
  int64_t integer = 0;
  if (isl_val_is_int(value) != isl_bool_true)
    matrix->failed = true;
  else if (isl_val_cmp_si(value, limit) > 0 || isl_val_cmp_si(value, -limit) < 0)
    integer = isl_val_sgn(value) * limit;
  else
    integer = isl_val_get_num_si(value);
  isl_val_free(value);
  return integer;
}

static int64_t read_coefficient(struct pollyufc_matrix *matrix, __isl_take isl_val *value,
                                int64_t factor) {
  int64_t coefficient = read_integer(matrix, value, factor, POLLYUFC_MAX_COEFFICIENT / 2);
  matrix->failed |= abs64(coefficient) == POLLYUFC_MAX_COEFFICIENT / 2;
  return coefficient;
}

/* Most are 0, and isl allocates each value that it gives. */
static int64_t read_term(struct pollyufc_matrix *matrix, __isl_keep isl_aff *aff,
                         enum isl_dim_type type, int position, int64_t factor) {
  if (isl_aff_coefficient_sgn(aff, type, position) == 0)
    return 0;
  return read_coefficient(matrix, isl_aff_get_coefficient_val(aff, type, position), factor);
}

static unsigned size_column(struct pollyufc_matrix *matrix, __isl_keep isl_aff *aff,
                            unsigned position) {
  isl_space *space = isl_aff_get_domain_space(aff);
  isl_id *id = isl_space_get_dim_id(space, isl_dim_param, position);
  unsigned size = 0;
  while (size < matrix->nest->size_count && matrix->nest->sizes[size] != id)
    size++;
  isl_id_free(id);
  isl_space_free(space);
  matrix->failed |= size == matrix->nest->size_count;
  return FIRST_SIZE_COLUMN + size;
}

static struct pollyufc_row read_floor(struct pollyufc_matrix *matrix, __isl_keep isl_aff *aff,
                                      struct placement placement);

static void add_quotient(struct pollyufc_matrix *matrix, struct pollyufc_row *row,
                         __isl_take isl_aff *argument, struct placement placement,
                         int64_t coefficient) {
  struct pollyufc_row quotient = read_floor(matrix, argument, placement);
  isl_aff_free(argument);
  for (unsigned i = 0; i < COLUMN_COUNT; i++) {
    __int128 sum = row->at[i] + (__int128)coefficient * quotient.at[i];
    int64_t limit = (i == CONSTANT_COLUMN ? POLLYUFC_MAX_CONSTANT : POLLYUFC_MAX_COEFFICIENT) / 2;
    if (sum > limit || sum < -limit)
      matrix->failed = true;
    else
      row->at[i] = (int64_t)sum;
  }
}

/* isl makes j - floor((11j + 11) / 12) of floor(j / 12) when it turns a relation into a function.
 * This undoes that, so that a subscript has the same quotient as its loop. */
static struct pollyufc_row divide(struct pollyufc_matrix *matrix, struct pollyufc_row numerator,
                                  int64_t denominator) {
  bool is_mirrored = denominator > 2 && numerator.at[CONSTANT_COLUMN] == denominator - 1;
  for (unsigned i = 0; i < COLUMN_COUNT; i++)
    is_mirrored &= numerator.at[i] == 0 || numerator.at[i] == denominator - 1;
  struct pollyufc_row result = {{0}};
  for (unsigned i = 0; is_mirrored && i < COLUMN_COUNT; i++)
    result.at[i] = numerator.at[i] = i != CONSTANT_COLUMN && numerator.at[i] != 0;
  result.at[find_quotient(matrix, &numerator, denominator)] += is_mirrored ? -1 : 1;
  return result;
}

/* The floor of a function with rational coefficients. */
static struct pollyufc_row read_floor(struct pollyufc_matrix *matrix, __isl_keep isl_aff *aff,
                                      struct placement placement) {
  struct pollyufc_row row = {{0}};
  int64_t scale = read_coefficient(matrix, isl_aff_get_denominator_val(aff), 1);
  matrix->failed |= scale <= 0;
  if (matrix->failed)
    return row;
  row.at[CONSTANT_COLUMN] =
      read_integer(matrix, isl_aff_get_constant_val(aff), scale, POLLYUFC_MAX_CONSTANT / 2);
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_in); i++) {
    unsigned dimension = i;
    unsigned column = dimension < placement.first_count ? placement.first + dimension
                                                        : dimension - placement.first_count;
    if (column >= matrix->variable_count)
      matrix->failed = true;
    else
      row.at[column] = read_term(matrix, aff, isl_dim_in, i, scale);
  }
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_param); i++) {
    int64_t value = read_term(matrix, aff, isl_dim_param, i, scale);
    if (value != 0)
      row.at[size_column(matrix, aff, i)] = value;
  }
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_div) && !matrix->failed; i++) {
    int64_t value = read_term(matrix, aff, isl_dim_div, i, scale);
    if (value != 0)
      add_quotient(matrix, &row, isl_aff_get_div(aff, i), placement, value);
  }
  if (scale == 1)
    return row;
  return divide(matrix, row, scale);
}

struct pollyufc_row pollyufc_matrix_read(struct pollyufc_matrix *matrix, __isl_keep isl_aff *aff) {
  return read_floor(matrix, aff, (struct placement){0, 0});
}

/* Whether the row stays within constant bounds, which it does if replacing each quotient by the
 * exact ratio cancels all iterators and sizes. */
static bool is_remainder(const struct pollyufc_matrix *matrix, const struct pollyufc_row *row,
                         struct pollyufc_range *range) {
  double rest[COLUMN_COUNT];
  for (unsigned i = 0; i < COLUMN_COUNT; i++)
    rest[i] = (double)row->at[i];
  double below = 0;
  double above = 0;
  for (unsigned i = matrix->variable_count; i-- > 0;) {
    const struct pollyufc_variable *variable = &matrix->variables[i];
    if (variable->denominator == 0 || rest[i] == 0)
      continue;
    double weight = rest[i] / (double)variable->denominator;
    *(weight > 0 ? &below : &above) -= weight * (double)(variable->denominator - 1);
    rest[i] = 0;
    for (unsigned k = 0; k < COLUMN_COUNT; k++)
      rest[k] += weight * (double)variable->numerator.at[k];
  }
  const double slack = 1e-9;
  for (unsigned i = 0; i < CONSTANT_COLUMN; i++)
    if (fabs(rest[i]) > slack * slack)
      return false;
  double low = ceil(rest[CONSTANT_COLUMN] + below - slack);
  double high = floor(rest[CONSTANT_COLUMN] + above + slack);
  if (low >= high || low < -0x1p30 || high > 0x1p30)
    return false;
  *range = (struct pollyufc_range){(int64_t)low, (int64_t)high};
  return true;
}

struct pollyufc_row pollyufc_matrix_read_subscript(struct pollyufc_matrix *matrix,
                                                   __isl_keep isl_aff *aff) {
  struct pollyufc_row row = pollyufc_matrix_read(matrix, aff);
  struct pollyufc_range range;
  if (matrix->failed || last_variable(&row) < (int)matrix->iterator_count ||
      !is_remainder(matrix, &row, &range))
    return row;
  struct pollyufc_row alone = {{0}};
  alone.at[find_quotient(matrix, &row, 1)] = 1;
  constrain_between(matrix, alone, range.low, range.high);
  return alone;
}

struct constraint_reader {
  struct pollyufc_matrix *matrix;
  struct placement placement;
};

static isl_stat read_constraint(__isl_take isl_constraint *constraint, void *user) {
  struct constraint_reader *reader = user;
  isl_aff *aff = isl_constraint_get_aff(constraint);
  struct pollyufc_row row = read_floor(reader->matrix, aff, reader->placement);
  if (isl_constraint_is_equality(constraint) == isl_bool_true)
    constrain_between(reader->matrix, row, 0, 0);
  else
    constrain(reader->matrix, &row);
  isl_aff_free(aff);
  isl_constraint_free(constraint);
  return reader->matrix->failed ? isl_stat_error : isl_stat_ok;
}

static void read_constraints(struct pollyufc_matrix *matrix, __isl_keep isl_basic_set *set,
                             struct placement placement) {
  struct constraint_reader reader = {matrix, placement};
  matrix->failed |= isl_basic_set_foreach_constraint(set, read_constraint, &reader) < 0;
}

/* The sum of a lower and an upper bound of a variable in which it cancels. Fails if that would have
 * large coefficients, or no variable at all. */
static bool eliminate(const struct pollyufc_row *lower, const struct pollyufc_row *upper,
                      unsigned variable, struct pollyufc_row *sum) {
  int64_t common = gcd64(lower->at[variable], upper->at[variable]);
  for (unsigned i = 0; i < COLUMN_COUNT; i++) {
    __int128 value = (__int128)lower->at[i] * (-upper->at[variable] / common) +
                     (__int128)upper->at[i] * (lower->at[variable] / common);
    int64_t limit = i == CONSTANT_COLUMN ? POLLYUFC_MAX_CONSTANT / 2 : MAX_COMBINED_COEFFICIENT;
    if (value > limit || value < -limit)
      return false;
    sum->at[i] = (int64_t)value;
  }
  return last_variable(sum) >= 0;
}

/* Bounds each variable by earlier ones, as a loop nest does, by Fourier-Motzkin elimination. isl
 * drops such bounds where they are implied: 0 <= j < i has none below i. */
static void add_implied_bounds(struct pollyufc_matrix *matrix) {
  unsigned limit =
      min64(matrix->constraint_count + MAX_IMPLIED_CONSTRAINTS, POLLYUFC_MAX_CONSTRAINTS);
  for (int variable = (int)matrix->variable_count - 1; variable > 0; variable--) {
    unsigned count = matrix->constraint_count;
    for (unsigned i = 0; i < count; i++) {
      const struct pollyufc_row *lower = &matrix->constraints[i];
      if (lower->at[variable] <= 0 || last_variable(lower) != variable)
        continue;
      for (unsigned k = 0; k < count && matrix->constraint_count < limit; k++) {
        const struct pollyufc_row *upper = &matrix->constraints[k];
        struct pollyufc_row sum;
        if (upper->at[variable] < 0 && last_variable(upper) == variable &&
            eliminate(lower, upper, variable, &sum))
          constrain(matrix, &sum);
      }
    }
  }
}

/* An insertion sort, which unlike qsort gives the same order with every C library. */
static void sort_constraints(struct pollyufc_matrix *matrix) {
  for (unsigned i = 1; i < matrix->constraint_count; i++) {
    struct pollyufc_row row = matrix->constraints[i];
    int last = last_variable(&row);
    unsigned place = i;
    for (; place > 0 && last_variable(&matrix->constraints[place - 1]) > last; place--)
      matrix->constraints[place] = matrix->constraints[place - 1];
    matrix->constraints[place] = row;
  }
}

void pollyufc_matrix_start(struct pollyufc_matrix *matrix, __isl_keep isl_basic_set *domain,
                           __isl_keep isl_basic_map *extension) {
  isl_size iterators = isl_basic_set_dim(domain, isl_dim_set);
  isl_size counters = extension ? isl_basic_map_dim(extension, isl_dim_in) : 0;
  matrix->failed = iterators < 0 || counters < 0 || iterators + counters > POLLYUFC_MAX_VARIABLES;
  matrix->iterator_count = matrix->variable_count = matrix->domain_variable_count = 0;
  matrix->constraint_count = matrix->domain_constraint_count = 0;
  if (matrix->failed)
    return;
  matrix->iterator_count = iterators;
  matrix->variable_count = iterators + counters;
  for (unsigned i = 0; i < matrix->variable_count; i++) {
    uint32_t moved = i < matrix->iterator_count ? UINT32_C(1) << i : (UINT64_C(1) << iterators) - 1;
    matrix->variables[i] = (struct pollyufc_variable){.moved = moved, .pitch = 1};
  }
  read_constraints(matrix, domain, (struct placement){0, 0});
  if (extension) {
    isl_basic_set *pairs = isl_basic_map_wrap(isl_basic_map_copy(extension));
    read_constraints(matrix, pairs, (struct placement){counters, iterators});
    isl_basic_set_free(pairs);
  }
  add_implied_bounds(matrix);
  sort_constraints(matrix);
  matrix->domain_variable_count = matrix->variable_count;
  matrix->domain_constraint_count = matrix->constraint_count;
}
