#include "model/profile/machine.h"

#include <math.h>

const char *pollyufc_machine_source_name(enum pollyufc_machine_source source) {
  static const char *const names[] = {"named", "user", "site", "built-in", "generic"};
  return names[source];
}

uint32_t pollyufc_machine_running_khz(const struct pollyufc_machine *machine, uint32_t limit_khz) {
  uint32_t own_khz = machine->uncapped_khz > machine->uncore_min_khz ? machine->uncapped_khz
                                                                     : machine->uncore_min_khz;
  return machine->uncapped_khz && own_khz < limit_khz ? own_khz : limit_khz;
}

double pollyufc_machine_busy_sockets(const struct pollyufc_machine *machine, double threads) {
  return fmax(fmin(threads / machine->cores, 1) * machine->sockets, 1);
}

/* A cache that includes the level above cannot be smaller than that one. */
struct pollyufc_hierarchy pollyufc_machine_usable_caches(const struct pollyufc_machine *machine) {
  struct pollyufc_hierarchy usable = machine->hierarchy;
  struct pollyufc_cache *last = &usable.levels[usable.level_count - 1];
  double bytes = (double)last->bytes * machine->last_cache_share;
  if (usable.level_count > 1 && last->inclusion == POLLYUFC_INCLUSION_INCLUSIVE)
    bytes = fmax(bytes, (double)last[-1].bytes);
  uint64_t set_bytes = (uint64_t)last->ways * usable.line_bytes;
  last->bytes = (uint64_t)ceil(bytes / (double)set_bytes) * set_bytes;
  return usable;
}
