#include "governor/repair.h"

#include "governor/log.h"

#include <string.h>

/* Takes a line that is left of a damaged journal at its word if the device bears it out. Otherwise
 * the limit that the machine started with is the best guess. Returns false if there is none. */
static bool entry_guess(struct pollyufc_actuator *actuator, unsigned index,
                        struct pollyufc_journal *remains) {
  struct pollyufc_backend *backend = &actuator->backend;
  struct pollyufc_domain *domain = &backend->domains[index];
  struct pollyufc_limits now;
  if (backend->is_blind)
    domain->last_written.max_khz = domain->last_written.min_khz; /* So that it is written. */
  if (!backend->driver->read(backend, index, &now))
    return false;
  uint32_t initial_khz =
      backend->driver->initial_khz ? backend->driver->initial_khz(backend, index) : 0;
  struct pollyufc_journal_entry entry = {
      .found = {now.min_khz, initial_khz}, .before = now, .after = now};
  memcpy(entry.domain, domain->name, sizeof entry.domain);
  const struct pollyufc_journal_entry *line = pollyufc_journal_find(remains, domain->name);
  if (line && (now.max_khz == line->after.max_khz || now.max_khz == line->before.max_khz) &&
      line->found.min_khz <= now.min_khz && line->found.max_khz >= now.max_khz &&
      (!initial_khz || line->found.max_khz <= initial_khz))
    entry.found = line->found;
  if (entry.found.max_khz >= now.max_khz)
    actuator->journal.entries[actuator->journal.entry_count++] = entry;
  return entry.found.max_khz != 0;
}

/* A damaged journal of another device than the endpoint's must not lead to writes on this one. */
static enum pollyufc_repair limits_guess(struct pollyufc_actuator *actuator,
                                         const struct pollyufc_endpoint *endpoint) {
  static struct pollyufc_journal remains;
  remains = actuator->journal;
  actuator->journal.entry_count = 0;
  struct pollyufc_limits range =
      remains.range.max_khz ? remains.range
                            : (struct pollyufc_limits){endpoint->min_khz, endpoint->max_khz};
  struct pollyufc_error error = {"it is another device's"};
  if (strcmp(actuator->dir->name, endpoint->name) != 0 ||
      !pollyufc_actuator_discover(actuator, remains.backend ? remains.backend : endpoint->kind,
                                  endpoint->root, range, &error)) {
    pollyufc_log("cannot restore without the journal: %s", error.message);
    return POLLYUFC_REPAIR_LOST;
  }
  bool knows_all = true;
  for (unsigned i = 0; i < actuator->backend.domain_count; i++)
    knows_all &= entry_guess(actuator, i, &remains);
  if (!pollyufc_actuator_restore(actuator))
    return POLLYUFC_REPAIR_PARTIAL;
  if (!knows_all)
    pollyufc_log("the device does not tell the limits that it started with, so check them");
  return knows_all ? POLLYUFC_REPAIR_DONE : POLLYUFC_REPAIR_LOST;
}

enum pollyufc_repair pollyufc_actuator_repair(struct pollyufc_actuator *actuator,
                                              const struct pollyufc_endpoint *endpoint) {
  struct pollyufc_error error = {""};
  struct pollyufc_journal *journal = &actuator->journal;
  enum pollyufc_journal_state state = pollyufc_journal_load(actuator->dir, journal, &error);
  if (*error.message)
    pollyufc_log("%s", error.message);
  if (state == POLLYUFC_JOURNAL_DAMAGED)
    return limits_guess(actuator, endpoint);
  if (state != POLLYUFC_JOURNAL_SOUND)
    journal->entry_count = 0;
  if (journal->entry_count == 0)
    return state == POLLYUFC_JOURNAL_UNUSABLE ? POLLYUFC_REPAIR_BARRED : POLLYUFC_REPAIR_NEEDLESS;
  if (!pollyufc_actuator_discover(actuator, journal->backend, journal->root, journal->range,
                                  &error)) {
    pollyufc_log("cannot restore the limits: %s", error.message);
    return POLLYUFC_REPAIR_PARTIAL;
  }
  return pollyufc_actuator_restore(actuator) ? POLLYUFC_REPAIR_DONE : POLLYUFC_REPAIR_PARTIAL;
}
