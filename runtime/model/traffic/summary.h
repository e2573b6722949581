/* A region's summary: what the analysis learnt at compile time, with sizes symbolic. Its encoded
 * form lies in users' objects, so it carries a version and is read as untrusted input. */
#ifndef POLLYUFC_MODEL_TRAFFIC_SUMMARY_H
#define POLLYUFC_MODEL_TRAFFIC_SUMMARY_H

#include "model/traffic/format.h"
#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

struct pollyufc_summary;

/* The caller frees the result, which does not refer to `bytes`. */
struct pollyufc_summary *pollyufc_summary_read(const uint8_t *bytes, size_t byte_count,
                                               struct pollyufc_error *error);
void pollyufc_summary_free(struct pollyufc_summary *summary);

/* Sizes, arrays, statements and phases keep the numbers that they had in the nest. */
unsigned pollyufc_summary_size_count(const struct pollyufc_summary *summary);
unsigned pollyufc_summary_array_count(const struct pollyufc_summary *summary);
unsigned pollyufc_summary_statement_count(const struct pollyufc_summary *summary);
unsigned pollyufc_summary_phase_count(const struct pollyufc_summary *summary);
unsigned pollyufc_summary_statement_phase(const struct pollyufc_summary *summary,
                                          unsigned statement);
bool pollyufc_summary_statement_starts_phase(const struct pollyufc_summary *summary,
                                             unsigned statement);

/* Whether the analysis ran out of its quota, and kept a coarser description. */
bool pollyufc_summary_is_coarse(const struct pollyufc_summary *summary);

#endif
