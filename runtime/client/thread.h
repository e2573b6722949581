/* What each thread keeps, so that an entry shares nothing with other threads. None of it is freed:
 * the state of a thread that has ended goes to the next new one. */
#ifndef POLLYUFC_CLIENT_THREAD_H
#define POLLYUFC_CLIENT_THREAD_H

#include "client/aggregate.h"
#include "client/guest.h"
#include "client/mix.h"
#include "client/progress.h"
#include "client/size_range.h"

enum { POLLYUFC_MAX_NESTING = 16, POLLYUFC_PENDING_CURVES = 16 };

/* One thread's entries to a mark. A stretch is its own time from one inner region to the next. */
struct pollyufc_mark_history {
  uint32_t rest_count; /* So many entries are not timed. */
  int64_t balance_ns;  /* By how much its last runs were longer than is worth timing. */
  int64_t debt_ns;     /* When that turned negative. */
  int64_t stride;
  double seconds; /* Its own, until it has a curve. */
  double stretch_seconds;
  unsigned stretch_count;
  const struct pollyufc_outside *outside;
  struct pollyufc_region_curve *curve; /* NULL until it has run for a while. */
};

/* One thread's entries to one phase of a region. Of those with short sizes only one in `period` is
 * timed and looked at; the others are just counted. */
struct pollyufc_history {
  _Atomic uint32_t skipped;
  uint32_t period; /* 0 until there are short sizes. */
  uint32_t threads;
  struct pollyufc_short_sizes short_sizes;

  struct pollyufc_region_info *region;
  unsigned phase;
  bool is_counted; /* In the region's threads. */
  int64_t *values; /* Of the last entry that was looked at. */
  bool has_values;
  bool is_primed;        /* They are those of the entry before the next timed one. */
  double traffic_bytes;  /* The thread's, when this phase last ran. */
  int64_t unmodelled_ns; /* The clock less the thread's modelled time, at the same moment. */
  int64_t *timed_sizes;  /* Of the last timed entry. */
  double operations;     /* The bound for them, or 0. */
  int64_t recent_ns[2];  /* The last two times with these sizes; -1 where there is none. */
  int64_t typical_ns;    /* Of the entries with short sizes. */
  int64_t sampled_ns;    /* When the last of those that was timed ended. */
  uint64_t timed_count;
  enum pollyufc_turn turn; /* The last that it had under a cap of its own. */
  int64_t turn_ns;
  double turn_seconds; /* Between two of them. */
  struct pollyufc_match match;
  struct pollyufc_mark_history mark;
  struct pollyufc_aggregate aggregate;
};

/* The part of an execution that lies in one stage, and so under one cap. */
struct pollyufc_interval {
  unsigned phase;
  uint32_t quiet_phases;  /* A bit for each phase that a switch reaches within the interval. */
  uint32_t request_khz;   /* 0 if it asks for nothing. */
  uint32_t standing_khz;  /* Its request or else that of a region around it, or 0. */
  uint32_t applied_khz;   /* At its start. */
  double counted_seconds; /* The thread's, at its start. */
  int64_t start_ns;
  int64_t lease_end_ns; /* From then on the execution is taken to have been left. */
  enum pollyufc_turn turn;
  struct pollyufc_counted_loop loop;
  double charged_seconds; /* Its blocks that the mix has been charged for. */

  /* Set at its end. */
  int64_t end_ns;
  double seconds; /* Of each entry that it stands for. */
  bool is_last;
};

struct pollyufc_timed_execution {
  struct pollyufc_history *history;
  struct pollyufc_region_info *region;
  uintptr_t stack; /* The position of the code that entered it. */
  uint64_t serial;
  struct pollyufc_match match;
  int64_t expected_ns;
  bool is_long;    /* Long enough to pay for a change of frequency by itself. */
  bool is_sample;  /* Of entries that are mostly skipped. */
  uint32_t weight; /* The entries that it stands for. */
  int64_t start_ns;
  struct pollyufc_interval interval;
  struct pollyufc_region_key key;
  /* To each phase, as switches tell them: in this interval, and in the earlier ones. */
  struct {
    uint64_t now;
    uint64_t earlier;
  } visits[POLLYUFC_MAX_PHASES];
};

/* A mark that a thread is in. Its own time is what no region, wait or inner mark takes. A short
 * mark within a loop is absorbed: the loop's iterations are the steadier unit, so the loop is timed
 * and capped with it. The rest of the members are not for those. */
struct pollyufc_open_mark {
  struct pollyufc_history *entries; /* To its site, from anywhere. */
  struct pollyufc_history *history; /* For a long one, only of those from within the same marks. */
  uintptr_t stack;
  unsigned threads;
  int64_t start_ns;
  int64_t own_ns;
  struct pollyufc_counted_loop loop;
  struct pollyufc_open_mark *owner; /* The one that has absorbed it, or itself. */

  bool is_alone; /* Its stretches pay for a cap of its own. Otherwise it is part of the mix. */
  double stretch_seconds;
  /* Of its present block, or the whole execution. */
  enum pollyufc_turn turn;
  uint32_t request_khz;
  struct pollyufc_exposure span;
  double late_seconds;    /* Not yet in the span. */
  double charged_seconds; /* Of the span, to the mix. */
  bool is_scattered;
};

/* Marks lie around all timed executions: one that is entered within a region is part of that. */
struct pollyufc_marks {
  unsigned depth;
  int64_t counted_ns; /* The time up to then has been given to them. */
  int64_t waited_ns;  /* The thread's, at that moment. */
  int64_t skipped_ns; /* In regions that were not timed, and still to be taken off. */
  int64_t tended_ns;
  struct pollyufc_open_mark open[POLLYUFC_MAX_NESTING]; /* The innermost last. */
};

/* The time since the thread's mix last chose, and what the mix has to forget in time. */
struct pollyufc_window {
  int64_t start_ns;
  int64_t start_cpu_ns;
  double start_counted_seconds;
  uint32_t applied_khz;   /* At its start. */
  double region_seconds;  /* Of all windows. */
  double unknown_seconds; /* In marks without a known curve, which count as outside. */
  double stolen_seconds;  /* In regions, without a CPU. */
  int64_t shared_end_ns;  /* Until then the thread is taken to share its CPU. */
  /* What the mix gets at the end, so that a curve is added once for many executions. */
  struct pollyufc_pending {
    const struct pollyufc_region_curve *curve;
    double known_seconds;
    double seconds;
  } pending[POLLYUFC_PENDING_CURVES];
  unsigned outside_threads;
  int64_t policy_end_ns;
  int64_t fixed_end_ns;
};

/* What the thread has last asked for. The trace reads it from any thread. */
struct pollyufc_request {
  _Atomic uint32_t khz; /* 0 for nothing. */
  _Atomic int64_t since_ns;
  _Atomic int64_t until_ns;
  _Atomic int64_t capped_ns; /* For which earlier ones have asked for a cap. */
};

struct pollyufc_thread {
  unsigned depth;
  uint32_t history_capacity;
  struct pollyufc_history **histories;

  struct pollyufc_thread *next;
  atomic_bool has_ended;
  int id; /* 0 in the empty one. */
  uint64_t serial;
  uint32_t random;
  double traffic_bytes; /* That its regions have moved from and to DRAM. */
  int64_t modelled_ns;  /* The time of those regions. */
  int64_t wait_ns;      /* From when it waits; 0 outside a wait. */
  int64_t waited_ns;    /* In all its waits, and for the library's own work. */
  struct pollyufc_request request;
  struct pollyufc_window window;
  const struct pollyufc_machine *mix_machine; /* Of its first region that may be capped. */
  struct pollyufc_mix mix;
  struct pollyufc_aggregates aggregates;
  struct pollyufc_marks *marks;                 /* NULL until it has entered one. */
  struct pollyufc_timed_execution executions[]; /* The innermost last. */
};

/* A shared, empty one before the thread's first region. */
extern POLLYUFC_HIDDEN POLLYUFC_THREAD_LOCAL struct pollyufc_thread *pollyufc_this_thread;

/* All of them, for the slow path. */
extern POLLYUFC_HIDDEN struct pollyufc_thread *pollyufc_threads;

/* NULL if it is not made yet. A signal handler may grow the table between the two loads. */
static inline struct pollyufc_history *
pollyufc_thread_history(const struct pollyufc_thread *thread,
                        const struct pollyufc_region_info *region, uint32_t phase) {
  uint32_t index = region->first_history + phase;
  if (index >= thread->history_capacity)
    return NULL;
  atomic_signal_fence(memory_order_acquire);
  return thread->histories[index];
}

/* The innermost mark, or NULL. */
static inline struct pollyufc_open_mark *
pollyufc_thread_mark(const struct pollyufc_thread *thread) {
  struct pollyufc_marks *marks = thread->marks;
  return marks && marks->depth ? &marks->open[marks->depth - 1] : NULL;
}

/* The shorter of the last two times, since one may hold a page fault or a preemption; or -1. */
static inline int64_t pollyufc_history_usual_ns(const struct pollyufc_history *history) {
  const int64_t *recent_ns = history->recent_ns;
  return recent_ns[1] >= 0 && recent_ns[1] < recent_ns[0] ? recent_ns[1] : recent_ns[0];
}

/* The time that it has spent in regions and waits, with each moment counted once. */
static inline double pollyufc_thread_counted_seconds(const struct pollyufc_thread *thread) {
  return thread->window.region_seconds + thread->waited_ns * 1e-9;
}

/* For how long a thread has asked for a cap, up to now. */
int64_t pollyufc_request_capped_ns(const struct pollyufc_request *request, int64_t now_ns);

/* Has `end` called when a thread that has a state ends. It must call pollyufc_thread_end. */
void pollyufc_threads_watch(void (*end)(void *unused));
void pollyufc_threads_unwatch(void);

/* Makes this thread's state, if there is memory. For the slow path. */
void pollyufc_thread_adopt(void);

/* Makes this thread's state and its histories for a region, as far as memory allows. For the slow
 * path. */
void pollyufc_thread_prepare(struct pollyufc_region_info *region);

void pollyufc_thread_end(void);

/* What `match` predicts for an execution's finished interval; NAN without an estimate. */
struct pollyufc_figures pollyufc_interval_figures(const struct pollyufc_timed_execution *execution,
                                                  const struct pollyufc_match *match);

#endif
