/* From a schedule tree to reuse pairs and an encoded summary. */
#ifndef POLLYUFC_ANALYSIS_ANALYSIS_H
#define POLLYUFC_ANALYSIS_ANALYSIS_H

#include "analysis/nest.h"
#include "support/error.h"

#include <stddef.h>

/* The encoded summary, which the caller frees. Past `quota` isl operations the summary is a coarse
 * one. The isl context's own quota and error handling are left as they were found. */
uint8_t *pollyufc_nest_summarize(const struct pollyufc_nest *nest, unsigned long quota,
                                 size_t *byte_count, struct pollyufc_error *error);

/* The reuse pairs as isl relations, in lines of text for a person, which the caller frees. */
char *pollyufc_nest_describe_reuse(const struct pollyufc_nest *nest, unsigned line_bytes,
                                   unsigned long quota);

unsigned long pollyufc_analysis_default_quota(void);

#endif
