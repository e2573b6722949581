/* Where a traced process's wall time goes, under which limits, and what those change in its time
 * and energy. Each moment counts once, however many threads there are. It only listens. */
#ifndef POLLYUFC_CLIENT_SHARES_H
#define POLLYUFC_CLIENT_SHARES_H

#include "client/thread.h"

struct pollyufc_shares {
  int64_t start_ns; /* Of the trace. */
  double seconds;   /* Since then. */
  double modelled_seconds;
  double learned_seconds;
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

/* The same for its outermost mark. */
void pollyufc_shares_note_marked(struct pollyufc_thread *thread, bool is_marked, int64_t now_ns);

/* A block or an execution of a mark has ended. */
void pollyufc_shares_note_mark(const struct pollyufc_open_mark *mark);

/* An interval has ended, which stands for these amounts. */
void pollyufc_shares_note_interval(const struct pollyufc_thread *thread,
                                   const struct pollyufc_timed_execution *execution,
                                   const struct pollyufc_amounts *amounts);

/* The library holds a thread up. That time belongs to the region, mark or other code around the
 * call. But after a moment it is spent on the trace's file, the governor or a CPU, and no cap
 * stretches it. */
void pollyufc_shares_begin_delay(const struct pollyufc_thread *thread, int64_t now_ns);
void pollyufc_shares_end_delay(const struct pollyufc_thread *thread, int64_t now_ns);

/* The true curve of code without an estimate; NULL before the first region. */
const struct pollyufc_cost_curve *pollyufc_shares_outside_truth(void);

/* A thread's wait has begun or ended. This one may run on the fast path. */
void pollyufc_shares_note_wait(const struct pollyufc_thread *thread);

#endif
