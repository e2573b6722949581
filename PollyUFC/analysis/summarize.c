#include "analysis/analysis.h"

#include "analysis/encoder.h"
#include "analysis/quota.h"
#include "analysis/walk.h"
#include "model/traffic/summary.h"

#include <stdlib.h>

/* isl counts allocations and pivots, some ten million in a second. */
enum { DEFAULT_QUOTA = 500000, COARSE_QUOTA = 200000, LEAST_STATEMENT_QUOTA = 10000 };

unsigned long pollyufc_analysis_default_quota(void) { return DEFAULT_QUOTA; }

static bool check_count(unsigned count, unsigned limit, const char *things,
                        struct pollyufc_error *error) {
  return count <= limit ||
         pollyufc_fail(error, "the nest has %u %s; the model takes %u", count, things, limit);
}

static bool check_nest(const struct pollyufc_nest *nest, struct pollyufc_error *error) {
  if (!nest->schedule)
    return pollyufc_fail(error, "the nest has no schedule");
  return check_count(nest->size_count, POLLYUFC_MAX_SIZES, "sizes", error) &&
         check_count(nest->array_count, POLLYUFC_MAX_ARRAYS, "arrays", error) &&
         check_count(nest->statement_count, POLLYUFC_MAX_STATEMENTS, "statements", error) &&
         check_count(nest->phase_count, POLLYUFC_MAX_PHASES, "phases", error);
}

/* The reader has the last word on what fits the format. */
static bool is_readable(const char *bytes, size_t byte_count, struct pollyufc_error *error) {
  struct pollyufc_summary *summary =
      pollyufc_summary_read((const uint8_t *)bytes, byte_count, error);
  bool readable = summary;
  pollyufc_summary_free(summary);
  return readable;
}

static uint8_t *encode(const struct pollyufc_nest *nest, bool is_coarse, size_t *byte_count,
                       struct pollyufc_error *error) {
  char *bytes = NULL;
  pollyufc_fail(error, "there is no memory for the nest's summary");
  FILE *out = open_memstream(&bytes, byte_count);
  if (!out)
    return NULL;
  pollyufc_encode_header(out, nest, is_coarse);
  unsigned long quota = LEAST_STATEMENT_QUOTA + COARSE_QUOTA / (nest->statement_count + 1);
  bool ok =
      is_coarse ? pollyufc_walk_statements(out, nest, quota) : pollyufc_walk_schedule(out, nest);
  pollyufc_encode_end(out);
  if (fclose(out) == 0 && ok && is_readable(bytes, *byte_count, error))
    return (uint8_t *)bytes;
  free(bytes);
  return NULL;
}

uint8_t *pollyufc_nest_summarize(const struct pollyufc_nest *nest, unsigned long quota,
                                 size_t *byte_count, struct pollyufc_error *error) {
  if (!check_nest(nest, error))
    return NULL;
  struct pollyufc_quota saved = pollyufc_quota_begin(isl_schedule_get_ctx(nest->schedule), quota);
  uint8_t *bytes = encode(nest, false, byte_count, error);
  if (!bytes)
    bytes = encode(nest, true, byte_count, error);
  pollyufc_quota_end(saved);
  return bytes;
}
