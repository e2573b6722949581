/* When work leaves its cap, to be timed at the top or at a lower cap on trial. Pure functions. */
#ifndef POLLYUFC_CLIENT_SEARCH_H
#define POLLYUFC_CLIENT_SEARCH_H

#include "client/belief.h"

enum pollyufc_turn { POLLYUFC_TURN_STANDING, POLLYUFC_TURN_REFERENCE, POLLYUFC_TURN_TRIAL };

/* Where the search for one curve's cap stands. */
struct pollyufc_search {
  double idle_turns;     /* Since it last got anywhere. */
  unsigned lowest_point; /* That has had a finding, and that has been the cap. */
  unsigned lowest_cap_point;
  bool is_settled; /* No trial could gain more than a step. */
};

/* Takes note of a revision, after which these are the best points of the safe and hopeful curves.
 */
void pollyufc_search_follow(struct pollyufc_search *search, const struct pollyufc_belief *belief,
                            enum pollyufc_news news, unsigned cap_point, unsigned trial_point);

/* Whether times vary so much that no search could end. */
bool pollyufc_search_is_hopeless(const struct pollyufc_evidence *evidence);

/* The share of turns that should be references. A unit of the work takes `unit_seconds`. */
double pollyufc_search_urge(const struct pollyufc_search *search,
                            const struct pollyufc_belief *belief,
                            const struct pollyufc_evidence *evidence, bool has_model,
                            double unit_seconds);

/* Turns are cut from the clock, in slots of 2 to this power nanoseconds: at most `seconds`. */
unsigned pollyufc_slot_bits(double seconds);

enum pollyufc_turn pollyufc_turn_next(enum pollyufc_turn last, double urge, int64_t slot,
                                      bool has_trial);

/* Whether what is left of the slowdown limit pays for a trial of `seconds`. */
bool pollyufc_trial_is_affordable(const struct pollyufc_policy *policy, double credit_seconds,
                                  double seconds);

#endif
