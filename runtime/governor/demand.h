/* What one process asks for, judged from samples of its request table. Pure: no clock, no I/O. */
#ifndef POLLYUFC_GOVERNOR_DEMAND_H
#define POLLYUFC_GOVERNOR_DEMAND_H

#include "model/roofline/hold.h"
#include "protocol/message.h"
#include "support/clock.h"

#define POLLYUFC_SAMPLE_PERIOD_NS (2 * POLLYUFC_MS)

enum { POLLYUFC_DEMAND_SAMPLES = POLLYUFC_FALL_MS * POLLYUFC_MS / POLLYUFC_SAMPLE_PERIOD_NS + 1 };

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

/* What has been seen of a request table so far. */
struct pollyufc_table_view {
  uint32_t request_counts[POLLYUFC_TABLE_SLOTS];
  bool has_moved;    /* Since the sample before. */
  bool has_repeats;  /* Whether regions came back to back since then. */
  int64_t expiry_ns; /* When the first of the requests ends by itself. */
};

/* The highest request of the process's threads, or 0 if all are outside regions. Regions that
 * repeat back to back count as one, although a sample falls between two of them. Any bytes at all
 * are a valid request table. */
uint32_t pollyufc_request_table_sample(const struct pollyufc_request_table *table,
                                       struct pollyufc_table_view *view, int64_t elapsed_ns,
                                       int64_t now_ns);

void pollyufc_demand_observe(struct pollyufc_demand *demand, uint32_t sample_khz,
                             int64_t elapsed_ns, int64_t hold_ns);

/* Whether more of the same sample would change nothing. */
bool pollyufc_demand_is_settled(const struct pollyufc_demand *demand, uint32_t sample_khz,
                                int64_t hold_ns);

#endif
