/* What the library keeps about a site, or about a name given to pollyufc_region_begin. It is a
 * copy, since a site vanishes with its shared object, and is never freed. A site that is loaded
 * again finds its old region. */
#ifndef POLLYUFC_CLIENT_REGION_H
#define POLLYUFC_CLIENT_REGION_H

#include "client/abi.h"
#include "model/library/estimate.h"
#include "model/roofline/plan.h"

#include <stdatomic.h>

/* The sizes of a marked region are the bits of two doubles, which sort as the doubles do. */
enum { POLLYUFC_MARK_FLOPS, POLLYUFC_MARK_BYTES, POLLYUFC_MARK_SIZES };

/* Who wants an estimate. Each has its own, and its own budget, so that tracing changes no cap. */
enum pollyufc_purpose { POLLYUFC_FOR_CHOICE, POLLYUFC_FOR_TRACE, POLLYUFC_PURPOSES };

/* Where a region's figures come from. */
enum pollyufc_source {
  POLLYUFC_SOURCE_MODEL,
  POLLYUFC_SOURCE_LIBRARY,
  POLLYUFC_SOURCE_MARKED,
  POLLYUFC_SOURCE_LEARNED
};

/* What only the region of a pollyufc_mark has. */
struct pollyufc_mark_info {
  uint32_t gate;         /* Objects read it, so it is accessed by the builtins. */
  atomic_uint off_count; /* Times that it has been turned off since it last ran long. */
  atomic_uint context_count;
  char *reason;
  char *advice;
  _Atomic uint64_t count; /* These two are of its timed entries, and for the trace. */
  _Atomic int64_t own_ns;
};

struct pollyufc_region_info {
  uint32_t phase_count;   /* 0 for a region that is left alone. */
  uint32_t first_history; /* Each phase has a history in each thread. */
  uint32_t size_count;
  uint32_t address_count;
  uint32_t entry_phases;

  struct pollyufc_region_info *next;  /* In its bucket. */
  struct pollyufc_region_info *older; /* Of all. */
  uint64_t hash;
  const char *functions[POLLYUFC_MAX_PHASES];
  const char *files[POLLYUFC_MAX_PHASES];
  char *size_names[POLLYUFC_MAX_SIZES];
  uint32_t phase_lines[POLLYUFC_MAX_PHASES];
  enum pollyufc_source source;
  struct pollyufc_summary *summary; /* NULL unless the source is the model. */
  struct pollyufc_bound_trends trends;
  struct pollyufc_core_table core;
  struct pollyufc_routine routine; /* Of a library call. */
  struct pollyufc_mark_info mark;

  const struct pollyufc_machine *machine;
  struct pollyufc_policy policy;
  uint32_t fixed_cap_khz;
  bool may_cap;

  atomic_uint thread_count; /* Living threads that have entered it. */
  struct pollyufc_region_estimate *_Atomic estimates[POLLYUFC_PURPOSES];
  struct pollyufc_region_curve *curves;
  _Atomic int64_t evaluation_ns[POLLYUFC_PURPOSES]; /* What the last of each took to make. */
};

/* These two serve the fast path, and give NULL for a region that is not known yet. */
static inline struct pollyufc_region_info *pollyufc_site_region(const struct pollyufc_site *site) {
  return __atomic_load_n(&site->state, __ATOMIC_ACQUIRE);
}

struct pollyufc_region_info *pollyufc_name_region(const char *name);

/* Each finds the region or makes it, and may give NULL. */
struct pollyufc_region_info *pollyufc_site_register(struct pollyufc_site *site);
struct pollyufc_region_info *pollyufc_name_register(const char *name);

/* The same for the site of a library call. The region is named for `symbol`. */
void pollyufc_call_site_register(struct pollyufc_site *site, const char *symbol);

/* The same for a mark, whose gate becomes the region's. */
struct pollyufc_region_info *pollyufc_mark_register(struct pollyufc_mark *mark);

/* A copy of a mark's region, with curves of its own, for its entries from within certain other
 * marks. It is the region itself once there are too many. */
struct pollyufc_region_info *pollyufc_mark_context(struct pollyufc_region_info *region,
                                                   uint64_t outer_hash);

/* Any thread may walk from it to the older ones. */
struct pollyufc_region_info *pollyufc_newest_region(void);

/* A marked region's figure; 0 for one that is negative or not a number. */
double pollyufc_mark_figure(const int64_t *sizes, unsigned which);

/* A cheap upper bound on the flops plus accesses of one execution. */
double pollyufc_region_bound_operations(const struct pollyufc_region_info *region,
                                        const int64_t *sizes);

#endif
