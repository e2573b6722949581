/* The tuner's reasoning, as text for a person. */
#ifndef POLLYUFC_TUNING_DEBUG_H
#define POLLYUFC_TUNING_DEBUG_H

#include "model/roofline/roofline.h"
#include "tuning/candidate.h"

void pollyufc_debug_nest(FILE *out, const struct pollyufc_scop *scop, pollyufc_stmt_set nest);
void pollyufc_debug_candidate(FILE *out, const struct pollyufc_scop *scop,
                              const struct pollyufc_candidate *candidate,
                              const struct pollyufc_prediction *price);

#endif
