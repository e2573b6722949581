/* Candidates that the tuner did not build: the original order, and Polly's schedule. */
#ifndef POLLYUFC_TUNING_BASELINE_H
#define POLLYUFC_TUNING_BASELINE_H

#include "tuning/scop.h"
#include "tuning/tuning.h"

/* The part of a schedule for one nest, without its marks. */
__isl_give isl_schedule *pollyufc_baseline_restrict(const struct pollyufc_scop *scop,
                                                    __isl_keep isl_schedule *schedule,
                                                    pollyufc_stmt_set nest);

/* The cycles for an instance of each statement as LLVM would compile the source. The estimate errs
 * on the fast side, so that a change has to be a real gain. */
void pollyufc_original_cycles(const struct pollyufc_scop *scop, pollyufc_stmt_set nest,
                              double cycles[MAX_STATEMENTS]);

/* The same for any schedule, with its innermost loops as they are. */
void pollyufc_schedule_cycles(const struct pollyufc_scop *scop, __isl_keep isl_schedule *schedule,
                              pollyufc_stmt_set nest, double cycles[MAX_STATEMENTS]);

/* Marks the parallel loops of a nest of Polly's and, with options, isolates its complete tiles. */
__isl_give isl_schedule *pollyufc_polly_refine(const struct pollyufc_scop *scop,
                                               __isl_keep isl_schedule *schedule,
                                               pollyufc_stmt_set nest,
                                               const struct pollyufc_tuning_options *options);

#endif
