/* The results as JSON. The same file is what an interrupted run goes on from. */
#ifndef POLLYUFC_TOOL_BENCH_RESULTS_H
#define POLLYUFC_TOOL_BENCH_RESULTS_H

#include "tool/bench/comparison.h"

#include <jansson.h>

enum { POLLYUFC_RESULTS_FORMAT = 1 };

/* The caller owns the result. */
json_t *pollyufc_results_json(const struct pollyufc_comparison *comparison);

/* The file results.EXTENSION in the comparison's folder. The caller frees the result. */
char *pollyufc_results_path(const struct pollyufc_comparison *comparison, const char *extension);

/* Saves the progress: in results.json, or beside it while that holds earlier results. */
bool pollyufc_results_save(const struct pollyufc_comparison *comparison,
                           struct pollyufc_error *error);

/* Puts the finished results in the place of earlier ones. */
bool pollyufc_results_commit(struct pollyufc_comparison *comparison, struct pollyufc_error *error);

/* Takes over what an unfinished run of the same comparison left, and sets `resumed` if there was
 * one. Unless it is to `restart`, fails rather than let an unfinished run of another, or a foreign
 * file, be overwritten. */
bool pollyufc_results_resume(struct pollyufc_comparison *comparison, bool restart, bool *resumed,
                             struct pollyufc_error *error);

#endif
