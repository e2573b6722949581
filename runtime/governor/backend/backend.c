#include "governor/backend/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct pollyufc_driver *driver_choose(enum pollyufc_backend_kind kind,
                                                   const char *root) {
  char sysfs[PATH_MAX], hsmp[PATH_MAX];
  switch (kind) {
  case POLLYUFC_BACKEND_SIMULATE:
    return &pollyufc_simulated_driver;
  case POLLYUFC_BACKEND_MSR:
    return &pollyufc_msr_driver;
  case POLLYUFC_BACKEND_HSMP:
    return &pollyufc_hsmp_driver;
  case POLLYUFC_BACKEND_AUTO:
    if (pollyufc_path_format(sysfs, "%s/" POLLYUFC_UNCORE_FOLDER, root) &&
        access(sysfs, F_OK) != 0 && pollyufc_device_path(hsmp, root, "hsmp") &&
        access(hsmp, F_OK) == 0)
      return &pollyufc_hsmp_driver;
    return &pollyufc_sysfs_driver;
  default:
    return &pollyufc_sysfs_driver;
  }
}

bool pollyufc_backend_open(struct pollyufc_backend *backend, enum pollyufc_backend_kind kind,
                           const char *root, struct pollyufc_limits range,
                           struct pollyufc_error *error) {
  backend->driver = driver_choose(kind, root);
  snprintf(backend->root, sizeof backend->root, "%s", root);
  backend->range = range;
  backend->is_explicit = kind != POLLYUFC_BACKEND_AUTO;
  backend->is_blind = false;
  backend->domain_count = 0;
  if (backend->driver->discover(backend, error))
    return true;
  backend->domain_count = 0;
  return false;
}

struct pollyufc_domain *pollyufc_backend_add_domain(struct pollyufc_backend *backend,
                                                    const char *name,
                                                    struct pollyufc_error *error) {
  if (backend->domain_count == POLLYUFC_MAX_DOMAINS) {
    pollyufc_fail(error, "the machine has more than %d uncore domains", POLLYUFC_MAX_DOMAINS);
    return NULL;
  }
  struct pollyufc_domain *domain = &backend->domains[backend->domain_count++];
  *domain = (struct pollyufc_domain){0};
  snprintf(domain->name, sizeof domain->name, "%s", name);
  return domain;
}

bool pollyufc_backend_has_domain(const struct pollyufc_backend *backend, const char *name) {
  for (unsigned i = 0; i < backend->domain_count; i++)
    if (strcasecmp(backend->domains[i].name, name) == 0)
      return true;
  return false;
}

uint32_t pollyufc_backend_round_to_ratio(const struct pollyufc_backend *backend, uint32_t khz) {
  (void)backend;
  uint32_t missing_khz = (POLLYUFC_RATIO_KHZ - khz % POLLYUFC_RATIO_KHZ) % POLLYUFC_RATIO_KHZ;
  return khz > UINT32_MAX - missing_khz ? UINT32_MAX : khz + missing_khz;
}

bool pollyufc_backend_locate_device(const struct pollyufc_backend *backend, unsigned domain,
                                    char path[PATH_MAX]) {
  return pollyufc_device_path(path, backend->root, backend->domains[domain].file);
}

int pollyufc_backend_open_file(const struct pollyufc_backend *backend, unsigned domain, int flags) {
  char path[PATH_MAX];
  if (!backend->driver->locate(backend, domain, path))
    return -1;
  return open(path, flags | O_NONBLOCK | O_CLOEXEC);
}

bool pollyufc_backend_close_file(int fd, bool result) {
  int cause = errno;
  close(fd);
  errno = cause;
  return result;
}
