/* Answers probes from a profile that holds a simulated device's true curves. */
#include "model/roofline/roofline.h"
#include "tool/calibrate/calibration.h"

#include <glib.h>

/* What a round of the mixed probe costs the simulated core. */
static const double mixed_cycles_per_byte = 1.0 / 32;

struct simulated_rig {
  struct pollyufc_rig rig;
  struct pollyufc_machine truth;
  double noise;
  GRand *random;
};

/* Of a core whose profile gives none. */
static const struct pollyufc_core_limits usual_limits = {.instructions_per_cycle = 4,
                                                         .gather_cycles = 4};

static double figure_or(double figure, double usual) { return figure > 0 ? figure : usual; }

/* The work of one unit of a probe that has a working set of its own. */
static struct pollyufc_work sized_probe_work(const struct pollyufc_machine *truth,
                                             struct pollyufc_probe probe) {
  double line_bytes = truth->hierarchy.line_bytes;
  if (probe.kind != POLLYUFC_PROBE_PAGES)
    return pollyufc_work_of_walk(truth, (double)probe.bytes, 1 / line_bytes, false);
  double pages = (double)probe.bytes / (POLLYUFC_PAGE_BYTES + line_bytes);
  struct pollyufc_work work = pollyufc_work_of_walk(truth, pages * line_bytes, 1, true);
  work.page_misses = truth->tlb.entries && pages > truth->tlb.entries;
  return work;
}

/* The work of one unit of a probe. */
static struct pollyufc_work probe_work(const struct pollyufc_machine *truth,
                                       struct pollyufc_probe probe) {
  struct pollyufc_work work = {.threads = probe.on_all_cores ? truth->cores : 1};
  if (probe.bytes)
    return sized_probe_work(truth, probe);
  if (probe.kind == POLLYUFC_PROBE_ISSUE || probe.kind == POLLYUFC_PROBE_GATHER) {
    const struct pollyufc_core_limits *limits = &truth->core_limits;
    work.core_cycles =
        probe.kind == POLLYUFC_PROBE_GATHER
            ? figure_or(limits->gather_cycles, usual_limits.gather_cycles)
            : 1 / figure_or(limits->instructions_per_cycle, usual_limits.instructions_per_cycle);
    return work;
  }
  if (probe.kind == POLLYUFC_PROBE_CLOCK || probe.kind == POLLYUFC_PROBE_FLOPS) {
    *(probe.kind == POLLYUFC_PROBE_CLOCK ? &work.core_cycles : &work.flops) = 1;
    return work;
  }
  if (probe.kind == POLLYUFC_PROBE_MIXED)
    work.core_cycles = probe.rounds * mixed_cycles_per_byte;
  else if (probe.level == 0)
    work.accesses = 1.0 / sizeof(double);
  bool is_strided = probe.kind == POLLYUFC_PROBE_STRIDED;
  double lines = is_strided ? 1 : 1.0 / truth->hierarchy.line_bytes;
  for (unsigned level = 0; level < MIN(probe.level, truth->hierarchy.level_count); level++)
    work.caches[level] = (struct pollyufc_level_traffic){
        .misses = lines,
        .strided_misses = is_strided ? lines : 0,
        .writebacks = probe.kind == POLLYUFC_PROBE_UPDATE ? lines : 0,
    };
  return work;
}

static double figure_disturb(struct simulated_rig *device, double figure) {
  return figure * (1 + device->noise * g_rand_double_range(device->random, -1, 1));
}

static struct pollyufc_sample simulated_run(struct pollyufc_rig *rig, struct pollyufc_probe probe,
                                            uint32_t uncore_khz) {
  struct simulated_rig *device = (struct simulated_rig *)rig;
  const struct pollyufc_machine *truth = &device->truth;
  struct pollyufc_work work = probe_work(truth, probe);
  struct pollyufc_prediction unit = pollyufc_predict(truth, &work, 1, uncore_khz);
  if (probe.kind == POLLYUFC_PROBE_CHASE && truth->speeds[probe.level].latency_seconds.count)
    unit.seconds = pollyufc_curve_seconds(&truth->speeds[probe.level].latency_seconds, uncore_khz);
  struct pollyufc_sample sample = {.noise = device->noise};
  sample.per_second = figure_disturb(device, 1 / MAX(unit.seconds, 1e-18));
  sample.watts = figure_disturb(device, unit.watts);
  return sample;
}

static void simulated_free(struct pollyufc_rig *rig) {
  g_rand_free(((struct simulated_rig *)rig)->random);
  g_free(rig);
}

struct pollyufc_rig *pollyufc_rig_open_simulated(const struct pollyufc_machine *truth,
                                                 double noise) {
  struct simulated_rig *device = g_new(struct simulated_rig, 1);
  *device = (struct simulated_rig){
      .rig = {true, truth->cores, truth->hierarchy, simulated_run, simulated_free},
      .truth = *truth,
      .noise = noise,
      .random = g_rand_new_with_seed(1),
  };
  return &device->rig;
}
