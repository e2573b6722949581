/* What the library keeps about a site, or about a name given to pollyufc_region_begin. It is a
 * copy, since a site vanishes with its shared object, and is never freed. A site that is loaded
 * again finds its old record. */
#ifndef POLLYUFC_CLIENT_RECORD_H
#define POLLYUFC_CLIENT_RECORD_H

#include "client/abi.h"
#include "model/roofline/plan.h"

#include <stdatomic.h>

/* The sizes of a marked region are the bits of two doubles, which sort as the doubles do. */
enum { POLLYUFC_MARK_FLOPS, POLLYUFC_MARK_BYTES, POLLYUFC_MARK_SIZES };

enum { POLLYUFC_MAX_ANSWERS = 32 };

struct pollyufc_record {
  uint32_t phase_count; /* 0 for a region that is left alone. */
  uint32_t first_lane;  /* Each phase has a lane in each thread. */
  uint32_t size_count;
  uint32_t address_count;
  uint32_t entry_phases;

  struct pollyufc_record *next;
  uint64_t digest;
  char *function;
  char *file;
  char *size_names[POLLYUFC_MAX_SIZES];
  uint32_t phase_lines[POLLYUFC_MAX_PHASES];
  struct pollyufc_summary *summary; /* NULL for a marked region. */
  struct pollyufc_core_table core;

  const struct pollyufc_machine *machine;
  struct pollyufc_policy policy;
  uint32_t fixed_cap_khz;
  bool may_cap;

  atomic_uint thread_count;      /* Living threads that have entered it. */
  _Atomic int64_t evaluation_ns; /* What its last evaluation took. */
  /* Under pollyufc_answers_lock, the most recently used first. */
  struct pollyufc_answer *answers[POLLYUFC_MAX_ANSWERS];
};

static inline struct pollyufc_record *pollyufc_site_record(const struct pollyufc_site *site) {
  return __atomic_load_n(&site->state, __ATOMIC_ACQUIRE);
}

/* Each makes the record at the first call. NULL if the library is off. */
struct pollyufc_record *pollyufc_record_of_site(struct pollyufc_site *site);
struct pollyufc_record *pollyufc_record_of_name(const char *name);

/* A marked region's figure; 0 for one that is negative or not a number. */
double pollyufc_mark_figure(const int64_t *sizes, unsigned which);

/* A cheap upper bound on the flops plus accesses of one execution. */
double pollyufc_record_bound_operations(const struct pollyufc_record *record, const int64_t *sizes);

#endif
