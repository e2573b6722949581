#include "governor/backend/backend.h"

#include "support/sysfs.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct pollyufc_driver *const drivers[] = {
#define POLLYUFC_BACKEND(KIND, NAME, ...) [POLLYUFC_BACKEND_##KIND] = &pollyufc_##NAME##_driver,
#include "protocol/backends.def"
};

bool pollyufc_backend_open(struct pollyufc_backend *backend, enum pollyufc_backend_kind kind,
                           const char *root, struct pollyufc_limits range,
                           struct pollyufc_error *error) {
  snprintf(backend->root, sizeof backend->root, "%s", root);
  backend->range = range;
  backend->is_blind = false;
  backend->domain_count = 0;
  char list[4 * POLLYUFC_MAX_CPUS];
  if (!pollyufc_sysfs_read(list, sizeof list, "%s/devices/system/cpu/nohz_full", root) ||
      !pollyufc_cpus_parse(list, &backend->tickless_cpus))
    backend->tickless_cpus = (struct pollyufc_cpus){0};
  bool is_there = pollyufc_backend_kind_resolve(&kind, root, error) != POLLYUFC_ACCESS_ABSENT;
  backend->kind = kind;
  backend->driver = drivers[kind];
  if (is_there && backend->driver->discover(backend, error))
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

uint64_t pollyufc_backend_domains_of(const struct pollyufc_backend *backend,
                                     const struct pollyufc_cpus *cpus) {
  uint64_t domains = 0;
  for (unsigned i = 0; i < backend->domain_count; i++)
    if (!cpus || backend->domains[i].is_everywhere ||
        pollyufc_cpus_meet(cpus, &backend->domains[i].cpus))
      domains |= UINT64_C(1) << i;
  return domains;
}

bool pollyufc_backend_has_domain(const struct pollyufc_backend *backend, const char *name) {
  for (unsigned i = 0; i < backend->domain_count; i++)
    if (pollyufc_name_is(backend->domains[i].name, name))
      return true;
  return false;
}

uint32_t pollyufc_backend_round_to_ratio(const struct pollyufc_backend *backend, uint32_t khz) {
  (void)backend;
  uint32_t missing_khz = (POLLYUFC_RATIO_KHZ - khz % POLLYUFC_RATIO_KHZ) % POLLYUFC_RATIO_KHZ;
  return khz > UINT32_MAX - missing_khz ? UINT32_MAX : khz + missing_khz;
}

int pollyufc_backend_open_file(const struct pollyufc_backend *backend, unsigned domain, int flags) {
  char path[PATH_MAX];
  if (!pollyufc_device_path(path, backend->root, backend->domains[domain].file))
    return -1;
  return open(path, flags | O_NONBLOCK | O_CLOEXEC);
}

bool pollyufc_backend_close_file(int fd, bool result) {
  int cause = errno;
  close(fd);
  errno = cause;
  return result;
}
