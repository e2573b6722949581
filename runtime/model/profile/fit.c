/* One CPUID covers parts of many sizes. A profile gives the curves of one of them, and the running
 * machine gives the rest. */
#include "model/profile/machine.h"

#include "support/sysfs.h"

#include <math.h>

enum { LOWEST_KHZ = 100000, HIGHEST_KHZ = 12700000 }; /* What an uncore's register can hold. */

static void mark(struct pollyufc_machine *machine, const void *field) {
  pollyufc_machine_mark(machine, field, POLLYUFC_BASIS_PUBLISHED, "this machine's kernel");
}

/* For what each core brings along: flops, power and a part of each cache. */
static void core_figures_scale(struct pollyufc_machine *machine, double factor) {
  machine->socket_flops_per_second *= factor;
  machine->power.cores_watts *= factor;
  for (unsigned level = 0; level < POLLYUFC_MAX_LEVELS; level++)
    pollyufc_curve_scale(&machine->speeds[level].socket_bytes_per_second, factor);
}

static void socket_figures_scale(struct pollyufc_machine *machine, double factor) {
  pollyufc_curve_scale(&machine->speeds[POLLYUFC_DRAM].socket_bytes_per_second, factor);
  pollyufc_curve_scale(&machine->power.uncore_idle_watts, factor);
  pollyufc_curve_scale(&machine->power.uncore_busy_watts, factor);
  machine->power.constant_watts *= factor;
}

/* A calibration takes all its cores for one socket, though they may have lain on several. */
static void cores_fit(struct pollyufc_machine *machine, const struct pollyufc_hardware *hardware) {
  double socket_cores = (double)machine->cores / machine->sockets;
  if (pollyufc_machine_basis(machine, &machine->cores) == POLLYUFC_BASIS_MEASURED)
    socket_figures_scale(machine,
                         1 / fmin(ceil(socket_cores / hardware->socket_cores), hardware->sockets));
  core_figures_scale(machine, hardware->socket_cores / socket_cores);
  machine->sockets = hardware->sockets;
  machine->cores = hardware->sockets * hardware->socket_cores;
  mark(machine, &machine->sockets);
  mark(machine, &machine->cores);
}

/* A virtual machine may report other levels than its CPU has, or sizes that make no sense. The
 * profile's caches then stay. */
static void caches_fit(struct pollyufc_machine *machine, const struct pollyufc_hierarchy *found) {
  struct pollyufc_hierarchy fitted = machine->hierarchy;
  if (found->level_count != fitted.level_count || found->line_bytes != fitted.line_bytes)
    return;
  for (unsigned level = 0; level < fitted.level_count; level++) {
    struct pollyufc_cache *cache = &fitted.levels[level];
    const struct pollyufc_cache *real = &found->levels[level];
    cache->cores = real->cores;
    cache->ways = real->ways ? real->ways : cache->ways;
    cache->bytes = real->bytes - real->bytes % ((uint64_t)cache->ways * fitted.line_bytes);
  }
  struct pollyufc_error ignored;
  if (!pollyufc_hierarchy_check(&fitted, &ignored))
    return;
  machine->hierarchy = fitted;
  for (unsigned level = 0; level < fitted.level_count; level++) {
    mark(machine, &machine->hierarchy.levels[level].bytes);
    mark(machine, &machine->hierarchy.levels[level].cores);
    if (found->levels[level].ways)
      mark(machine, &machine->hierarchy.levels[level].ways);
  }
}

/* The lowest cap of a user's own file may be meant as a floor, so it is never lowered. */
static void range_fit(struct pollyufc_machine *machine, uint32_t min_khz, uint32_t max_khz) {
  if (min_khz >= LOWEST_KHZ && (machine->is_built_in || min_khz >= machine->uncore_min_khz)) {
    machine->uncore_min_khz = min_khz;
    mark(machine, &machine->uncore_min_khz);
  }
  machine->uncore_max_khz = max_khz;
  mark(machine, &machine->uncore_max_khz);
  if (machine->uncore_min_khz > max_khz)
    machine->uncore_min_khz = max_khz;
}

void pollyufc_machine_fit(struct pollyufc_machine *machine,
                          const struct pollyufc_hardware *hardware) {
  if (hardware->sockets)
    cores_fit(machine, hardware);
  caches_fit(machine, &hardware->caches);
  if (hardware->uncore_max_khz >= LOWEST_KHZ && hardware->uncore_max_khz <= HIGHEST_KHZ)
    range_fit(machine, hardware->uncore_min_khz, hardware->uncore_max_khz);
}

void pollyufc_machine_fit_host(struct pollyufc_machine *machine) {
  struct pollyufc_hardware hardware = pollyufc_hardware_read(pollyufc_sysfs_root());
  if (machine->source != POLLYUFC_MACHINE_NAMED || hardware.uncore_max_khz ||
      pollyufc_cpuids_hold(machine->cpuid, pollyufc_host_get().cpuid))
    pollyufc_machine_fit(machine, &hardware);
}
