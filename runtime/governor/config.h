/* The operator's settings. */
#ifndef POLLYUFC_GOVERNOR_CONFIG_H
#define POLLYUFC_GOVERNOR_CONFIG_H

#include "protocol/status.h"
#include "support/cpus.h"
#include "support/error.h"

#include <stddef.h>
#include <sys/types.h>

#define POLLYUFC_SYSTEM_CONFIG "/etc/pollyufc/governor.ini"

enum { POLLYUFC_CONFIG_VERSION = 1, POLLYUFC_MAX_ALLOWED_IDS = 256 };

struct pollyufc_id_list {
  unsigned count;
  id_t ids[POLLYUFC_MAX_ALLOWED_IDS];
};

/* Plain data, which may be copied. */
struct pollyufc_config {
  uint32_t lowest_cap_khz;
  uint32_t max_changes_per_second; /* For each domain. */
  uint32_t hold_ms;
  bool observe_only;
  bool require_cover;
  struct pollyufc_cpus reserved_cpus;
  bool is_restricted; /* Whether only the users and groups below may ask. */
  struct pollyufc_id_list users;
  struct pollyufc_id_list groups;
  unsigned skipped_count;
  char skipped[POLLYUFC_MAX_DOMAINS][POLLYUFC_DOMAIN_NAME_BYTES];
};

struct pollyufc_config pollyufc_config_default(void);

/* Errors name `origin` and the line. */
bool pollyufc_config_parse(const char *text, const char *origin, struct pollyufc_config *config,
                           struct pollyufc_error *error);

/* Reads `path` or, for NULL, the file in POLLYUFC_GOVERNOR_CONFIG, else the system's, which alone
 * may be absent. A file that anyone but root or the governor's user could write is refused. */
bool pollyufc_config_load(const char *path, struct pollyufc_config *config,
                          struct pollyufc_error *error);

void pollyufc_config_print(const struct pollyufc_config *config, FILE *out);

bool pollyufc_config_admits(const struct pollyufc_config *config, uid_t uid, const gid_t *groups,
                            size_t group_count);

/* What the operator has said of a domain, or `verdict` if the requests decide. */
enum pollyufc_verdict pollyufc_config_overrule(const struct pollyufc_config *config,
                                               const char *domain, bool is_paused,
                                               enum pollyufc_verdict verdict);

#endif
