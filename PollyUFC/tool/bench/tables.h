/* The results (results.h) for a spreadsheet and for a terminal. */
#ifndef POLLYUFC_TOOL_BENCH_TABLES_H
#define POLLYUFC_TOOL_BENCH_TABLES_H

#include "support/error.h"

#include <jansson.h>

/* A row for each kernel and variant, then one with the geometric means of each variant. */
bool pollyufc_results_write_csv(const json_t *results, const char *path,
                                struct pollyufc_error *error);

void pollyufc_results_print(const json_t *results);

#endif
