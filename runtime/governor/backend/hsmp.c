/* AMD's fabric P-states, one range for each socket. As in AMD's E-SMI library, bits 7:0 of a range
 * hold the fastest state allowed and bits 15:8 the slowest; state 0 is the fastest of all. HSMP
 * does not tell a state's clock, so the states stand for even steps of the profile's range. */
#include "governor/backend/hsmp.h"

#include "governor/backend/backend.h"
#include "governor/backend/topology.h"
#include "support/cpu_id.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
  SLOWEST_STATE = 2,
  FIRST_PROTOCOL_WITH_RANGE = 5, /* Genoa */
  PROTOCOL_WITHOUT_RANGE = 6,    /* MI300A */
  FIRST_PROTOCOL_WITH_QUERY = 7,
};

/* Sends `*word` with a range message, and replaces it with the first word of a response. The driver
 * refuses a message whose counts are not those of its table. */
static bool hsmp_call(const struct pollyufc_backend *backend, unsigned domain, uint32_t id,
                      uint16_t response_count, uint32_t *word) {
  bool is_range = id == POLLYUFC_HSMP_PSTATE_RANGE;
  struct pollyufc_hsmp_message message = {.id = id,
                                          .argument_count = is_range,
                                          .response_count = response_count,
                                          .words = {*word},
                                          .socket = backend->domains[domain].package};
  /* The driver counts the range message as a write, whatever its argument. */
  int fd = pollyufc_backend_open_file(backend, domain, is_range ? O_RDWR : O_RDONLY);
  if (fd < 0)
    return false;
  bool is_done = ioctl(fd, POLLYUFC_HSMP_IOCTL, &message) == 0;
  *word = message.words[0];
  return pollyufc_backend_close_file(fd, is_done);
}

/* The fabric's clock now, or 0. */
static uint32_t clock_khz(const struct pollyufc_backend *backend, unsigned domain) {
  uint32_t mhz = 0;
  return hsmp_call(backend, domain, POLLYUFC_HSMP_GET_CLOCKS, 2, &mhz) ? 1000 * mhz : 0;
}

static uint32_t state_khz(const struct pollyufc_backend *backend, uint32_t state) {
  uint64_t span_khz = backend->range.max_khz - backend->range.min_khz;
  return backend->range.max_khz - span_khz * state / SLOWEST_STATE;
}

/* The slowest state that is not under `khz`. */
static uint32_t state_for(const struct pollyufc_backend *backend, uint32_t khz) {
  uint32_t state = SLOWEST_STATE;
  while (state > 0 && state_khz(backend, state) < khz)
    state--;
  return state;
}

static uint32_t hsmp_round_up(const struct pollyufc_backend *backend, uint32_t khz) {
  return state_khz(backend, state_for(backend, khz));
}

static bool hsmp_read(const struct pollyufc_backend *backend, unsigned domain,
                      struct pollyufc_limits *limits) {
  *limits = backend->domains[domain].last_written;
  if (backend->is_blind)
    return true;
  uint32_t word = POLLYUFC_HSMP_QUERY;
  if (!hsmp_call(backend, domain, POLLYUFC_HSMP_PSTATE_RANGE, 1, &word))
    return false;
  uint32_t fastest = word & 0xff, slowest = word >> 8 & 0xff;
  if (fastest > slowest || slowest > SLOWEST_STATE) {
    errno = ERANGE;
    return false;
  }
  *limits = (struct pollyufc_limits){state_khz(backend, slowest), state_khz(backend, fastest)};
  return true;
}

static bool hsmp_write(struct pollyufc_backend *backend, unsigned domain,
                       struct pollyufc_limits from, struct pollyufc_limits to) {
  uint32_t *top_khz = &backend->domains[domain].top_clock_khz;
  uint32_t now_khz = to.max_khz < from.max_khz ? clock_khz(backend, domain) : 0;
  *top_khz = now_khz > *top_khz ? now_khz : *top_khz;
  uint32_t word = state_for(backend, to.min_khz) << 8 | state_for(backend, to.max_khz);
  if (!hsmp_call(backend, domain, POLLYUFC_HSMP_PSTATE_RANGE, 0, &word))
    return false;
  backend->domains[domain].last_written = to;
  return true;
}

/* Firmware takes a range even where the BIOS has fixed the state. */
static bool hsmp_is_in_force(const struct pollyufc_backend *backend, unsigned domain,
                             uint32_t cap_khz) {
  uint32_t now_khz = clock_khz(backend, domain);
  return now_khz <= cap_khz || now_khz < backend->domains[domain].top_clock_khz;
}

static uint32_t hsmp_initial_khz(const struct pollyufc_backend *backend, unsigned domain) {
  (void)domain;
  return backend->range.max_khz;
}

static bool socket_add(struct pollyufc_backend *backend, const struct pollyufc_topology *topology,
                       uint32_t package, struct pollyufc_error *error) {
  for (unsigned i = 0; i < backend->domain_count; i++)
    if (backend->domains[i].package == package)
      return true;
  char name[POLLYUFC_DOMAIN_NAME_BYTES];
  snprintf(name, sizeof name, "socket_%02u", package);
  struct pollyufc_domain *domain = pollyufc_backend_add_domain(backend, name, error);
  if (!domain)
    return false;
  snprintf(domain->file, sizeof domain->file, "dev/hsmp");
  domain->package = package;
  domain->is_everywhere = topology->die_count == 0;
  domain->cpus = pollyufc_topology_cpus(topology, package, POLLYUFC_ANY_ID);
  domain->last_written = backend->range;
  return true;
}

/* Other firmware might take the query for a range to set. Older drivers refuse it anyway. */
static bool firmware_has_query(const struct pollyufc_backend *backend, uint32_t protocol) {
  struct pollyufc_cpu_id cpu = pollyufc_cpu_id_read(backend->root);
  return protocol >= FIRST_PROTOCOL_WITH_QUERY && (cpu.family != 0x1A || cpu.model >> 4 == 5);
}

/* Firmware that cannot report its range, as Genoa's, is taken to have the whole one, with which it
 * boots. */
static bool firmware_check(struct pollyufc_backend *backend, struct pollyufc_error *error) {
  uint32_t protocol = 0;
  if (!hsmp_call(backend, 0, POLLYUFC_HSMP_GET_PROTOCOL, 1, &protocol))
    return pollyufc_fail(error, "cannot use /dev/hsmp: %s%s", strerror(errno),
                         errno == ETIMEDOUT ? "; HSMP is probably off in the BIOS" : "");
  if (protocol < FIRST_PROTOCOL_WITH_RANGE)
    return pollyufc_fail(error,
                         "HSMP protocol %u can pin the fabric's P-state but not cap it; that "
                         "needs protocol %d (Genoa) or later",
                         protocol, FIRST_PROTOCOL_WITH_RANGE);
  if (protocol == PROTOCOL_WITHOUT_RANGE)
    return pollyufc_fail(error, "HSMP protocol %u (MI300A) has no range of P-states", protocol);
  struct pollyufc_limits limits;
  backend->is_blind = !firmware_has_query(backend, protocol) || !hsmp_read(backend, 0, &limits);
  return true;
}

static bool hsmp_discover(struct pollyufc_backend *backend, struct pollyufc_error *error) {
  if (backend->range.min_khz == 0 || backend->range.min_khz >= backend->range.max_khz)
    return pollyufc_fail(error, "HSMP reports no frequencies: calibrate a profile of this machine, "
                                "or give the range");
  struct pollyufc_topology topology;
  if (!pollyufc_topology_read(&topology, backend->root, error) ||
      (topology.die_count == 0 && !socket_add(backend, &topology, 0, error)))
    return false;
  for (unsigned i = 0; i < topology.die_count; i++)
    if (!socket_add(backend, &topology, topology.dies[i].package, error))
      return false;
  return firmware_check(backend, error);
}

const struct pollyufc_driver pollyufc_hsmp_driver = {
    .discover = hsmp_discover,
    .read = hsmp_read,
    .write = hsmp_write,
    .round_up = hsmp_round_up,
    .is_in_force = hsmp_is_in_force,
    .initial_khz = hsmp_initial_khz,
};
