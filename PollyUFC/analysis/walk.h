/* Cuts a nest's statements into convex pieces, in the order of its schedule tree. */
#ifndef POLLYUFC_ANALYSIS_WALK_H
#define POLLYUFC_ANALYSIS_WALK_H

#include "analysis/nest.h"

#include <stdio.h>

/* The member of the next band that a node marks as parallel; negative if it is no such mark. */
int pollyufc_parallel_member(__isl_keep isl_schedule_node *node);

/* Writes the pieces. Fails where isl fails, and where the nest exceeds a limit of the format. */
bool pollyufc_walk_schedule(FILE *out, const struct pollyufc_nest *nest);

/* Writes each statement as a loop nest of its own, in its original order, with no more than `quota`
 * operations for each attempt at a statement. Leaves out what it cannot describe, and fails only
 * without memory. */
bool pollyufc_walk_statements(FILE *out, const struct pollyufc_nest *nest, unsigned long quota);

#endif
