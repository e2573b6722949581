/* Distributes a loop nest into kernels, keeping shared only the loops that its cycles of
 * dependences need. A distribution knows nothing of the caches yet. */
#ifndef POLLYUFC_TUNING_DISTRIBUTION_H
#define POLLYUFC_TUNING_DISTRIBUTION_H

#include "tuning/kernel.h"

enum pollyufc_part_kind {
  POLLYUFC_PART_STATEMENT,
  POLLYUFC_PART_LOOP, /* The source's loop at `level`, around `inside`. */
  POLLYUFC_PART_KERNEL,
};

/* One of a list of parts that run one after the other. */
struct pollyufc_part {
  enum pollyufc_part_kind kind;
  pollyufc_stmt_set set;
  unsigned level;
  double cycles; /* Of this part alone. */
  struct pollyufc_kernel kernel;
  struct pollyufc_part *inside;
  struct pollyufc_part *next;
};

/* Remembers the bands that it has looked for, and the last nest's parts. Only `scop` starts set. */
struct pollyufc_distributor {
  const struct pollyufc_scop *scop;
  enum pollyufc_freedom freedom;
  struct pollyufc_known_band *bands;
  pollyufc_stmt_set last_nest;
  const struct pollyufc_part *last_parts[POLLYUFC_MAY_PACK + 1];
};

/* NULL if the set has no such band. */
const struct pollyufc_band *pollyufc_distributor_band(struct pollyufc_distributor *distributor,
                                                      pollyufc_stmt_set set, unsigned level,
                                                      enum pollyufc_band_kind kind);

/* The distribution of a whole nest that needs the fewest cycles; NULL on an error. */
const struct pollyufc_part *pollyufc_distribute(struct pollyufc_distributor *distributor,
                                                pollyufc_stmt_set nest,
                                                enum pollyufc_freedom freedom);

/* The kernel that holds a statement, or NULL. */
const struct pollyufc_kernel *pollyufc_parts_kernel(const struct pollyufc_part *part,
                                                    unsigned statement);

/* Whether the loop at `level` carries a dependence within the set. */
bool pollyufc_stmts_is_carried(const struct pollyufc_scop *scop, pollyufc_stmt_set set,
                               unsigned level);

#endif
