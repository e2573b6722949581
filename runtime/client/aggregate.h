/* Executions that wait to be traced. Those of one phase and thread are added up until the trace's
 * grain of time has passed, so millions of them make few events. */
#ifndef POLLYUFC_CLIENT_AGGREGATE_H
#define POLLYUFC_CLIENT_AGGREGATE_H

#include "client/estimates.h"
#include "client/exposure.h"

/* What adds up over executions. NAN where it is not known. */
struct pollyufc_amounts {
  double seconds;
  struct pollyufc_figures predicted;
  struct pollyufc_effect effect;
};

/* What the trace notes of one interval. */
struct pollyufc_observation {
  int64_t start_ns;
  int64_t end_ns;
  struct pollyufc_amounts amounts;
  int thread_id;
  uint32_t threads;
  uint32_t request_khz;   /* 0 if it asked for nothing. */
  uint32_t model_cap_khz; /* 0 without an estimate. */
  uint32_t applied_khz;   /* For most of it; 0 for no cap. */
  const char *reason;     /* Why that is not what it asked for, or NULL. */
  const char *bound;      /* NULL without an estimate. */
  int64_t request_end_ns; /* Until when the request outlasts it. */
  bool goes_on;           /* It is a block of a loop, and no execution of its own. */
  bool is_scattered;      /* Other regions lie within it, and are not part of it. */
  bool is_warm;
  bool is_scaled; /* Its figures come from an estimate for other sizes. */
};

struct pollyufc_aggregate {
  const struct pollyufc_region_info *region;
  unsigned phase;
  int64_t *sizes;
  struct pollyufc_match match; /* The trace's own. */
  struct pollyufc_observation last;

  bool is_waiting;
  struct pollyufc_aggregate *next;
  uint64_t count;
  int64_t start_ns;
  struct pollyufc_amounts total;
  bool is_estimated; /* Not every execution was timed and evaluated. */
  bool sizes_vary;
  bool is_merged;
  /* The caps that held for most of its time, by a running majority vote. */
  uint32_t request_khz;
  uint32_t applied_khz;
  const char *reason;
  double lead_seconds;
};

/* Those of one thread. */
struct pollyufc_aggregates {
  atomic_uint access;  /* Between the thread and the process's exit. */
  unsigned generation; /* Those from before a fork are the parent's to write. */
  struct pollyufc_aggregate *newest;
  int64_t written_ns;
  int merged_track; /* 0 until it has one. */
  int64_t merged_end_ns;
  bool is_inside; /* These two are as the shares have counted the thread. */
  bool is_marked;
};

/* Adds an interval that stands for `count` executions. */
void pollyufc_aggregate_add(struct pollyufc_aggregates *aggregates,
                            struct pollyufc_aggregate *aggregate,
                            const struct pollyufc_observation *observation, const int64_t *sizes,
                            uint32_t count);

/* Adds `count` executions like the last. */
void pollyufc_aggregate_repeat(struct pollyufc_aggregates *aggregates,
                               struct pollyufc_aggregate *aggregate, uint32_t count);

/* Empties the list, and returns what waited in it, the oldest first. */
struct pollyufc_aggregate *pollyufc_aggregates_take(struct pollyufc_aggregates *aggregates);

#endif
