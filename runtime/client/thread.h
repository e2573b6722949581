/* What each thread keeps, so that an entry shares nothing with other threads. */
#ifndef POLLYUFC_CLIENT_THREAD_H
#define POLLYUFC_CLIENT_THREAD_H

#include "client/answer.h"
#include "client/box.h"
#include "client/guest.h"
#include "client/pace.h"
#include "client/tally.h"

enum { POLLYUFC_MAX_DEPTH = 16 };

/* One thread's entries to one phase of a region. Of the entries in its box only one in `period` is
 * timed and looked at; the others are just counted. */
struct pollyufc_lane {
  _Atomic uint32_t skipped;
  uint32_t period; /* 0 until the box is set. */
  uint32_t threads;
  struct pollyufc_box box;

  struct pollyufc_record *record;
  int64_t *values; /* Of the last entry that was looked at. */
  bool has_values;
  bool is_primed;       /* They are those of the entry before the next timed one. */
  double traffic_bytes; /* The thread's, when this lane last ran. */
  int64_t *timed_sizes; /* Of the last timed entry. */
  int64_t recent_ns[2]; /* The last two times with these sizes; -1 where there is none. */
  int64_t typical_ns;   /* Of the entries in the box. */
  int64_t timed_ns;     /* When the last of those that was timed ended. */
  struct pollyufc_answer *answer;
  struct pollyufc_tally tally;
};

/* A timed execution that has not ended. A leg is its part within one stage. */
struct pollyufc_frame {
  struct pollyufc_lane *lane;
  const struct pollyufc_record *record;
  uintptr_t stack; /* Where its caller's stack stood. */
  uint64_t serial;
  struct pollyufc_answer *answer; /* May be NULL. */
  enum pollyufc_fit fit;
  double scale; /* From the answer's figures to this execution's. */
  bool is_long; /* Long enough to pay for a change of frequency by itself. */
  bool in_box;
  uint32_t weight; /* The entries that it stands for. */
  uint32_t threads;
  int64_t start_ns;

  unsigned leg_phase;
  int64_t leg_start_ns;
  uint32_t request_khz; /* 0 if it asks for nothing. */
  uint32_t applied_khz; /* At the leg's start. */
  /* To each phase, as switches tell them: in this leg, and in the earlier ones. */
  uint64_t visits[POLLYUFC_MAX_PHASES];
  uint64_t earlier_visits[POLLYUFC_MAX_PHASES];
};

struct pollyufc_thread {
  unsigned depth;
  uint32_t lane_capacity;
  struct pollyufc_lane **lanes;

  /* Held while the thread is in the library, against its signal handlers and the process's exit. */
  atomic_bool is_taken;
  struct pollyufc_thread *next;
  uint64_t serial;
  uint32_t random;
  double traffic_bytes; /* That its regions have moved from and to DRAM. */
  struct pollyufc_pace pace;
  struct pollyufc_tallies tallies;
  struct pollyufc_frame frames[POLLYUFC_MAX_DEPTH];
};

/* NULL before the thread's first region. */
extern __attribute__((
    visibility("hidden"))) POLLYUFC_THREAD_LOCAL struct pollyufc_thread *pollyufc_this_thread;

/* NULL if it is not made yet. `thread` may be NULL. */
static inline struct pollyufc_lane *pollyufc_thread_lane(const struct pollyufc_thread *thread,
                                                         const struct pollyufc_record *record,
                                                         uint32_t phase) {
  uint32_t index = record->first_lane + phase;
  return thread && index < thread->lane_capacity ? thread->lanes[index] : NULL;
}

static inline bool pollyufc_thread_take(struct pollyufc_thread *thread) {
  return !atomic_exchange_explicit(&thread->is_taken, true, memory_order_acquire);
}

static inline void pollyufc_thread_give(struct pollyufc_thread *thread) {
  atomic_store_explicit(&thread->is_taken, false, memory_order_release);
}

/* Makes this thread's state and its lanes for a region, as far as memory allows. */
void pollyufc_thread_prepare(struct pollyufc_record *record);

/* Forgets the other threads, and what the parent has yet to trace. */
void pollyufc_threads_after_fork(void);

/* Writes what all threads have yet to trace. Call it in a detour. */
void pollyufc_threads_finish(void);

#endif
