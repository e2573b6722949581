/* The measurements at the top uncore frequency. */
#include "tool/calibrate/calibration.h"
#include "tool/support/statistics.h"
#include "tool/support/units.h"

#include <glib.h>
#include <math.h>

static double rate_measure(struct pollyufc_calibration *calibration,
                           enum pollyufc_microbench_kind kind, unsigned level, bool on_all_cores) {
  struct pollyufc_microbench microbench = {
      .kind = kind, .level = level, .on_all_cores = on_all_cores};
  return pollyufc_calibration_sample(calibration, microbench, 1).per_second;
}

static void figure_set(struct pollyufc_calibration *calibration, double *field, double value) {
  *field = value;
  pollyufc_calibration_mark(calibration, field);
}

/* Scales a curve whose value at the top is `old` to `value`. Its shape stays an assumption. */
static void curve_set_top(struct pollyufc_calibration *calibration, struct pollyufc_curve *curve,
                          double old, double value) {
  if (curve->count < 2 || old <= 0) {
    *curve = (struct pollyufc_curve){.count = 1, .values = {value}};
    pollyufc_calibration_mark(calibration, curve);
    return;
  }
  pollyufc_curve_scale(curve, value / old);
  pollyufc_machine_mark(calibration->machine, curve, POLLYUFC_BASIS_ASSUMED,
                        "the shape only, the figure at the top frequency is measured");
}

static void bandwidth_set_top(struct pollyufc_calibration *calibration,
                              struct pollyufc_curve *curve, double bytes_per_second) {
  double old = pollyufc_curve_seconds_per_byte(curve, calibration->machine->uncore_max_khz);
  curve_set_top(calibration, curve, old > 0 ? 1 / old : 0, bytes_per_second);
}

static void topology_take(struct pollyufc_calibration *calibration) {
  struct pollyufc_machine *machine = calibration->machine;
  /* The figures will be those of all the cores together, at whatever the hardware chooses. */
  machine->sockets = 1;
  machine->uncapped_khz = 0;
  pollyufc_machine_mark(machine, &machine->sockets, POLLYUFC_BASIS_NONE, "");
  pollyufc_machine_mark(machine, &machine->uncapped_khz, POLLYUFC_BASIS_NONE, "");
  machine->cores = calibration->backend->cores;
  pollyufc_machine_set_hierarchy(machine, &calibration->backend->hierarchy);
  pollyufc_calibration_mark(calibration, &machine->cores);
  pollyufc_calibration_mark(calibration, &machine->hierarchy.line_bytes);
  for (unsigned level = 0; level < machine->hierarchy.level_count; level++) {
    const struct pollyufc_cache *cache = &machine->hierarchy.levels[level];
    pollyufc_calibration_mark(calibration, &cache->bytes);
    pollyufc_calibration_mark(calibration, &cache->ways);
    pollyufc_calibration_mark(calibration, &cache->cores);
    pollyufc_machine_mark(machine, &cache->indexing,
                          cache->indexing ? POLLYUFC_BASIS_ASSUMED : POLLYUFC_BASIS_NONE, "");
    pollyufc_machine_mark(machine, &cache->inclusion,
                          cache->inclusion ? POLLYUFC_BASIS_DERIVED : POLLYUFC_BASIS_NONE,
                          "it does not include the level above");
  }
}

static void core_survey(struct pollyufc_calibration *calibration) {
  struct pollyufc_machine *machine = calibration->machine;
  figure_set(calibration, &machine->clock_hz,
             rate_measure(calibration, POLLYUFC_MICROBENCH_CLOCK, 0, false));
  figure_set(calibration, &machine->core_flops_per_second,
             rate_measure(calibration, POLLYUFC_MICROBENCH_FLOPS, 0, false));
  figure_set(calibration, &machine->socket_flops_per_second,
             machine->cores > 1 ? rate_measure(calibration, POLLYUFC_MICROBENCH_FLOPS, 0, true)
                                : machine->core_flops_per_second);
  double gathers = rate_measure(calibration, POLLYUFC_MICROBENCH_GATHER, 0, false);
  if (gathers > 0)
    figure_set(calibration, &machine->core_limits.gather_cycles,
               fmin(machine->clock_hz / gathers, 1000));
  pollyufc_calibration_tell(calibration, "core  %s, %s on one core, %s on %u",
                            pollyufc_quantity(machine->clock_hz, "Hz").text,
                            pollyufc_quantity(machine->core_flops_per_second, "flop/s").text,
                            pollyufc_quantity(machine->socket_flops_per_second, "flop/s").text,
                            machine->cores);
}

/* What strided misses and write-backs cost, beside a level's latency and its streams on one core
 * and on all. */
static void misses_survey(struct pollyufc_calibration *calibration, unsigned level, double latency,
                          double one, double all) {
  struct pollyufc_level_speed *speed = &calibration->machine->speeds[level];
  double strided = rate_measure(calibration, POLLYUFC_MICROBENCH_STRIDED, level, false);
  double updated = rate_measure(calibration, POLLYUFC_MICROBENCH_UPDATE, level, false);
  figure_set(calibration, &speed->parallel_misses, CLAMP(latency * strided, 0.1, 1000));
  figure_set(calibration, &speed->writeback_cost, CLAMP(one / updated - 1, 0, 10));
  if (calibration->machine->cores > 1)
    updated = rate_measure(calibration, POLLYUFC_MICROBENCH_UPDATE, level, true);
  figure_set(calibration, &speed->socket_writeback_cost, CLAMP(all / updated - 1, 0, 10));
}

static void level_survey(struct pollyufc_calibration *calibration, unsigned level) {
  struct pollyufc_machine *machine = calibration->machine;
  struct pollyufc_level_speed *speed = &machine->speeds[level];
  double one = rate_measure(calibration, POLLYUFC_MICROBENCH_LOAD, level, false);
  double all =
      machine->cores > 1 ? rate_measure(calibration, POLLYUFC_MICROBENCH_LOAD, level, true) : one;
  double latency = 1 / rate_measure(calibration, POLLYUFC_MICROBENCH_CHASE, level, false);
  bandwidth_set_top(calibration, &speed->core_bytes_per_second, one);
  bandwidth_set_top(calibration, &speed->socket_bytes_per_second, fmax(all, one));
  curve_set_top(calibration, &speed->latency_seconds,
                pollyufc_curve_seconds(&speed->latency_seconds, machine->uncore_max_khz), latency);
  if (level > 0)
    misses_survey(calibration, level, latency, one, all);
  pollyufc_calibration_tell(calibration, "%-5s %s on one core, %s on %u, latency %s",
                            pollyufc_level_name(level), pollyufc_quantity(one, "B/s").text,
                            pollyufc_quantity(all, "B/s").text, machine->cores,
                            pollyufc_quantity(latency, "s").text);
}

static double seconds_per_byte(struct pollyufc_calibration *calibration,
                               enum pollyufc_microbench_kind kind, unsigned level,
                               unsigned rounds) {
  struct pollyufc_microbench microbench = {.kind = kind, .level = level, .rounds = rounds};
  return 1 / pollyufc_calibration_sample(calibration, microbench, 0.2).per_second;
}

/* Times a stream from a level with as much arithmetic as takes equally long. The result is a small
 * difference of three times, so they are taken close together, again and again. */
static double overlap_measure(struct pollyufc_calibration *calibration, unsigned level) {
  enum { TRIAL_ROUNDS = 4, REPEATS = 7 };
  double round =
      seconds_per_byte(calibration, POLLYUFC_MICROBENCH_MIXED, 0, TRIAL_ROUNDS) / TRIAL_ROUNDS;
  double shares[REPEATS];
  for (unsigned i = 0; i < REPEATS; i++) {
    double transfer = seconds_per_byte(calibration, POLLYUFC_MICROBENCH_LOAD, level, 0);
    unsigned rounds = (unsigned)lround(CLAMP(transfer / round, 1, 1000));
    double both = seconds_per_byte(calibration, POLLYUFC_MICROBENCH_MIXED, level, rounds);
    double compute = seconds_per_byte(calibration, POLLYUFC_MICROBENCH_MIXED, 0, rounds);
    shares[i] = (compute + transfer - both) / fmin(compute, transfer);
  }
  double overlap = pollyufc_median(shares, REPEATS);
  overlap = CLAMP(overlap, 0, 1);
  pollyufc_calibration_tell(calibration, "%-5s overlaps with compute by %.0f%%",
                            pollyufc_level_name(level), 100 * overlap);
  return overlap;
}

/* DRAM's overlap is the machine's. */
static void overlap_survey(struct pollyufc_calibration *calibration) {
  struct pollyufc_machine *machine = calibration->machine;
  for (unsigned level = 1; level < machine->hierarchy.level_count; level++)
    figure_set(calibration, &machine->speeds[level].overlap, overlap_measure(calibration, level));
  figure_set(calibration, &machine->overlap, overlap_measure(calibration, POLLYUFC_DRAM));
  machine->speeds[POLLYUFC_DRAM].overlap = -1;
  pollyufc_machine_mark(machine, &machine->speeds[POLLYUFC_DRAM].overlap, POLLYUFC_BASIS_NONE, "");
}

/* A long job gets the mean. */
static void issue_take(struct pollyufc_calibration *calibration) {
  struct pollyufc_machine *machine = calibration->machine;
  double per_cycle =
      calibration->issued_instructions / calibration->issue_seconds / machine->clock_hz;
  figure_set(calibration, &machine->core_limits.instructions_per_cycle, CLAMP(per_cycle, 0.1, 100));
  pollyufc_calibration_tell(calibration, "core  %.1f instructions a cycle", per_cycle);
}

static double watts_measure(struct pollyufc_calibration *calibration,
                            enum pollyufc_microbench_kind kind, bool on_all_cores) {
  struct pollyufc_microbench microbench = {
      .kind = kind, .level = POLLYUFC_DRAM, .on_all_cores = on_all_cores};
  return pollyufc_calibration_sample(calibration, microbench, 3).watts;
}

static void power_assume(struct pollyufc_machine *machine) {
  const struct pollyufc_power *power = &machine->power;
  const void *fields[] = {&power->constant_watts, &power->cores_watts, &power->uncore_idle_watts,
                          &power->uncore_busy_watts};
  for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
    pollyufc_machine_mark(machine, fields[i], POLLYUFC_BASIS_ASSUMED, "energy could not be read");
}

/* The cores' power shows between one and all of them computing. Without a sweep, the rest is shared
 * between the constant and the idle uncore as it was. */
static void power_survey(struct pollyufc_calibration *calibration) {
  struct pollyufc_machine *machine = calibration->machine;
  struct pollyufc_power *power = &machine->power;
  double one = watts_measure(calibration, POLLYUFC_MICROBENCH_FLOPS, false);
  double all = one > 0 ? watts_measure(calibration, POLLYUFC_MICROBENCH_FLOPS, true) : NAN;
  double streaming = one > 0 ? watts_measure(calibration, POLLYUFC_MICROBENCH_LOAD, true) : NAN;
  calibration->has_power = machine->cores > 1 && all > 0 && streaming > 0;
  if (!calibration->has_power) {
    power_assume(machine);
    return;
  }
  figure_set(calibration, &power->cores_watts,
             CLAMP((all - one) * machine->cores / (machine->cores - 1), 0, all));
  double idle = pollyufc_curve_watts(&power->uncore_idle_watts, machine->uncore_max_khz);
  double rest = all - power->cores_watts, idle_share = idle / fmax(idle + power->constant_watts, 1);
  figure_set(calibration, &power->constant_watts, rest * (1 - idle_share));
  curve_set_top(calibration, &power->uncore_idle_watts, idle, rest * idle_share);
  curve_set_top(calibration, &power->uncore_busy_watts,
                pollyufc_curve_watts(&power->uncore_busy_watts, machine->uncore_max_khz),
                pollyufc_calibration_busy_watts(machine, streaming, machine->uncore_max_khz));
  pollyufc_calibration_tell(calibration, "power %s computing, %s streaming",
                            pollyufc_quantity(all, "W").text,
                            pollyufc_quantity(streaming, "W").text);
}

void pollyufc_calibration_survey(struct pollyufc_calibration *calibration) {
  struct pollyufc_machine *machine = calibration->machine;
  machine->simulated = calibration->backend->is_simulated;
  calibration->uncore_khz = machine->uncore_max_khz;
  topology_take(calibration);
  core_survey(calibration);
  for (unsigned level = 0; level < machine->hierarchy.level_count; level++)
    level_survey(calibration, level);
  level_survey(calibration, POLLYUFC_DRAM);
  pollyufc_calibration_survey_capacities(calibration);
  overlap_survey(calibration);
  issue_take(calibration);
  power_survey(calibration);
}
