/* Runs microbenchmarks on this host, with one thread on each core. */
#include "measure/energy.h"
#include "support/clock.h"
#include "tool/calibrate/kernels.h"
#include "tool/calibrate/topology.h"
#include "tool/support/statistics.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { WINDOWS = 7, HUGE_PAGE_BYTES = 2 << 20, MIN_DRAM_BYTES = 256 << 20 };

struct arena {
  char *data;
  size_t bytes;
  bool is_ready; /* Its thread has touched it, so that its pages lie near that core. */
};

struct host_backend {
  struct pollyufc_microbench_backend backend;
  hwloc_topology_t topology;
  struct pollyufc_energy *energy;
  struct arena *streams;                  /* One for each core. */
  struct arena chains[POLLYUFC_DRAM + 1]; /* On huge pages, so that latency leaves out the TLB. */
};

struct team {
  struct host_backend *host;
  struct pollyufc_microbench microbench;
  pthread_barrier_t barrier;
};

struct worker {
  struct team *team;
  unsigned core;
  GThread *thread;
  double per_second[WINDOWS];
  double running_share;
};

/* One thread's working set for a level: well above the level before, and well within its share of
 * this one, of which other machines' work may take much. For DRAM it is several times its share of
 * the caches. */
static size_t working_set_bytes(const struct pollyufc_microbench_backend *backend, unsigned level,
                                bool on_all_cores) {
  const struct pollyufc_hierarchy *hierarchy = &backend->hierarchy;
  const struct pollyufc_cache *cache = &hierarchy->levels[MIN(level, hierarchy->level_count - 1)];
  double share = (double)cache->bytes / (on_all_cores ? cache->cores : 1), bytes = share / 2;
  if (level == POLLYUFC_DRAM) {
    bytes = fmax(8 * share, (double)MIN_DRAM_BYTES / (on_all_cores ? backend->cores : 1));
    bytes = fmax(bytes, POLLYUFC_KERNEL_MIN_ARENA_BYTES);
  } else if (level > 0) {
    double above = (double)cache[-1].bytes;
    bytes += cache->inclusion == POLLYUFC_INCLUSION_VICTIM ? above : 0;
    bytes = fmin(bytes, 2.5 * above);
  }
  return (size_t)ceil(bytes / POLLYUFC_KERNEL_GRAIN_BYTES) * POLLYUFC_KERNEL_GRAIN_BYTES;
}

static struct pollyufc_walk walk_prepare(const struct worker *worker) {
  struct host_backend *host = worker->team->host;
  struct pollyufc_microbench microbench = worker->team->microbench;
  bool is_chase = microbench.kind == POLLYUFC_MICROBENCH_CHASE;
  struct arena *arena = is_chase ? &host->chains[microbench.level] : &host->streams[worker->core];
  struct pollyufc_walk walk = {
      .data = arena->data + -(uintptr_t)arena->data % HUGE_PAGE_BYTES,
      .bytes =
          working_set_bytes(&host->backend, microbench.bytes ? POLLYUFC_DRAM : microbench.level,
                            microbench.on_all_cores),
      .line_bytes = host->backend.hierarchy.line_bytes,
      .level = microbench.level,
      .rounds = microbench.rounds,
  };
  if (microbench.bytes)
    walk.bytes = MIN(microbench.bytes, walk.bytes) / POLLYUFC_KERNEL_GRAIN_BYTES *
                 POLLYUFC_KERNEL_GRAIN_BYTES;
  if (!arena->is_ready && is_chase)
    pollyufc_walk_link(&walk);
  else if (!arena->is_ready)
    memset(arena->data, 0x3c, arena->bytes); /* Small doubles, none of them subnormal. */
  arena->is_ready = true;
  return walk;
}

/* A chase is too slow to fill a large cache by itself, and a short run may be too. */
static void walk_warm(struct pollyufc_walk walk) {
  walk.position = 0;
  do
    pollyufc_kernel_run(POLLYUFC_MICROBENCH_LOAD, &walk);
  while (walk.position != 0);
}

/* The rate over the time that the thread really ran. */
static double window_run(const struct pollyufc_microbench *microbench, struct pollyufc_walk *walk) {
  if (microbench->kind == POLLYUFC_MICROBENCH_CHASE && microbench->level != POLLYUFC_DRAM)
    walk_warm(*walk);
  double units = 0,
         end = pollyufc_clock_read_seconds(CLOCK_MONOTONIC) + microbench->seconds / WINDOWS;
  double start = pollyufc_clock_read_seconds(CLOCK_THREAD_CPUTIME_ID);
  do
    units += pollyufc_kernel_run(microbench->kind, walk);
  while (pollyufc_clock_read_seconds(CLOCK_MONOTONIC) < end);
  return units / (pollyufc_clock_read_seconds(CLOCK_THREAD_CPUTIME_ID) - start);
}

static void *worker_run(void *data) {
  struct worker *worker = data;
  struct team *team = worker->team;
  pollyufc_topology_bind(team->host->topology, worker->core);
  struct pollyufc_walk walk = walk_prepare(worker);
  for (unsigned lap = 0; team->microbench.bytes && lap < 3; lap++)
    walk_warm(walk);
  window_run(&team->microbench, &walk);
  pthread_barrier_wait(&team->barrier);
  double wall = pollyufc_clock_read_seconds(CLOCK_MONOTONIC),
         running = pollyufc_clock_read_seconds(CLOCK_THREAD_CPUTIME_ID);
  for (unsigned window = 0; window < WINDOWS; window++)
    worker->per_second[window] = window_run(&team->microbench, &walk);
  worker->running_share = (pollyufc_clock_read_seconds(CLOCK_THREAD_CPUTIME_ID) - running) /
                          (pollyufc_clock_read_seconds(CLOCK_MONOTONIC) - wall);
  return NULL;
}

/* The median window, and the median distance from it. */
static struct pollyufc_sample workers_summarise(const struct worker *workers, unsigned count) {
  double rates[WINDOWS] = {0}, distances[WINDOWS], lost_share = 0;
  for (unsigned i = 0; i < count; i++) {
    lost_share += (1 - workers[i].running_share) / count;
    for (unsigned window = 0; window < WINDOWS; window++)
      rates[window] += workers[i].per_second[window];
  }
  double median = pollyufc_median(rates, WINDOWS);
  for (unsigned window = 0; window < WINDOWS; window++)
    distances[window] = fabs(rates[window] / median - 1);
  return (struct pollyufc_sample){
      .per_second = median, .noise = fmax(2 * pollyufc_median(distances, WINDOWS), lost_share)};
}

static struct pollyufc_sample host_run(struct pollyufc_microbench_backend *backend,
                                       struct pollyufc_microbench microbench, uint32_t uncore_khz) {
  (void)uncore_khz;
  struct team team = {.host = (struct host_backend *)backend, .microbench = microbench};
  unsigned count = microbench.on_all_cores ? backend->cores : 1;
  g_autofree struct worker *workers = g_new0(struct worker, count);
  pthread_barrier_init(&team.barrier, NULL, count + 1);
  for (unsigned i = 0; i < count; i++) {
    workers[i] = (struct worker){.team = &team, .core = i};
    workers[i].thread = g_thread_new("microbench", worker_run, &workers[i]);
  }
  pthread_barrier_wait(&team.barrier);
  struct pollyufc_energy_reading before = pollyufc_energy_read(team.host->energy);
  double start = pollyufc_clock_read_seconds(CLOCK_MONOTONIC);
  for (unsigned i = 0; i < count; i++)
    g_thread_join(workers[i].thread);
  double joules = pollyufc_energy_total_joules(
      pollyufc_energy_between(before, pollyufc_energy_read(team.host->energy)));
  double seconds = pollyufc_clock_read_seconds(CLOCK_MONOTONIC) - start;
  pthread_barrier_destroy(&team.barrier);
  struct pollyufc_sample sample = workers_summarise(workers, count);
  sample.watts = joules / seconds;
  return sample;
}

static bool arena_map(struct arena *arena, size_t bytes, struct pollyufc_error *error) {
  bytes += HUGE_PAGE_BYTES;
  void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED)
    return pollyufc_fail(error, "cannot get %zu MiB for the microbenchmarks: %s", bytes >> 20,
                         strerror(errno));
  *arena = (struct arena){.data = data, .bytes = bytes};
  return true;
}

static void arena_unmap(const struct arena *arena) {
  if (arena->data)
    munmap(arena->data, arena->bytes);
}

static bool arenas_map(struct host_backend *host, struct pollyufc_error *error) {
  const struct pollyufc_microbench_backend *backend = &host->backend;
  for (unsigned core = 0; core < backend->cores; core++)
    if (!arena_map(&host->streams[core], working_set_bytes(backend, POLLYUFC_DRAM, core > 0),
                   error))
      return false;
  for (unsigned level = 0; level <= POLLYUFC_DRAM; level++) {
    if (level >= backend->hierarchy.level_count && level != POLLYUFC_DRAM)
      continue;
    if (!arena_map(&host->chains[level], working_set_bytes(backend, level, false) + HUGE_PAGE_BYTES,
                   error))
      return false;
    madvise(host->chains[level].data, host->chains[level].bytes, MADV_HUGEPAGE);
  }
  return true;
}

static void host_free(struct pollyufc_microbench_backend *backend) {
  struct host_backend *host = (struct host_backend *)backend;
  for (unsigned core = 0; core < backend->cores; core++)
    arena_unmap(&host->streams[core]);
  for (unsigned level = 0; level <= POLLYUFC_DRAM; level++)
    arena_unmap(&host->chains[level]);
  if (host->energy)
    pollyufc_energy_close(host->energy);
  hwloc_topology_destroy(host->topology);
  g_free(host->streams);
  g_free(host);
}

struct pollyufc_microbench_backend *
pollyufc_microbench_open_host(const struct pollyufc_hierarchy *fallback,
                              struct pollyufc_error *error) {
  hwloc_topology_t topology;
  if (!pollyufc_topology_load(&topology, error))
    return NULL;
  struct pollyufc_error no_energy;
  struct host_backend *host = g_new0(struct host_backend, 1);
  host->backend = (struct pollyufc_microbench_backend){
      .cores = pollyufc_topology_core_count(topology), .run = host_run, .free = host_free};
  host->topology = topology;
  host->energy = pollyufc_energy_open(&no_energy);
  host->streams = g_new0(struct arena, host->backend.cores);
  if (pollyufc_topology_read_caches(topology, fallback, &host->backend.hierarchy, error) &&
      arenas_map(host, error))
    return &host->backend;
  host_free(&host->backend);
  return NULL;
}
