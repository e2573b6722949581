/* What one process asks for, judged from samples of its request table. Pure: no clock, no I/O. */
#ifndef POLLYUFC_GOVERNOR_DEMAND_H
#define POLLYUFC_GOVERNOR_DEMAND_H

#include "model/roofline/hold.h"
#include "protocol/message.h"
#include "support/clock.h"

#define POLLYUFC_SAMPLE_PERIOD_NS (2 * POLLYUFC_MS)

/* A lower request has stood for a hold when it is the second highest of these. */
enum { POLLYUFC_DEMAND_SAMPLES = POLLYUFC_HOLD_MS * POLLYUFC_MS / POLLYUFC_SAMPLE_PERIOD_NS + 1 };

enum { POLLYUFC_MAX_WAITERS = 64 };

/* Zeroed, it is that of a process outside any region. */
struct pollyufc_demand {
  /* Grows inside regions and shrinks outside, between nothing and the hold. */
  int64_t credit_ns;
  /* Set when the credit is full, and cleared when it is spent. */
  bool is_engaged;
  unsigned next;
  uint32_t recent_khz[POLLYUFC_DEMAND_SAMPLES]; /* The last samples that were inside regions. */
  uint32_t khz;                                 /* The second highest of them, or 0. */
};

/* How long a process has waited. Zeroed, it is that of one at work. */
struct pollyufc_waiting {
  int64_t credit_ns; /* Grows in waits, and shrinks twice as fast between them. */
  int64_t single_ns; /* In the present wait. */
  int64_t idle_ns;   /* Since its last request. */
};

/* What has been seen of a request table so far. */
struct pollyufc_table_view {
  uint32_t post_counts[POLLYUFC_TABLE_SLOTS];
  bool has_moved;    /* Since the sample before. */
  int64_t expiry_ns; /* When the first of the requests ends by itself. */
  unsigned waiter_count;
  int32_t waiters[POLLYUFC_MAX_WAITERS]; /* The first threads that wait. */
};

/* The highest request of the process's threads that do not wait, or 0 if there is none. Any bytes
 * at all are a valid request table. */
uint32_t pollyufc_request_table_sample(const struct pollyufc_request_table *table,
                                       struct pollyufc_table_view *view, int64_t now_ns);

void pollyufc_demand_observe(struct pollyufc_demand *demand, uint32_t sample_khz,
                             int64_t elapsed_ns, int64_t hold_ns);

/* Whether more of the same sample would change nothing. */
bool pollyufc_demand_is_settled(const struct pollyufc_demand *demand, uint32_t sample_khz,
                                int64_t hold_ns);

void pollyufc_waiting_observe(struct pollyufc_waiting *waiting,
                              const struct pollyufc_table_view *view, uint32_t sample_khz,
                              int64_t elapsed_ns);

/* Whether the process has waited for so long that it casts no vote. */
bool pollyufc_waiting_abstains(const struct pollyufc_waiting *waiting);

/* Whether a longer wait would change nothing. */
bool pollyufc_waiting_is_settled(const struct pollyufc_waiting *waiting);

/* What it then asks for if all wait: the cap that it had, and in the end any. */
uint32_t pollyufc_waiting_khz(const struct pollyufc_waiting *waiting,
                              const struct pollyufc_demand *demand);

#endif
