/* Flat subscripts such as a[1000 * i + j] with a run-time bound on j. Past 1000 columns, one row
 * runs into the next, and those dependences forbid every other order of the loops. */
#ifndef POLLYUFC_TUNING_ROWS_H
#define POLLYUFC_TUNING_ROWS_H

#include "tuning/input.h"

/* The sizes at which some of these dependences tie iterators by the length of a row:
 * [m] -> { : m > 1000 } for { S[i, j] -> S[i + 1, j - 1000] : 1000 <= j < m }. */
__isl_give isl_set *pollyufc_row_crossing_sizes(__isl_keep isl_union_map *dependences);

/* The sizes at which no row runs into the next. NULL if none ever does, or if that would leave no
 * sizes at which the loops are long. */
__isl_give isl_set *pollyufc_assume_rows_apart(const struct pollyufc_tuning_input *input);

/* The sizes at which no loop is longer than the rows that it walks. This needs no dependences, and
 * makes those of a stencil far cheaper to find. */
__isl_give isl_set *pollyufc_sizes_within_rows(const struct pollyufc_tuning_input *input);

#endif
