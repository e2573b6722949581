#include "governor/forecast.h"

#include "governor/cover.h"

void pollyufc_status_describe(struct pollyufc_status *status,
                              const struct pollyufc_actuator *actuator) {
  status->backend = actuator->backend.kind;
  status->is_observing = actuator->config->observe_only;
  status->hold_ms = actuator->config->hold_ms;
  status->max_changes_per_second = actuator->config->max_changes_per_second;
  status->domain_count = actuator->backend.domain_count;
  for (unsigned i = 0; i < status->domain_count; i++) {
    struct pollyufc_domain_status *domain = &status->domains[i];
    const struct pollyufc_domain_state *state = &actuator->domains[i];
    snprintf(domain->name, sizeof domain->name, "%s", actuator->backend.domains[i].name);
    snprintf(domain->problem, sizeof domain->problem, "%s", state->problem);
    domain->found = state->found;
    domain->current = state->current;
    domain->floor_khz = pollyufc_actuator_floor_khz(actuator, i);
    domain->change_count = state->change_count;
  }
}

void pollyufc_status_forecast(struct pollyufc_status *status, struct pollyufc_actuator *actuator,
                              pid_t pid, int64_t now_ns) {
  static struct pollyufc_cover cover;
  const struct pollyufc_backend *backend = &actuator->backend;
  struct pollyufc_tenant tenant = {.pid = pid}, *items[] = {&tenant};
  pollyufc_job_read(&tenant.job, pid, backend);
  pollyufc_cover_update(&cover, backend, actuator->config, (struct pollyufc_tenants){items, 1},
                        now_ns);
  for (unsigned i = 0; i < backend->domain_count; i++) {
    struct pollyufc_domain_status *domain = &status->domains[i];
    domain->is_yours = tenant.job.domains >> i & 1;
    domain->verdict = pollyufc_config_overrule(actuator->config, backend->domains[i].name,
                                               status->pause_count > 0, POLLYUFC_VERDICT_GRANTED);
    if (domain->verdict != POLLYUFC_VERDICT_GRANTED || !status->admits_you)
      continue;
    pollyufc_actuator_test(actuator, i, now_ns);
    domain->verdict =
        *actuator->domains[i].problem ? POLLYUFC_VERDICT_FAILED : pollyufc_cover_judge(&cover, i);
  }
  pollyufc_status_describe(status, actuator);
}
