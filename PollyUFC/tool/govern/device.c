#include "tool/govern/device.h"

#include "governor/backend/backend.h"
#include "governor/link/place.h"
#include "model/profile/machine.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

/* Only the simulated device and HSMP need a range, so a broken profile stops only those. That of a
 * host without a profile is a guess, fit only for the first. */
bool pollyufc_device_range(enum pollyufc_backend_kind kind, struct pollyufc_limits *range,
                           struct pollyufc_error *error) {
  struct pollyufc_machine machine;
  *range = (struct pollyufc_limits){0};
  if (!pollyufc_machine_load(g_getenv("POLLYUFC_MACHINE"), &machine, error))
    return kind != POLLYUFC_BACKEND_SIMULATE && kind != POLLYUFC_BACKEND_HSMP;
  if (!machine.uncalibrated || kind == POLLYUFC_BACKEND_SIMULATE)
    *range = (struct pollyufc_limits){machine.uncore_min_khz, machine.uncore_max_khz};
  return true;
}

bool pollyufc_device_read(const struct pollyufc_target *target, struct pollyufc_status *status,
                          struct pollyufc_error *error) {
  g_autofree struct pollyufc_backend *backend = g_new(struct pollyufc_backend, 1);
  struct pollyufc_limits range;
  status->backend = target->kind;
  status->domain_count = 0;
  if (!pollyufc_device_range(target->kind, &range, error) ||
      !pollyufc_backend_open(backend, target->kind, target->root, range, error))
    return false;
  status->backend = backend->driver->kind;
  for (unsigned i = 0; i < backend->domain_count; i++) {
    struct pollyufc_domain_status *domain = &status->domains[status->domain_count];
    g_strlcpy(domain->name, backend->domains[i].name, sizeof domain->name);
    if (backend->driver->read(backend, i, &domain->current))
      status->domain_count++;
    else
      pollyufc_fail(error, "cannot read the limits of %s: %s", domain->name, g_strerror(errno));
  }
  return status->domain_count > 0;
}

bool pollyufc_device_has_journal(const struct pollyufc_target *target) {
  bool has_journal = false;
  for (unsigned i = 0; i < target->folder_count && !has_journal; i++) {
    struct pollyufc_place place;
    struct pollyufc_error ignored;
    has_journal =
        pollyufc_place_open(&place, target, i, false, &ignored) &&
        faccessat(place.folder_fd, pollyufc_file_name(place.name, "journal").text, F_OK, 0) == 0;
    pollyufc_place_close(&place);
  }
  return has_journal;
}
