/* Answers microbenchmarks from a profile that holds a simulated device's true curves. */
#include "model/roofline/roofline.h"
#include "tool/calibrate/calibration.h"

#include <glib.h>

/* What a round of the mixed microbenchmark costs the simulated core. */
static const double mixed_cycles_per_byte = 1.0 / 32;

struct simulated_backend {
  struct pollyufc_microbench_backend backend;
  struct pollyufc_machine truth;
  double noise;
  GRand *random;
};

/* Of a core whose profile gives none. */
static const struct pollyufc_core_limits usual_limits = {.instructions_per_cycle = 4,
                                                         .gather_cycles = 4};

static double figure_or(double figure, double usual) { return figure > 0 ? figure : usual; }

/* The work of one unit of a microbenchmark that has a working set of its own. */
static struct pollyufc_work sized_microbench_work(const struct pollyufc_machine *truth,
                                                  struct pollyufc_microbench microbench) {
  double line_bytes = truth->hierarchy.line_bytes;
  if (microbench.kind != POLLYUFC_MICROBENCH_PAGES)
    return pollyufc_work_of_walk(truth, (double)microbench.bytes, 1 / line_bytes, false);
  double pages = (double)microbench.bytes / (POLLYUFC_PAGE_BYTES + line_bytes);
  struct pollyufc_work work = pollyufc_work_of_walk(truth, pages * line_bytes, 1, true);
  work.page_misses = truth->tlb.entries && pages > truth->tlb.entries;
  return work;
}

/* The work of one unit of a microbenchmark. */
static struct pollyufc_work microbench_work(const struct pollyufc_machine *truth,
                                            struct pollyufc_microbench microbench) {
  struct pollyufc_work work = {.threads = microbench.on_all_cores ? truth->cores : 1};
  if (microbench.bytes)
    return sized_microbench_work(truth, microbench);
  if (microbench.kind == POLLYUFC_MICROBENCH_ISSUE ||
      microbench.kind == POLLYUFC_MICROBENCH_GATHER) {
    const struct pollyufc_core_limits *limits = &truth->core_limits;
    work.core_cycles =
        microbench.kind == POLLYUFC_MICROBENCH_GATHER
            ? figure_or(limits->gather_cycles, usual_limits.gather_cycles)
            : 1 / figure_or(limits->instructions_per_cycle, usual_limits.instructions_per_cycle);
    return work;
  }
  if (microbench.kind == POLLYUFC_MICROBENCH_CLOCK ||
      microbench.kind == POLLYUFC_MICROBENCH_FLOPS) {
    *(microbench.kind == POLLYUFC_MICROBENCH_CLOCK ? &work.core_cycles : &work.flops) = 1;
    return work;
  }
  if (microbench.kind == POLLYUFC_MICROBENCH_MIXED)
    work.core_cycles = microbench.rounds * mixed_cycles_per_byte;
  else if (microbench.level == 0)
    work.accesses = 1.0 / sizeof(double);
  bool is_strided = microbench.kind == POLLYUFC_MICROBENCH_STRIDED;
  double lines = is_strided ? 1 : 1.0 / truth->hierarchy.line_bytes;
  for (unsigned level = 0; level < MIN(microbench.level, truth->hierarchy.level_count); level++)
    work.caches[level] = (struct pollyufc_level_traffic){
        .misses = lines,
        .strided_misses = is_strided ? lines : 0,
        .writebacks = microbench.kind == POLLYUFC_MICROBENCH_UPDATE ? lines : 0,
    };
  return work;
}

static double figure_disturb(struct simulated_backend *device, double figure) {
  return figure * (1 + device->noise * g_rand_double_range(device->random, -1, 1));
}

static struct pollyufc_sample simulated_run(struct pollyufc_microbench_backend *backend,
                                            struct pollyufc_microbench microbench,
                                            uint32_t uncore_khz) {
  struct simulated_backend *device = (struct simulated_backend *)backend;
  const struct pollyufc_machine *truth = &device->truth;
  struct pollyufc_work work = microbench_work(truth, microbench);
  struct pollyufc_prediction unit = pollyufc_predict(truth, &work, 1, uncore_khz);
  if (microbench.kind == POLLYUFC_MICROBENCH_CHASE &&
      truth->speeds[microbench.level].latency_seconds.count)
    unit.seconds =
        pollyufc_curve_seconds(&truth->speeds[microbench.level].latency_seconds, uncore_khz);
  struct pollyufc_sample sample = {.noise = device->noise};
  sample.per_second = figure_disturb(device, 1 / MAX(unit.seconds, 1e-18));
  sample.watts = figure_disturb(device, unit.watts);
  return sample;
}

static void simulated_free(struct pollyufc_microbench_backend *backend) {
  g_rand_free(((struct simulated_backend *)backend)->random);
  g_free(backend);
}

struct pollyufc_microbench_backend *
pollyufc_microbench_open_simulated(const struct pollyufc_machine *truth, double noise) {
  struct simulated_backend *device = g_new(struct simulated_backend, 1);
  *device = (struct simulated_backend){
      .backend = {true, truth->cores, truth->hierarchy, simulated_run, simulated_free},
      .truth = *truth,
      .noise = noise,
      .random = g_rand_new_with_seed(1),
  };
  return &device->backend;
}
