/* What the clock has shown of one piece of work: how much longer it takes at each point of a curve
 * than at the top. Pure functions, on a fixed amount of memory. */
#ifndef POLLYUFC_CLIENT_EVIDENCE_H
#define POLLYUFC_CLIENT_EVIDENCE_H

#include "model/roofline/cap.h"

enum { POLLYUFC_KEPT_STEPS = 32, POLLYUFC_KEPT_ROUNDS = 128 };

/* Some units of like work, run mostly under one limit. */
struct pollyufc_timing {
  unsigned point;
  double depth; /* The mean of pollyufc_depth over its time. */
  double seconds;
  double units;
};

/* The logarithm of a unit's time. */
struct pollyufc_level {
  uint64_t serial; /* Of its timing; 0 for none. */
  unsigned point;
  float depth;
  float value;
};

/* All zero at the start. A step is the change from one timing to the next at the same point, and
 * tells of noise and drift. A round compares a timing with a neighbour at the top. The rings keep
 * the latest, and their counts say how many there have been. */
struct pollyufc_evidence {
  uint64_t timing_count;
  struct pollyufc_level last;
  struct pollyufc_level reference; /* The last at the top. */
  uint64_t compared_points;        /* A bit for each that has had its round after that one. */
  struct pollyufc_level usual[3];  /* At the points that were last seen, the latest first. */
  int shift_count;                 /* Timings in a row above what is usual, or below if negative. */
  unsigned shift_point;
  int dissent_count; /* The same for rounds, against the earlier ones. */

  uint64_t odd_serial; /* Of the last timing that was far longer than usual. */
  double odd_seconds;  /* These two fade. */
  double seconds;

  uint64_t step_count;
  float steps[POLLYUFC_KEPT_STEPS];
  double drift; /* For each timing. */
  double noise; /* The standard deviation of a step. */

  uint64_t round_count;
  uint64_t round_serial; /* Of the timing that ended the last. */
  float rounds[POLLYUFC_KEPT_ROUNDS];
  uint8_t round_points[POLLYUFC_KEPT_ROUNDS];
  unsigned restart_count;
};

/* Slowdowns are shares of the time at the top. */
struct pollyufc_clock_finding {
  unsigned round_count; /* With 0 the rest is unset. */
  bool is_firm;         /* There are enough to move a cap. */
  double slowdown;
  double error;     /* Its standard error. */
  double low, high; /* It lies between them. */
};

/* Each includes the one before. */
enum pollyufc_news {
  POLLYUFC_NEWS_NONE,
  POLLYUFC_NEWS_FINDING, /* Some finding has changed. */
  POLLYUFC_NEWS_DOUBT,   /* The work may have. */
};

/* How much longer a cycle of the uncore is at a point than at the top. */
static inline double pollyufc_depth(const struct pollyufc_cost_curve *range, unsigned point) {
  return (double)range->max_khz / pollyufc_cost_curve_khz(range, point) - 1;
}

enum pollyufc_news pollyufc_evidence_add(struct pollyufc_evidence *evidence,
                                         const struct pollyufc_cost_curve *range,
                                         struct pollyufc_timing timing);

/* Later timings are of another unit of the same work, so the rounds still hold. */
void pollyufc_evidence_change_unit(struct pollyufc_evidence *evidence);

/* They are of other work. */
void pollyufc_evidence_restart(struct pollyufc_evidence *evidence);

bool pollyufc_evidence_knows_noise(const struct pollyufc_evidence *evidence);

struct pollyufc_clock_finding pollyufc_evidence_find(const struct pollyufc_evidence *evidence,
                                                     unsigned point);

/* The share of the time that may run on the uncore's clock in rare, long timings. The findings say
 * nothing of it. */
double pollyufc_evidence_odd_share(const struct pollyufc_evidence *evidence);

#endif
