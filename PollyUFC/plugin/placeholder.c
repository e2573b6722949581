/* Stands in for the analysis until that is in the tree: every summary is unreadable. */
#include "analysis/analysis.h"
#include "model/traffic/traffic.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
uint8_t *pollyufc_nest_summarize(const struct pollyufc_nest *n, unsigned long q, size_t *count,
                                 struct pollyufc_error *e) {
  *count = 1;
  return calloc(1, 1);
}
char *pollyufc_nest_describe_reuse(const struct pollyufc_nest *n, unsigned l, unsigned long q) {
  return NULL;
}
unsigned long pollyufc_analysis_default_quota(void) { return 1; }
#define WEAK __attribute__((weak))
WEAK struct pollyufc_summary *pollyufc_summary_read(const uint8_t *b, size_t c,
                                                    struct pollyufc_error *e) {
  return NULL;
}
WEAK void pollyufc_summary_free(struct pollyufc_summary *s) {}
WEAK unsigned pollyufc_summary_statement_count(const struct pollyufc_summary *s) { return 0; }
WEAK unsigned pollyufc_summary_phase_count(const struct pollyufc_summary *s) { return 0; }
WEAK unsigned pollyufc_summary_statement_phase(const struct pollyufc_summary *s, unsigned i) {
  return 0;
}
WEAK bool pollyufc_summary_statement_starts_phase(const struct pollyufc_summary *s, unsigned i) {
  return 0;
}
WEAK bool pollyufc_summary_is_coarse(const struct pollyufc_summary *s) { return 0; }
WEAK bool pollyufc_traffic_estimate(const struct pollyufc_summary *s,
                                    const struct pollyufc_execution *e,
                                    const struct pollyufc_hierarchy *h, struct pollyufc_work *w) {
  return 0;
}
