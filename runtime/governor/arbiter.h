/* The rule for a domain that several processes share. Pure: no clock, no I/O. */
#ifndef POLLYUFC_GOVERNOR_ARBITER_H
#define POLLYUFC_GOVERNOR_ARBITER_H

#include "governor/actuator.h"

/* A process's say in each of its domains. */
struct pollyufc_vote {
  uint32_t khz;   /* The lowest limit that it accepts: 0 for any, or POLLYUFC_NO_CAP. */
  bool is_asking; /* Whether it wants the cap, and does not merely accept it. */
  bool is_pinned;
  uint32_t waiting_khz; /* What a process that casts no vote asks for if no other does, or 0. */
};

/* The votes in one domain, added up. Starts zeroed. */
struct pollyufc_vote_sum {
  uint32_t highest_khz;
  uint32_t waiting_khz;
  bool has_asker;
  bool has_pin;
};

void pollyufc_vote_sum_add(struct pollyufc_vote_sum *sum, struct pollyufc_vote vote);

/* The highest request, if anyone asks, nobody needs the full frequency and `cover` grants it.
 * Otherwise `*request` is for no cap. */
enum pollyufc_verdict pollyufc_vote_sum_decide(const struct pollyufc_vote_sum *sum,
                                               enum pollyufc_verdict cover,
                                               struct pollyufc_limit_request *request);

#endif
