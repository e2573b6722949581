/* Executions that wait to be traced. Those of one lane are added up until the trace's grain of time
 * has passed, so millions of them make few events. */
#ifndef POLLYUFC_CLIENT_TALLY_H
#define POLLYUFC_CLIENT_TALLY_H

#include "client/answer.h"

/* What adds up over executions. NAN where it is not known. */
struct pollyufc_amounts {
  double seconds;
  struct pollyufc_figures predicted;
  double simulated_seconds;
  double simulated_joules;
};

/* One timed leg of an execution. */
struct pollyufc_leg {
  int64_t start_ns;
  int64_t end_ns;
  struct pollyufc_amounts amounts;
  uint32_t threads;
  uint32_t request_khz;   /* 0 if it asked for nothing. */
  uint32_t model_cap_khz; /* 0 without an answer. */
  const char *bound;      /* NULL without an answer. */
  bool is_warm;
  bool is_scaled; /* Its figures come from an answer for other sizes. */
};

struct pollyufc_tally {
  const struct pollyufc_record *record;
  unsigned phase;
  int64_t *sizes;
  struct pollyufc_leg last;

  struct pollyufc_tally *next; /* Among those that wait. */
  uint64_t count;              /* 0 if it does not wait. */
  int64_t start_ns;
  struct pollyufc_amounts total;
  bool is_estimated; /* Not every execution was timed and evaluated. */
  bool sizes_vary;
};

/* Those of one thread. */
struct pollyufc_tallies {
  int thread_id;
  struct pollyufc_tally *first;
  struct pollyufc_tally *last;
  int64_t written_ns;
  int64_t merged_end_ns; /* Where its track of merged events ends. */
};

/* Adds a leg that stands for `count` executions, and writes what is due. */
void pollyufc_tally_add(struct pollyufc_tallies *tallies, struct pollyufc_tally *tally,
                        const struct pollyufc_leg *leg, const int64_t *sizes, uint32_t count);

/* Adds `count` executions like the last. */
void pollyufc_tally_repeat(struct pollyufc_tallies *tallies, struct pollyufc_tally *tally,
                           uint32_t count);

/* Call it in a detour. */
void pollyufc_tallies_write(struct pollyufc_tallies *tallies);

void pollyufc_tallies_forget(struct pollyufc_tallies *tallies);

#endif
