/* Intel's MSR_UNCORE_RATIO_LIMIT, one for each die. A write through the msr module taints the
 * kernel, so this is used only on request, and msr-safe's device is preferred. */
#include "governor/backend/backend.h"
#include "governor/backend/topology.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { RATIO_LIMIT_MSR = 0x620, RATIO_MASK = 0x7f, MIN_RATIO_SHIFT = 8 };

static bool register_read(const struct pollyufc_backend *backend, unsigned domain,
                          uint64_t *value) {
  int fd = pollyufc_backend_open_file(backend, domain, O_RDONLY);
  if (fd < 0)
    return false;
  errno = EIO;
  return pollyufc_backend_close_file(fd, pread(fd, value, sizeof *value, RATIO_LIMIT_MSR) ==
                                             sizeof *value);
}

static bool msr_read(const struct pollyufc_backend *backend, unsigned domain,
                     struct pollyufc_limits *limits) {
  uint64_t value;
  if (!register_read(backend, domain, &value))
    return false;
  limits->max_khz = (value & RATIO_MASK) * POLLYUFC_RATIO_KHZ;
  limits->min_khz = (value >> MIN_RATIO_SHIFT & RATIO_MASK) * POLLYUFC_RATIO_KHZ;
  return true;
}

/* Keeps the register's other bits. */
static bool msr_write(struct pollyufc_backend *backend, unsigned domain,
                      struct pollyufc_limits from, struct pollyufc_limits to) {
  (void)from;
  uint64_t value;
  if (!register_read(backend, domain, &value))
    return false;
  value &= ~(uint64_t)(RATIO_MASK | RATIO_MASK << MIN_RATIO_SHIFT);
  value |= to.max_khz / POLLYUFC_RATIO_KHZ & RATIO_MASK;
  value |= (to.min_khz / POLLYUFC_RATIO_KHZ & RATIO_MASK) << MIN_RATIO_SHIFT;
  int fd = pollyufc_backend_open_file(backend, domain, O_WRONLY);
  return fd >= 0 && pollyufc_backend_close_file(
                        fd, pwrite(fd, &value, sizeof value, RATIO_LIMIT_MSR) == sizeof value);
}

/* Picks the device of the newest domain, and explains a CPU that lacks the register. */
static bool device_choose(struct pollyufc_backend *backend, int cpu, struct pollyufc_error *error) {
  unsigned index = backend->domain_count - 1;
  struct pollyufc_domain *domain = &backend->domains[index];
  struct pollyufc_limits limits;
  snprintf(domain->file, sizeof domain->file, "dev/cpu/%d/msr_safe", cpu);
  if (msr_read(backend, index, &limits) && limits.max_khz > 0)
    return true;
  snprintf(domain->file, sizeof domain->file, "dev/cpu/%d/msr", cpu);
  bool is_read = msr_read(backend, index, &limits);
  if (is_read && limits.max_khz > 0)
    return true;
  if (is_read || errno == EIO)
    return pollyufc_fail(error, "this CPU has no uncore ratio limit (MSR 0x620); Intel's have it "
                                "from Haswell-EP to Emerald Rapids");
  return pollyufc_fail(error, "cannot read /%s: %s", domain->file, strerror(errno));
}

static bool msr_discover(struct pollyufc_backend *backend, struct pollyufc_error *error) {
  struct pollyufc_topology topology = {0};
  if (!pollyufc_topology_read(&topology, backend->root, error))
    return false;
  bool is_everywhere = topology.die_count == 0;
  if (is_everywhere)
    pollyufc_cpus_add(&topology.dies[topology.die_count++].cpus, 0);
  for (unsigned i = 0; i < topology.die_count; i++) {
    const struct pollyufc_die *die = &topology.dies[i];
    char name[POLLYUFC_DOMAIN_NAME_BYTES];
    snprintf(name, sizeof name, "package_%02u_die_%02u", die->package % 10000, die->die % 10000);
    struct pollyufc_domain *domain = pollyufc_backend_add_domain(backend, name, error);
    if (!domain || !device_choose(backend, pollyufc_cpus_first(&die->cpus), error))
      return false;
    domain->cpus = die->cpus;
    domain->is_everywhere = is_everywhere;
  }
  return true;
}

/* msr-safe refuses a write with EACCES if its allowlist gives the register a zero mask, as those
 * that it ships do. The msr module is not tried, as that would taint the kernel. */
static bool msr_test(struct pollyufc_backend *backend, unsigned domain,
                     struct pollyufc_limits current) {
  return !strstr(backend->domains[domain].file, "msr_safe") ||
         msr_write(backend, domain, current, current);
}

const struct pollyufc_driver pollyufc_msr_driver = {
    .discover = msr_discover,
    .read = msr_read,
    .write = msr_write,
    .round_up = pollyufc_backend_round_to_ratio,
    .test = msr_test,
};
