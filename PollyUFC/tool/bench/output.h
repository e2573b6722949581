/* Reads what a benchmark program prints. */
#ifndef POLLYUFC_TOOL_BENCH_OUTPUT_H
#define POLLYUFC_TOOL_BENCH_OUTPUT_H

#include "support/error.h"

/* Whether two texts have the same words, with numbers equal within a tolerance. That is relative to
 * the expected number or, if greater, to the mean magnitude of the unbroken run of numbers that it
 * stands in: an element that cancels to nearly zero keeps the rounding errors of its terms. If not,
 * `difference` says where. */
bool pollyufc_outputs_agree(const char *expected, const char *actual, double tolerance,
                            struct pollyufc_error *difference);

/* The value of the last word NAME=VALUE, or NAN. */
double pollyufc_output_figure(const char *text, const char *name);

/* The line of a failed command's messages that is most likely to say why; it may be empty. The
 * caller frees the result. */
char *pollyufc_output_cause(const char *text);

#endif
