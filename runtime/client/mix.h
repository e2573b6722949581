/* One cap for what a thread has run lately. The curves of its short executions and of the code
 * between them are summed by time, and the slowdown limit holds for the sum. Pure functions. */
#ifndef POLLYUFC_CLIENT_MIX_H
#define POLLYUFC_CLIENT_MIX_H

#include "client/search.h"

/* A phase that the cap does not suit has ended the mix by then. It is also how long the mix's
 * request outlasts a region. */
enum { POLLYUFC_PHASE_MS = 24 };

struct pollyufc_mix_sum {
  struct pollyufc_cost_curve curve;
  /* Each includes the next. They are as measured, so what a cap slows weighs more, which errs
   * towards a higher cap. */
  double seconds;
  double region_seconds;
  double asking_seconds; /* With a curve or a fixed cap. */
  double curve_seconds;
};

enum pollyufc_trend { POLLYUFC_TREND_NONE, POLLYUFC_TREND_UP, POLLYUFC_TREND_DOWN };

/* The search of a mix is that of its curves, weighed by their time. The sums fade. */
struct pollyufc_mix_search {
  struct pollyufc_cost_curve hopeful;
  double curve_seconds;
  double urge_seconds;
  double timed_seconds_squared;

  enum pollyufc_turn turn;
  int64_t turn_end_ns;
  uint32_t trial_khz;
};

struct pollyufc_mix {
  const struct pollyufc_cost_curve *outside; /* What a second without a curve is taken to cost. */
  struct pollyufc_policy policy;
  uint32_t fixed_khz; /* The highest that a region has lately insisted on, or 0. */

  struct pollyufc_mix_sum window; /* Since the last choice. The caller adds regions to it. */
  struct pollyufc_mix_sum past;   /* Fading. */
  /* The last windows, if all have called for a change in one direction. */
  struct pollyufc_mix_sum recent;
  enum pollyufc_trend trend;
  double excess_seconds; /* What an upward trend has lost beyond what a steady mix may. */
  double debt_seconds;   /* What the thread has lost beyond the limit, and not made up since. */
  double steady_seconds; /* Since the cap last changed. */
  double credit_seconds; /* What it has left of the limit since it began, trials included. */
  struct pollyufc_mix_search search;
  struct pollyufc_cost_curve scratch;

  bool is_dense;    /* Regions filled half of the last window. */
  uint32_t cap_khz; /* 0 while regions are too rare to ask for one. */
};

void pollyufc_mix_init(struct pollyufc_mix *mix, const struct pollyufc_machine *machine,
                       const struct pollyufc_cost_curve *outside);

/* Whether work that takes `time_ratio` times as long loses more than its part of a steady mix. */
bool pollyufc_mix_is_hurt(const struct pollyufc_mix *mix, double time_ratio);

/* Notes what `seconds` have lost under the limit that was really in force. */
void pollyufc_mix_charge(struct pollyufc_mix *mix, double seconds, double time_ratio,
                         enum pollyufc_turn turn);

/* Ends the window, which had `outside_seconds` between its regions, and chooses anew. */
void pollyufc_mix_advance(struct pollyufc_mix *mix, double outside_seconds);

/* Starts the next turn, if the last is over. */
void pollyufc_mix_turn(struct pollyufc_mix *mix, int64_t now_ns);

/* One of its curves has proved wrong. */
void pollyufc_mix_forget(struct pollyufc_mix *mix);

bool pollyufc_mix_is_in_debt(const struct pollyufc_mix *mix);

/* The cap for the work in `scratch`, with room to make up the debt. A cap that lasts long needs
 * less. */
uint32_t pollyufc_mix_choose(struct pollyufc_mix *mix, const struct pollyufc_policy *policy,
                             uint32_t standing_khz, double lasting_seconds);

#endif
