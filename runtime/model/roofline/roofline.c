/* Time and power. docs/roofline.md has the equations. */
#include "model/roofline/roofline.h"

#include "model/core/family.h"

#include <math.h>

/* A work counts accesses, not their widths; they are taken to be of doubles. */
enum { ACCESS_BYTES = 8 };

/* What one level takes for a line at one frequency, or in the first level for an access. */
struct level_cost {
  double streamed_seconds;
  double latency_seconds;
  double writeback_seconds;
  double shared_seconds; /* Of the whole socket's time. */
  /* A prefetcher hides the latency once it is this many lines ahead. Until then, the lines that
   * follow a strided miss come as late as that one. */
  double ramp_lines;
};

/* The time of some work, and its parts before they overlap. */
struct times {
  double seconds;
  double core_seconds;
  double tlb_seconds;
  double level_seconds[POLLYUFC_DRAM + 1];
  double dram_latency_seconds; /* The part of DRAM's time spent waiting for misses. */
};

static double threads_clamp(const struct pollyufc_machine *machine, double threads) {
  return fmin(fmax(threads, 1), machine->cores);
}

double pollyufc_roof_flops_per_second(const struct pollyufc_machine *machine, double threads) {
  return fmin(threads_clamp(machine, threads) * machine->core_flops_per_second,
              pollyufc_machine_busy_sockets(machine, threads) * machine->socket_flops_per_second);
}

double pollyufc_roof_bytes_per_second(const struct pollyufc_machine *machine, double threads,
                                      uint32_t uncore_khz) {
  const struct pollyufc_level_speed *dram = &machine->speeds[POLLYUFC_DRAM];
  double own = pollyufc_curve_seconds_per_byte(&dram->core_bytes_per_second, uncore_khz);
  double shared = pollyufc_curve_seconds_per_byte(&dram->socket_bytes_per_second, uncore_khz);
  return 1 / fmax(own / threads_clamp(machine, threads),
                  shared / pollyufc_machine_busy_sockets(machine, threads));
}

static double work_dram_bytes(const struct pollyufc_machine *machine,
                              const struct pollyufc_work *work) {
  const struct pollyufc_level_traffic *last = &work->caches[machine->hierarchy.level_count - 1];
  return (last->misses + last->writebacks) * machine->hierarchy.line_bytes;
}

struct pollyufc_work pollyufc_work_from_counts(const struct pollyufc_machine *machine, double flops,
                                               double dram_bytes, double threads) {
  struct pollyufc_work work = {.instances = 1, .flops = flops, .threads = threads};
  double lines = dram_bytes / machine->hierarchy.line_bytes;
  for (unsigned level = 0; level < machine->hierarchy.level_count; level++)
    work.caches[level].misses = work.caches[level].compulsory = lines;
  return work;
}

static void traffic_add(struct pollyufc_level_traffic *sum,
                        const struct pollyufc_level_traffic *traffic) {
  sum->misses += traffic->misses;
  sum->compulsory += traffic->compulsory;
  sum->capacity += traffic->capacity;
  sum->conflict += traffic->conflict;
  sum->writebacks += traffic->writebacks;
  sum->strided_misses += traffic->strided_misses;
  sum->indirect_misses += traffic->indirect_misses;
}

struct pollyufc_work pollyufc_work_sum(const struct pollyufc_work *works, unsigned count) {
  struct pollyufc_work sum = {0};
  double operations = 0, busiest_operations = 0;
  for (const struct pollyufc_work *work = works; work < works + count; work++) {
    sum.instances += work->instances;
    sum.loop_entries += work->loop_entries;
    sum.flops += work->flops;
    sum.accesses += work->accesses;
    sum.core_cycles += work->core_cycles;
    sum.page_misses += work->page_misses;
    for (unsigned level = 0; level < POLLYUFC_MAX_LEVELS; level++)
      traffic_add(&sum.caches[level], &work->caches[level]);
    double weight = work->flops + work->accesses + work->caches[0].misses;
    operations += weight;
    busiest_operations += weight / fmax(work->threads, 1);
  }
  sum.threads = operations > 0 ? fmax(operations / busiest_operations, 1) : 1;
  return sum;
}

struct pollyufc_class pollyufc_classify(const struct pollyufc_machine *machine,
                                        const struct pollyufc_work *works, unsigned count) {
  struct pollyufc_work sum = pollyufc_work_sum(works, count);
  struct pollyufc_class result = {.flops = sum.flops, .dram_bytes = work_dram_bytes(machine, &sum)};
  result.intensity = fmin(result.flops / fmax(result.dram_bytes, 1), 0x1p1000);
  result.balance = pollyufc_roof_flops_per_second(machine, sum.threads) /
                   pollyufc_roof_bytes_per_second(machine, sum.threads, machine->uncore_max_khz);
  result.compute_bound = result.intensity >= result.balance;
  return result;
}

static struct level_cost level_cost_at(const struct pollyufc_machine *machine, unsigned level,
                                       uint32_t khz) {
  const struct pollyufc_level_speed *speed = &machine->speeds[level];
  double bytes = level == 0 ? ACCESS_BYTES : machine->hierarchy.line_bytes;
  double streamed = bytes * pollyufc_curve_seconds_per_byte(&speed->core_bytes_per_second, khz);
  double latency = pollyufc_curve_seconds(&speed->latency_seconds, khz);
  uint32_t top_khz = machine->uncore_max_khz;
  double ramp_lines = pollyufc_curve_seconds(&speed->latency_seconds, top_khz) / bytes /
                      pollyufc_curve_seconds_per_byte(&speed->core_bytes_per_second, top_khz);
  return (struct level_cost){
      .streamed_seconds = streamed,
      .latency_seconds = latency,
      .ramp_lines = fmax(ramp_lines, 1),
      .writeback_seconds = streamed * speed->writeback_cost,
      .shared_seconds =
          bytes * pollyufc_curve_seconds_per_byte(&speed->socket_bytes_per_second, khz),
  };
}

/* The traffic that ends at a level below the first: what comes from above and goes no further. */
static struct pollyufc_level_traffic level_served(const struct pollyufc_machine *machine,
                                                  const struct pollyufc_work *work,
                                                  unsigned level) {
  if (level == POLLYUFC_DRAM)
    return work->caches[machine->hierarchy.level_count - 1];
  const struct pollyufc_level_traffic *in = &work->caches[level - 1], *out = &work->caches[level];
  return (struct pollyufc_level_traffic){
      .misses = fmax(in->misses - out->misses, 0),
      .writebacks = fmax(in->writebacks - out->writebacks, 0),
      .strided_misses = fmax(in->strided_misses - out->strided_misses, 0),
      .indirect_misses = fmax(in->indirect_misses - out->indirect_misses, 0),
  };
}

/* The time of two things of which the shorter partly hides behind the longer. */
static double times_overlap(const struct pollyufc_machine *machine, unsigned level, double above,
                            double own) {
  double overlap =
      machine->speeds[level].overlap < 0 ? machine->overlap : machine->speeds[level].overlap;
  return above + own - overlap * fmin(above, own);
}

/* In-core time: the compiled code's cycles or, without them, flops at peak and the hits in L1. */
static double work_core_seconds(const struct pollyufc_machine *machine,
                                const struct pollyufc_work *work, const struct level_cost *first) {
  double threads = threads_clamp(machine, work->threads);
  if (work->core_cycles > 0)
    return work->core_cycles / machine->clock_hz / threads;
  double flops = work->flops / pollyufc_roof_flops_per_second(machine, threads);
  double hits = fmax(work->accesses - work->caches[0].misses, 0) *
                fmax(first->streamed_seconds / threads,
                     first->shared_seconds / pollyufc_machine_busy_sockets(machine, threads));
  return times_overlap(machine, 0, flops, hits);
}

/* No prefetcher foresees an indirect miss, so it overlaps only with those among the instructions
 * that the core can run ahead: twice its family's window. */
static double indirect_parallel_misses(const struct pollyufc_machine *machine,
                                       const struct pollyufc_work *work, unsigned level) {
  unsigned above = level == POLLYUFC_DRAM ? machine->hierarchy.level_count - 1 : level - 1;
  double misses = work->caches[above].indirect_misses;
  if (misses == 0)
    return 1;
  double instructions = fmax(work->flops + work->accesses, work->core_cycles);
  double ahead = 2 * pollyufc_core_family_nearest(machine->cpu)->cpu.window;
  return fmin(1 + ahead * misses / instructions, machine->speeds[level].parallel_misses);
}

/* A level takes the longer of each thread's share and the socket's whole. */
static void level_time(const struct pollyufc_machine *machine, const struct pollyufc_work *work,
                       unsigned level, const struct level_cost *cost, struct times *times) {
  struct pollyufc_level_traffic served = level_served(machine, work, level);
  double threads = threads_clamp(machine, work->threads);
  double indirect = fmin(served.indirect_misses, served.misses);
  double late = fmin(served.strided_misses * cost->ramp_lines, served.misses - indirect);
  double late_seconds = cost->latency_seconds / machine->speeds[level].parallel_misses;
  double indirect_seconds = cost->latency_seconds / indirect_parallel_misses(machine, work, level);
  double own = (late * fmax(late_seconds, cost->streamed_seconds) +
                indirect * fmax(indirect_seconds, cost->streamed_seconds) +
                (served.misses - indirect - late) * cost->streamed_seconds +
                served.writebacks * cost->writeback_seconds) /
               threads;
  double shared =
      (served.misses + served.writebacks * machine->speeds[level].socket_writeback_cost) *
      cost->shared_seconds / pollyufc_machine_busy_sockets(machine, threads);
  times->level_seconds[level] = fmax(own, shared);
  if (level == POLLYUFC_DRAM)
    times->dram_latency_seconds = (late * late_seconds + indirect * indirect_seconds) / threads;
}

/* Each level overlaps with all that lies above it. A page is looked up before its line is fetched,
 * so that time adds to the first level's below L1. A miss that goes to DRAM outlasts the
 * instructions that a core can run ahead, so the wait for it hides behind nothing. */
static struct times work_times(const struct pollyufc_machine *machine,
                               const struct pollyufc_work *work, const struct level_cost *costs) {
  struct times times = {.core_seconds = work_core_seconds(machine, work, &costs[0])};
  times.tlb_seconds =
      work->page_misses * machine->tlb.miss_seconds / threads_clamp(machine, work->threads);
  double seconds = times.core_seconds, lookups = times.tlb_seconds;
  for (unsigned level = 1; level <= POLLYUFC_DRAM; level++) {
    if (!pollyufc_machine_has_level(machine, level))
      continue;
    level_time(machine, work, level, &costs[level], &times);
    seconds = times_overlap(machine, level, seconds, lookups + times.level_seconds[level]);
    lookups = 0;
  }
  times.seconds = fmax(seconds, times.core_seconds + times.dram_latency_seconds);
  return times;
}

/* The cores and the uncore are each as busy as the work's place on the roofline makes them. At
 * peak flops on all cores, these shares are the paper's I/B and B/I. */
static double work_watts(const struct pollyufc_machine *machine, const struct pollyufc_work *work,
                         double core_seconds, uint32_t khz) {
  const struct pollyufc_power *power = &machine->power;
  uint32_t top_khz = machine->uncore_max_khz;
  double threads = threads_clamp(machine, work->threads), bytes = work_dram_bytes(machine, work);
  double compute_seconds = work->core_cycles > 0 || work->flops == 0
                               ? core_seconds
                               : work->flops / pollyufc_roof_flops_per_second(machine, threads);
  double roof_seconds =
      fmax(compute_seconds, bytes / pollyufc_roof_bytes_per_second(machine, threads, top_khz));
  double core_share = 0, uncore_share = 0;
  if (roof_seconds > 0) {
    core_share = compute_seconds / roof_seconds;
    uncore_share =
        bytes / pollyufc_roof_bytes_per_second(machine, machine->cores, top_khz) / roof_seconds;
  }
  double socket_watts = power->constant_watts +
                        power->cores_watts * threads / machine->cores *
                            (power->stalled_share + (1 - power->stalled_share) * core_share) +
                        pollyufc_curve_watts(&power->uncore_idle_watts, khz) +
                        pollyufc_curve_watts(&power->uncore_busy_watts, khz) * uncore_share;
  return machine->sockets * socket_watts;
}

static const char *limit_name(const struct pollyufc_prediction *prediction,
                              double dram_latency_seconds) {
  static const char *const names[] = {"core", "L2", "L3", "L4", "dram-bandwidth"};
  unsigned limit = 0;
  double longest = prediction->core_seconds;
  for (unsigned level = 1; level <= POLLYUFC_DRAM; level++)
    if (prediction->level_seconds[level] > longest) {
      longest = prediction->level_seconds[level];
      limit = level;
    }
  if (prediction->tlb_seconds > longest)
    return "tlb-latency";
  return limit == POLLYUFC_DRAM && dram_latency_seconds > longest * 3 / 4 ? "dram-latency"
                                                                          : names[limit];
}

struct pollyufc_prediction pollyufc_predict(const struct pollyufc_machine *machine,
                                            const struct pollyufc_work *works, unsigned count,
                                            uint32_t uncore_khz) {
  uint32_t khz = pollyufc_machine_running_khz(machine, uncore_khz);
  struct level_cost costs[POLLYUFC_DRAM + 1];
  for (unsigned level = 0; level <= POLLYUFC_DRAM; level++)
    costs[level] = level_cost_at(machine, level, khz);
  struct pollyufc_prediction total = {.uncore_khz = uncore_khz};
  double dram_bytes = 0, dram_latency_seconds = 0;
  for (const struct pollyufc_work *work = works; work < works + count; work++) {
    struct times times = work_times(machine, work, costs);
    total.seconds += times.seconds;
    total.joules += times.seconds * work_watts(machine, work, times.core_seconds, khz);
    total.core_seconds += times.core_seconds;
    total.tlb_seconds += times.tlb_seconds;
    for (unsigned level = 1; level <= POLLYUFC_DRAM; level++)
      total.level_seconds[level] += times.level_seconds[level];
    dram_latency_seconds += times.dram_latency_seconds;
    dram_bytes += work_dram_bytes(machine, work);
  }
  if (total.seconds > 0) {
    total.watts = total.joules / total.seconds;
    total.dram_bytes_per_second = dram_bytes / total.seconds;
  }
  total.limit = limit_name(&total, dram_latency_seconds);
  return total;
}
