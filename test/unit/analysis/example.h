/* Nests written in isl's notation.
 *
 * The sizes are n, m and ld. Statements are S, T and U, with one flop each. Arrays are A to D, of
 * doubles, and their rows have ld elements. */
#ifndef POLLYUFC_TEST_ANALYSIS_EXAMPLE_H
#define POLLYUFC_TEST_ANALYSIS_EXAMPLE_H

#include "analysis/analysis.h"
#include "model/traffic/traffic.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <math.h>

enum { EXAMPLE_SIZES = 3, EXAMPLE_STATEMENTS = 3, EXAMPLE_ARRAYS = 4, EXAMPLE_ACCESSES = 8 };

#define assert_near(value, expected, share)                                                        \
  assert_float_equal(value, expected, (share) * (expected))

struct example_text {
  /* In isl's YAML, with ' for its quotes and $ for the list of sizes. */
  const char *schedule;
  /* Such as "S[i] -> A[i + 1]"; a write starts with "=". */
  const char *accesses[EXAMPLE_ACCESSES];
};

struct example {
  isl_ctx *ctx;
  isl_id *sizes[EXAMPLE_SIZES];
  struct pollyufc_array arrays[EXAMPLE_ARRAYS];
  struct pollyufc_statement statements[EXAMPLE_STATEMENTS];
  struct pollyufc_access accesses[EXAMPLE_STATEMENTS][EXAMPLE_ACCESSES];
  struct pollyufc_nest nest;
};

void example_create(struct example *example, const struct example_text *text);
void example_destroy(struct example *example);

/* The caller frees these two. */
struct pollyufc_summary *example_summarize(const struct example *example, unsigned long quota);
struct pollyufc_summary *example_summary(const struct example_text *text);

struct pollyufc_hierarchy example_caches(const char *text);

/* The statements' work added up, with the threads of the first. */
struct pollyufc_work example_estimate(const struct pollyufc_summary *summary,
                                      struct pollyufc_execution execution,
                                      struct pollyufc_hierarchy hierarchy);

#endif
