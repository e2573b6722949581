/* One piece of a summary while it is put together: plain integer rows, read from isl objects.
 * model/traffic/format.h says what a piece is. */
#ifndef POLLYUFC_ANALYSIS_MATRIX_H
#define POLLYUFC_ANALYSIS_MATRIX_H

#include "analysis/nest.h"
#include "model/traffic/format.h"

#include <isl/aff.h>

enum {
  FIRST_SIZE_COLUMN = POLLYUFC_MAX_VARIABLES,
  CONSTANT_COLUMN = FIRST_SIZE_COLUMN + POLLYUFC_MAX_SIZES,
  COLUMN_COUNT,
};

struct pollyufc_row {
  int64_t at[COLUMN_COUNT];
};

struct pollyufc_variable {
  /* A quotient is floor(numerator / denominator). Other variables have the denominator 0. */
  struct pollyufc_row numerator;
  int64_t denominator;
  /* A step of this variable moves the iterators in `moved` by `pitch`. */
  uint32_t moved;
  int64_t pitch;
};

/* A step that isl or the format's limits defeat sets `failed`, and later steps are harmless. */
struct pollyufc_matrix {
  const struct pollyufc_nest *nest;
  bool failed;
  unsigned iterator_count, variable_count, domain_variable_count;
  unsigned constraint_count, domain_constraint_count;
  struct pollyufc_variable variables[POLLYUFC_MAX_VARIABLES];
  struct pollyufc_row constraints[POLLYUFC_MAX_CONSTRAINTS];
};

/* The first variables are the domain's iterators. If there is an extension, which maps the outer
 * loops to instances, these loops' counters come next. */
void pollyufc_matrix_start(struct pollyufc_matrix *matrix, __isl_keep isl_basic_set *domain,
                           __isl_keep isl_basic_map *extension);

/* A function of the iterators. Adds a variable for each new quotient in it. */
struct pollyufc_row pollyufc_matrix_read(struct pollyufc_matrix *matrix, __isl_keep isl_aff *aff);

/* The same, but a remainder such as i mod 8 becomes a variable of its own: the ranges of i and of
 * floor(i / 8) would not tell how small it is. */
struct pollyufc_row pollyufc_matrix_read_subscript(struct pollyufc_matrix *matrix,
                                                   __isl_keep isl_aff *aff);

/* Which iterators a step of the row's value moves, and by a multiple of what. */
void pollyufc_matrix_motion(const struct pollyufc_matrix *matrix, const struct pollyufc_row *row,
                            uint32_t *moved, int64_t *pitch);

#endif
