/* What the tests of the model and of its calibration share. */
#ifndef POLLYUFC_TEST_UNIT_ROOFLINE_CHECK_H
#define POLLYUFC_TEST_UNIT_ROOFLINE_CHECK_H

#include "model/profile/machine.h"

#include <math.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define assert_within(actual, expected, share)                                                     \
  check_within((actual), (expected), (share), #actual, __LINE__)
#define assert_near(actual, expected) assert_within(actual, expected, 1e-9)

static inline void check_within(double actual, double expected, double share, const char *name,
                                int line) {
  if (!(fabs(actual - expected) <= share * fabs(expected)))
    fail_msg("line %d: %s is %.10g, not %.10g", line, name, actual, expected);
}

static inline void assert_mentions(const struct pollyufc_error *error, const char *words) {
  if (!strstr(error->message, words))
    fail_msg("'%s' lacks '%s'", error->message, words);
}

static inline struct pollyufc_machine machine_named(const char *name) {
  struct pollyufc_machine machine;
  struct pollyufc_error error;
  if (!pollyufc_machine_load(name, &machine, &error))
    fail_msg("%s", error.message);
  return machine;
}

static inline struct pollyufc_machine machine_parsed(const char *text) {
  struct pollyufc_machine machine;
  struct pollyufc_error error;
  if (!pollyufc_machine_parse(text, "test.ini", &machine, &error))
    fail_msg("%s", error.message);
  return machine;
}

/* The paper's model: no overlap, a miss penalty of 64/f + 32 ns with f in GHz, hit times of 0.5 ns
 * and 4 ns, and U = 10 f watts. The balance at 2 GHz is 40 GFLOP/s over 4 GB/s, or 10. */
#define PAPER_PROFILE                                                                              \
  "[machine]\nname = paper\ncores = 4\nline_bytes = 64\n"                                          \
  "[core]\nclock_ghz = 2\ncore_gflops = 10\nsocket_gflops = 40\noverlap = 0\n"                     \
  "[uncore]\nmin_ghz = 1\nmax_ghz = 2\nstep_ghz = 0.25\nchange_ms = 1\n"                           \
  "[power]\nconstant_watts = 20\ncores_watts = 30\nuncore_idle_watts = 0\n"                        \
  "uncore_busy_watts = 1:10, 2:20\n"                                                               \
  "[L1]\nsize = 32K\nways = 8\ncore_gb_per_s = 16\n"                                               \
  "[L2]\nsize = 1M\nways = 16\ncore_gb_per_s = 16\n"                                               \
  "[dram]\ncore_gb_per_s = 1:0.666666666666667, 2:1\n"

#endif
