/* Index-set splitting. An innermost loop such as that of d[i][j] = f(d[i][j], d[i][k]) carries
 * dependences only through one iteration, the split point j = k. Before it and after it, the
 * iterations are independent and can be vectorised. */
#ifndef POLLYUFC_TUNING_SPLIT_H
#define POLLYUFC_TUNING_SPLIT_H

#include "tuning/scop.h"

#include <isl/union_set.h>

/* The instances of a perfect nest before, at and after the split point of its innermost loop; NULL
 * if the loop has none, or carries other dependences too. */
__isl_give isl_union_set_list *pollyufc_split_index_set(const struct pollyufc_scop *scop,
                                                        pollyufc_stmt_set set);

#endif
