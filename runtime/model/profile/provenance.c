/* Where each constant of a profile comes from. */
#include "model/profile/keys.h"
#include "support/text.h"

#include <string.h>

const char *pollyufc_basis_name(enum pollyufc_basis basis) {
  static const char *const names[] = {"absent", "assumed", "derived", "published", "measured"};
  return names[basis];
}

unsigned pollyufc_machine_count_basis(const struct pollyufc_machine *machine,
                                      enum pollyufc_basis basis) {
  unsigned count = 0;
  for (unsigned i = 0; i < pollyufc_key_count(); i++) {
    struct pollyufc_key key = pollyufc_key_get(i);
    count += pollyufc_key_applies(&key, machine) && machine->provenance[i].basis == basis;
  }
  return count;
}

static struct pollyufc_provenance *provenance_find(struct pollyufc_machine *machine,
                                                   const void *field) {
  return &machine->provenance[pollyufc_key_find(machine, field)];
}

enum pollyufc_basis pollyufc_machine_basis(const struct pollyufc_machine *machine,
                                           const void *field) {
  return machine->provenance[pollyufc_key_find(machine, field)].basis;
}

void pollyufc_machine_mark(struct pollyufc_machine *machine, const void *field,
                           enum pollyufc_basis basis, const char *source) {
  struct pollyufc_provenance *provenance = provenance_find(machine, field);
  provenance->basis = basis;
  pollyufc_text_copy(provenance->source, sizeof provenance->source, source);
}

/* Gives one level the speed of another, with its provenance. */
static void speed_copy(struct pollyufc_machine *machine, unsigned to, unsigned from) {
  struct pollyufc_level_speed *source = &machine->speeds[from], *target = &machine->speeds[to];
  struct pollyufc_provenance *first = provenance_find(machine, &source->core_bytes_per_second);
  size_t count = (size_t)(provenance_find(machine, &source->socket_writeback_cost) - first) + 1;
  memmove(provenance_find(machine, &target->core_bytes_per_second), first, count * sizeof *first);
  memmove(target, source, sizeof *target);
}

void pollyufc_machine_set_hierarchy(struct pollyufc_machine *machine,
                                    const struct pollyufc_hierarchy *hierarchy) {
  unsigned old_last = machine->hierarchy.level_count - 1, last = hierarchy->level_count - 1;
  if (last > 0)
    speed_copy(machine, last, old_last);
  for (unsigned level = old_last + 1; level < last; level++)
    speed_copy(machine, level, old_last);
  machine->hierarchy = *hierarchy;
  machine->last_cache_share = 1;
  pollyufc_machine_mark(machine, &machine->last_cache_share, POLLYUFC_BASIS_NONE, "");
}
