/* A program that slows down by curves that the runtime is not told, under a governor that takes its
 * time. */
#ifndef POLLYUFC_TEST_UNIT_CLIENT_SLOWED_H
#define POLLYUFC_TEST_UNIT_CLIENT_SLOWED_H

#include "sites.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEP_KHZ = 100000, POINTS = (HIGHEST_KHZ - LOWEST_KHZ) / STEP_KHZ + 1 };

/* What the lowest cap costs, and how it gets there. */
struct truth {
  enum { BY_PERIOD, BY_FREQUENCY, BY_KNEE } shape;
  double slowdown;
};

static const struct truth FREE = {BY_PERIOD, 0}, SOME = {BY_PERIOD, 0.12}, MUCH = {BY_PERIOD, 0.8};

static double truth_slowdown(struct truth truth, uint32_t cap_khz) {
  double khz = cap_khz ? cap_khz : HIGHEST_KHZ;
  if (truth.shape == BY_KNEE)
    return fmax(0, (1 + truth.slowdown) * LOWEST_KHZ / khz - 1);
  double way = (HIGHEST_KHZ - khz) / (HIGHEST_KHZ - LOWEST_KHZ);
  return truth.slowdown * way * (truth.shape == BY_PERIOD ? LOWEST_KHZ / khz : 1);
}

static uint32_t best_khz(struct truth truth) {
  uint32_t khz = LOWEST_KHZ;
  while (truth_slowdown(truth, khz) > 0.05)
    khz += STEP_KHZ;
  return khz;
}

/* Some work, and the time that it has had under each limit. */
struct phase {
  struct truth truth;
  struct pollyufc_mark mark;
  double seconds[POINTS];
};

static struct {
  unsigned short random[3];
  double plain_ns; /* What the run would have taken without a cap. */
  int64_t start_ns;
  char name[32];
} run;

static void run_start(unsigned seed) {
  static unsigned count;
  fake.now_ns += INT64_C(100000) * MS + (int64_t)seed * 7777 * MS;
  fake_thread_reset();
  run.random[0] = run.random[1] = run.random[2] = seed * 7919;
  run.plain_ns = 0;
  run.start_ns = fake.now_ns;
  snprintf(run.name, sizeof run.name, "run %u", ++count);
}

static double run_slowdown(void) { return (double)(fake.now_ns - run.start_ns) / run.plain_ns - 1; }

static double normal(void) {
  return sqrt(-2 * log(1 - erand48(run.random))) * cos(2 * M_PI * erand48(run.random));
}

static void phase_init(struct phase *phase, struct truth truth) {
  *phase = (struct phase){.truth = truth, .mark = {.site = site_make(run.name, "")}};
  phase->mark.site.summary = NULL;
  phase->mark.gate = &phase->mark.site.version;
}

static void phase_work(struct phase *phase, double ns) {
  run.plain_ns += ns;
  while (ns >= 1) {
    double step_ns = (double)fake_governor_step();
    double ratio = 1 + truth_slowdown(phase->truth, fake.applied_khz);
    step_ns = fmin(step_ns, ns * ratio);
    ns -= step_ns / ratio;
    fake.now_ns += (int64_t)step_ns;
    phase->seconds[fake.applied_khz ? (fake.applied_khz - LOWEST_KHZ) / STEP_KHZ : POINTS - 1] +=
        step_ns * 1e-9;
  }
}

/* These three are the code that the plugin emits. */
#define MARK_ENTER(mark) (*(mark)->gate ? pollyufc_mark_enter(mark, 1) : 0)
#define LOOP_COUNT(site, left) ((left) = (left) == 1 ? pollyufc_progress(site) : (left) - 1)
#define MARK_EXIT(mark, left) ((left) > 0 ? pollyufc_mark_exit(mark) : (void)0)

__attribute__((noinline)) static void phase_call(struct phase *phase, double ns) {
  int64_t left = MARK_ENTER(&phase->mark);
  phase_work(phase, ns);
  MARK_EXIT(&phase->mark, left);
}

static void phase_forget(struct phase *phase) { memset(phase->seconds, 0, sizeof phase->seconds); }

static uint32_t phase_usual_khz(const struct phase *phase) {
  unsigned most = 0;
  for (unsigned i = 0; i < POINTS; i++)
    most = phase->seconds[i] > phase->seconds[most] ? i : most;
  return LOWEST_KHZ + most * STEP_KHZ;
}

static double phase_capped_share(const struct phase *phase) {
  double seconds = 0;
  for (unsigned i = 0; i < POINTS; i++)
    seconds += phase->seconds[i];
  return 1 - phase->seconds[POINTS - 1] / seconds;
}

#endif
