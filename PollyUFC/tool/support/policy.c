#include "tool/support/policy.h"

#include <glib.h>

bool pollyufc_policy_read_environment(struct pollyufc_policy *policy,
                                      struct pollyufc_error *error) {
  const char *objective = g_getenv("POLLYUFC_OBJECTIVE");
  const char *slowdown = g_getenv("POLLYUFC_MAX_SLOWDOWN");
  *policy = pollyufc_policy_default();
  return (!objective || !*objective || pollyufc_policy_parse_objective(objective, policy, error)) &&
         (!slowdown || !*slowdown || pollyufc_policy_parse_max_slowdown(slowdown, policy, error));
}
