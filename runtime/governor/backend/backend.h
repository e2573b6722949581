/* The hardware, behind one interface: a list of domains, each with two limits. */
#ifndef POLLYUFC_GOVERNOR_BACKEND_BACKEND_H
#define POLLYUFC_GOVERNOR_BACKEND_BACKEND_H

#include "protocol/kind.h"
#include "protocol/status.h"
#include "support/cpus.h"

/* Intel's limits are multiples of this. */
enum { POLLYUFC_RATIO_KHZ = 100000 };

struct pollyufc_domain {
  char name[POLLYUFC_DOMAIN_NAME_BYTES];
  /* The file that takes its writes, as pollyufc_device_path takes it. */
  char file[96];
  /* Without a topology every CPU belongs to it, and any job covers it. */
  bool is_everywhere;
  struct pollyufc_cpus cpus;
  uint32_t package;
  struct pollyufc_limits last_written; /* For devices that cannot be read. */
  uint32_t top_clock_khz; /* The highest that was seen, for devices that tell their clock. */
};

struct pollyufc_backend {
  enum pollyufc_backend_kind kind;
  const struct pollyufc_driver *driver;
  char root[PATH_MAX];
  struct pollyufc_limits range; /* The profile's; 0 if unknown. */
  bool is_blind;                /* A read gives only what this back end last wrote. */
  struct pollyufc_cpus tickless_cpus;
  unsigned domain_count;
  struct pollyufc_domain domains[POLLYUFC_MAX_DOMAINS];
};

/* Reads and writes set errno when they fail. */
struct pollyufc_driver {
  bool (*discover)(struct pollyufc_backend *backend, struct pollyufc_error *error);
  bool (*read)(const struct pollyufc_backend *backend, unsigned domain,
               struct pollyufc_limits *limits);
  /* `from` is what a read has just given. */
  bool (*write)(struct pollyufc_backend *backend, unsigned domain, struct pollyufc_limits from,
                struct pollyufc_limits to);
  /* The lowest limit that the device can take and that is not under `khz`. */
  uint32_t (*round_up)(const struct pollyufc_backend *backend, uint32_t khz);

  /* A driver may leave the rest out. */

  /* Whether the device would take a write, where only a write tells. It changes nothing. */
  bool (*test)(struct pollyufc_backend *backend, unsigned domain, struct pollyufc_limits current);
  /* Whether the clock has followed a cap that was written a while ago. */
  bool (*is_in_force)(const struct pollyufc_backend *backend, unsigned domain, uint32_t cap_khz);
  /* The upper limit that the machine started with, or 0. Only for when a journal is lost. */
  uint32_t (*initial_khz)(const struct pollyufc_backend *backend, unsigned domain);
};

#define POLLYUFC_BACKEND(KIND, NAME, ...)                                                          \
  extern const struct pollyufc_driver pollyufc_##NAME##_driver;
#include "protocol/backends.def"

/* Finds the domains, and writes nothing.  A back end holds no resources. After a failure it has no
 * domain. */
bool pollyufc_backend_open(struct pollyufc_backend *backend, enum pollyufc_backend_kind kind,
                           const char *root, struct pollyufc_limits range,
                           struct pollyufc_error *error);

/* A bit for each domain that has any of `cpus` or, given NULL, for each domain. */
uint64_t pollyufc_backend_domains_of(const struct pollyufc_backend *backend,
                                     const struct pollyufc_cpus *cpus);

/* In any letter case. */
bool pollyufc_backend_has_domain(const struct pollyufc_backend *backend, const char *name);

/* The rest is for the drivers. */

/* A new domain at the end of the list, or NULL with the reason. */
struct pollyufc_domain *pollyufc_backend_add_domain(struct pollyufc_backend *backend,
                                                    const char *name, struct pollyufc_error *error);
uint32_t pollyufc_backend_round_to_ratio(const struct pollyufc_backend *backend, uint32_t khz);

/* Opens a domain's file. Returns -1 and sets errno on failure. */
int pollyufc_backend_open_file(const struct pollyufc_backend *backend, unsigned domain, int flags);

/* Closes `fd` and returns `result`, with errno as it was. */
bool pollyufc_backend_close_file(int fd, bool result);

#endif
