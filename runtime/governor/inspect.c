#include "governor/inspect.h"

#include "governor/backend/backend.h"
#include "governor/journal.h"
#include "model/profile/machine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Only the simulated device and HSMP need a range, so a broken profile stops only those. That of a
 * host without a profile is a guess, fit only for the first. */
bool pollyufc_device_range(enum pollyufc_backend_kind kind, struct pollyufc_limits *range,
                           struct pollyufc_error *error) {
  struct pollyufc_machine machine;
  *range = (struct pollyufc_limits){0};
  if (!pollyufc_machine_load(getenv("POLLYUFC_MACHINE"), &machine, error))
    return kind != POLLYUFC_BACKEND_SIMULATE && kind != POLLYUFC_BACKEND_HSMP;
  if (!machine.uncalibrated || kind == POLLYUFC_BACKEND_SIMULATE)
    *range = (struct pollyufc_limits){machine.uncore_min_khz, machine.uncore_max_khz};
  return true;
}

bool pollyufc_device_read(const struct pollyufc_endpoint *endpoint, struct pollyufc_status *status,
                          struct pollyufc_error *error) {
  static struct pollyufc_backend storage;
  struct pollyufc_backend *backend = &storage;
  struct pollyufc_limits range;
  status->backend = endpoint->kind;
  status->domain_count = 0;
  if (!pollyufc_device_range(endpoint->kind, &range, error) ||
      !pollyufc_backend_open(backend, endpoint->kind, endpoint->root, range, error))
    return false;
  status->backend = backend->kind;
  for (unsigned i = 0; i < backend->domain_count; i++) {
    struct pollyufc_domain_status *domain = &status->domains[status->domain_count];
    memcpy(domain->name, backend->domains[i].name, sizeof domain->name);
    if (backend->driver->read(backend, i, &domain->current))
      status->domain_count++;
    else
      pollyufc_fail(error, "cannot read the limits of %s: %s", domain->name, strerror(errno));
  }
  return status->domain_count > 0;
}

bool pollyufc_device_has_journal(const struct pollyufc_endpoint *endpoint) {
  bool has_journal = false;
  for (unsigned i = 0; i < endpoint->folder_count && !has_journal; i++) {
    struct pollyufc_state_dir dir;
    struct pollyufc_error ignored;
    has_journal = pollyufc_state_dir_open(&dir, endpoint, i, false, &ignored) &&
                  pollyufc_journal_exists(&dir);
    pollyufc_state_dir_close(&dir);
  }
  return has_journal;
}
