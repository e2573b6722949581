/* Proves that the addresses of a jammed loop do not overlap, so that LLVM may keep values in
 * registers even where rows have a run-time length, or where all accesses are parts of one array.
 */
#ifndef POLLYUFC_TUNING_OVERLAP_H
#define POLLYUFC_TUNING_OVERLAP_H

#include "tuning/kernel.h"
#include "tuning/tuning.h"

/* Sets `stored_addresses` and `reloads` for the loop over a loop body's complete blocks, if the
 * proof succeeds. */
void pollyufc_prove_no_overlap(const struct pollyufc_kernel *kernel, pollyufc_stmt_set loop_body,
                               __isl_keep isl_union_set *instances,
                               struct pollyufc_loop_facts *facts);

#endif
