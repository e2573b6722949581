/* Where a traced process's wall time goes, under which limits, and what those change in its time
 * and energy. Each moment counts once, however many threads there are. It only listens. */
#ifndef POLLYUFC_CLIENT_SHARES_H
#define POLLYUFC_CLIENT_SHARES_H

#include "client/thread.h"

/* A span of time under the limits that were in force. */
struct pollyufc_span_cost {
  uint32_t applied_khz; /* For the longest part of it; 0 for no cap. */
  double capped_seconds;
  unsigned change_count;
  struct pollyufc_effect effect;
};

/* `truth` is the curve of a second of what ran, or NULL. */
struct pollyufc_span_cost pollyufc_span_cost(const struct pollyufc_cost_curve *truth,
                                             int64_t start_ns, int64_t end_ns);

struct pollyufc_shares {
  int64_t start_ns; /* Of the trace. */
  double seconds;   /* Since then. */
  double modelled_seconds;
  double waiting_seconds;
  double asked_seconds;
  double in_force_seconds;
  struct pollyufc_effect effect;
  double outside_watts; /* Without a cap; 0 before the first region. */
  unsigned threads;     /* Of the largest team. */
};

/* For the slow path. The first starts over, also in the child of a fork. */
void pollyufc_shares_reset(void);
void pollyufc_shares_note_machine(const struct pollyufc_machine *machine);
struct pollyufc_shares pollyufc_shares_read(void);

/* The rest run within a call. */

/* Accounts for the time up to now. */
void pollyufc_shares_advance(int64_t now_ns);

/* A thread has entered its outermost execution, or left it. */
void pollyufc_shares_note_inside(struct pollyufc_thread *thread, bool is_inside, int64_t now_ns);

/* An interval has ended, which stands for these amounts. */
void pollyufc_shares_note_interval(const struct pollyufc_thread *thread,
                                   const struct pollyufc_timed_execution *execution,
                                   const struct pollyufc_amounts *amounts);

/* The true curve of code without an estimate; NULL before the first region. */
const struct pollyufc_cost_curve *pollyufc_shares_outside_truth(void);

/* A thread's wait has begun or ended. This one may run on the fast path. */
void pollyufc_shares_note_wait(const struct pollyufc_thread *thread);

#endif
