#include "client/settings.h"

#include "support/hash.h"
#include "support/text.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOWEST_CAP_KHZ = 100 * 1000, HIGHEST_CAP_KHZ = 100 * 1000 * 1000 };

static const char *variable_get(const char *name) {
  const char *text = secure_getenv(name);
  return text && *text ? text : NULL;
}

/* A job script that was saved with CRLF leaves a carriage return at the end of each value. */
static const char *variable_trim(const char *name, char value[PATH_MAX]) {
  const char *text = variable_get(name);
  if (!text)
    return NULL;
  pollyufc_text_copy(value, PATH_MAX, text);
  text = pollyufc_text_trim(value);
  return *text ? text : NULL;
}

static bool backend_parse(const char *text, struct pollyufc_settings *settings,
                          struct pollyufc_error *error) {
  return pollyufc_backend_kind_parse(text, &settings->backend, error);
}

static bool machine_parse(const char *text, struct pollyufc_settings *settings,
                          struct pollyufc_error *error) {
  settings->has_machine = true;
  return pollyufc_machine_load(text, &settings->machine, error);
}

static bool objective_parse(const char *text, struct pollyufc_settings *settings,
                            struct pollyufc_error *error) {
  settings->has_objective = true;
  return pollyufc_policy_parse_objective(text, &settings->policy, error);
}

static bool max_slowdown_parse(const char *text, struct pollyufc_settings *settings,
                               struct pollyufc_error *error) {
  settings->has_max_slowdown = true;
  return pollyufc_policy_parse_max_slowdown(text, &settings->policy, error);
}

static bool cap_parse(const char *text, struct pollyufc_settings *settings,
                      struct pollyufc_error *error) {
  char *end;
  long long khz = strtoll(text, &end, 10);
  if (*end || khz < LOWEST_CAP_KHZ || khz > HIGHEST_CAP_KHZ)
    return pollyufc_fail(error, "'%s' is not a frequency in kHz from %d to %d, such as 1800000",
                         text, LOWEST_CAP_KHZ, HIGHEST_CAP_KHZ);
  settings->cap_khz = khz;
  return true;
}

static bool job_cap_parse(const char *text, struct pollyufc_settings *settings,
                          struct pollyufc_error *error) {
  settings->holds_cap = true;
  return cap_parse(text, settings, error);
}

static bool switch_parse(const char *text, bool *is_on, struct pollyufc_error *error) {
  *is_on = pollyufc_name_is(text, "on");
  return *is_on || pollyufc_name_is(text, "off") ||
         pollyufc_fail(error, "unknown value '%s'; the choices are on, off", text);
}

static bool guard_parse(const char *text, struct pollyufc_settings *settings,
                        struct pollyufc_error *error) {
  return switch_parse(text, &settings->guard, error);
}

static bool learn_parse(const char *text, struct pollyufc_settings *settings,
                        struct pollyufc_error *error) {
  return switch_parse(text, &settings->learn, error);
}

static bool simulated_machine_parse(const char *text, struct pollyufc_settings *settings,
                                    struct pollyufc_error *error) {
  if (settings->backend != POLLYUFC_BACKEND_AUTO && settings->backend != POLLYUFC_BACKEND_SIMULATE)
    return pollyufc_fail(error, "it needs POLLYUFC_BACKEND to be simulate, or unset");
  settings->backend = POLLYUFC_BACKEND_SIMULATE;
  settings->has_simulated_machine = true;
  return pollyufc_machine_load(text, &settings->simulated_machine, error);
}

static const struct variable {
  const char *name;
  bool (*parse)(const char *text, struct pollyufc_settings *settings, struct pollyufc_error *error);
} variables[] = {
    {"POLLYUFC_BACKEND", backend_parse},
    {"POLLYUFC_MACHINE", machine_parse},
    {"POLLYUFC_OBJECTIVE", objective_parse},
    {"POLLYUFC_MAX_SLOWDOWN", max_slowdown_parse},
    {"POLLYUFC_CAP_KHZ", cap_parse},
    {"POLLYUFC_JOB_CAP_KHZ", job_cap_parse},
    {"POLLYUFC_GUARD", guard_parse},
    {"POLLYUFC_LEARN", learn_parse},
    {"POLLYUFC_SIMULATED_MACHINE", simulated_machine_parse},
};

/* The number in the first of a launcher's variables that is set, and at least `lowest`. */
static unsigned launcher_number(const char *const *names, unsigned lowest, unsigned fallback) {
  for (; *names; names++) {
    const char *text = variable_get(*names);
    long number = text ? strtol(text, NULL, 10) : -1;
    if (number >= (long)lowest && number <= INT32_MAX)
      return number;
  }
  return fallback;
}

/* Slurm lists the tasks of all the step's nodes, as in 2(x3),1. */
static unsigned slurm_node_ranks(void) {
  const char *list = variable_get("SLURM_STEP_TASKS_PER_NODE");
  uint32_t node = launcher_number((const char *const[]){"SLURM_NODEID", NULL}, 0, 0), tasks;
  while (list && pollyufc_text_scan_number(&list, &tasks) && tasks > 0 && tasks <= INT32_MAX) {
    uint32_t nodes = 1;
    if (pollyufc_text_skip(&list, "(x") && pollyufc_text_scan_number(&list, &nodes))
      pollyufc_text_skip(&list, ")");
    if (node < nodes)
      return tasks;
    node -= nodes;
    pollyufc_text_skip(&list, ",");
  }
  return 1;
}

bool pollyufc_settings_read(struct pollyufc_settings *settings, struct pollyufc_error *error) {
  static const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",    "PMI_RANK",
                                      "PALS_RANKID",          "SLURM_PROCID", NULL};
  static const char *const node_ranks[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                           "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE", NULL};
  memset(settings, 0, offsetof(struct pollyufc_settings, machine));
  settings->guard = settings->learn = true;
  settings->policy = pollyufc_policy_default();
  settings->rank = launcher_number(ranks, 0, 0);
  settings->node_ranks = launcher_number(node_ranks, 1, slurm_node_ranks());
  settings->trace = variable_trim("POLLYUFC_TRACE", settings->trace_pattern);

  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    char value[PATH_MAX];
    struct pollyufc_error cause;
    const char *text = variable_trim(variables[i].name, value);
    if (text && !variables[i].parse(text, settings, &cause))
      return pollyufc_fail(error, "%s: %s", variables[i].name, cause.message);
    if (settings->backend == POLLYUFC_BACKEND_OFF)
      break;
  }
  if (settings->has_machine && settings->backend != POLLYUFC_BACKEND_SIMULATE)
    pollyufc_machine_fit_host(&settings->machine);
  return true;
}

uint64_t pollyufc_settings_hash(void) {
  uint64_t hash = 0;
  for (char **entry = environ; entry && *entry; entry++)
    if (strncmp(*entry, "POLLYUFC_", strlen("POLLYUFC_")) == 0)
      hash += pollyufc_hash(*entry, strlen(*entry));
  return hash;
}
