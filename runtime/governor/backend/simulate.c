/* One domain with the profile's range, which exists only in the governor's memory. */
#include "governor/backend/backend.h"

static bool simulated_discover(struct pollyufc_backend *backend, struct pollyufc_error *error) {
  if (backend->range.max_khz == 0 || backend->range.min_khz > backend->range.max_khz)
    return pollyufc_fail(error, "the simulated device needs a range: name a machine profile");
  struct pollyufc_domain *domain = pollyufc_backend_add_domain(backend, "simulated", error);
  if (!domain)
    return false;
  domain->is_everywhere = true;
  domain->last_written = backend->range;
  return true;
}

static bool simulated_read(const struct pollyufc_backend *backend, unsigned domain,
                           struct pollyufc_limits *limits) {
  *limits = backend->domains[domain].last_written;
  return true;
}

static bool simulated_write(struct pollyufc_backend *backend, unsigned domain,
                            struct pollyufc_limits from, struct pollyufc_limits to) {
  (void)from;
  backend->domains[domain].last_written = to;
  return true;
}

/* It takes whatever steps the profile has. */
static uint32_t simulated_round_up(const struct pollyufc_backend *backend, uint32_t khz) {
  (void)backend;
  return khz;
}

const struct pollyufc_driver pollyufc_simulate_driver = {
    .discover = simulated_discover,
    .read = simulated_read,
    .write = simulated_write,
    .round_up = simulated_round_up,
};
