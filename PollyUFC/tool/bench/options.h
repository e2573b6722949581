/* The choices of `pollyufc bench`. An option beats the environment, which beats the suite. */
#ifndef POLLYUFC_TOOL_BENCH_OPTIONS_H
#define POLLYUFC_TOOL_BENCH_OPTIONS_H

#include "tool/bench/comparison.h"

/* As typed: NULL for what was not given. */
struct pollyufc_bench_options {
  char *suite, *output, *kernels, *variants, *baseline, *reference;
  char *size, *samples, *timeout, *clock, *flags, *arguments, *launcher;
  char **additions, **defines;
  gboolean runtime_sizes, simulate, build_only, restart, strict, list, json;
};

/* Fails after a message. Clear the options in either case. */
bool pollyufc_bench_options_parse(struct pollyufc_bench_options *options, int argc, char **argv);
void pollyufc_bench_options_clear(struct pollyufc_bench_options *options);

/* Fills in all but the source of counts. The terms borrow from the options, from the suite and
 * from `pool`, an array that frees its lists with g_strfreev. */
bool pollyufc_bench_terms_make(struct pollyufc_bench_terms *terms,
                               const struct pollyufc_bench_options *options,
                               const struct pollyufc_suite *suite, GPtrArray *pool,
                               struct pollyufc_error *error);

typedef struct pollyufc_bench_options pollyufc_bench_options;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pollyufc_bench_options, pollyufc_bench_options_clear)

#endif
