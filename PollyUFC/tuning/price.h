/* Prices a candidate with the cache and roofline models that also choose the caps. */
#ifndef POLLYUFC_TUNING_PRICE_H
#define POLLYUFC_TUNING_PRICE_H

#include "model/roofline/roofline.h"
#include "tuning/scop.h"
#include "tuning/tuning.h"

/* The time of the statements of a schedule, from cold caches at the assumed sizes, given
 * the cycles in the core for an instance of each. Infinite if they cannot be modelled. */
struct pollyufc_prediction pollyufc_price(const struct pollyufc_scop *scop,
                                          __isl_keep isl_schedule *schedule,
                                          const struct pollyufc_packs *packs,
                                          const double cycles[MAX_STATEMENTS]);

/* The same if every access were a hit, and one thread ran them all. */
struct pollyufc_prediction pollyufc_price_core(const struct pollyufc_scop *scop,
                                               pollyufc_stmt_set nest,
                                               const double cycles[MAX_STATEMENTS]);

#endif
