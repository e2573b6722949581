/* The governor's account of itself. */
#include "governor/governor.h"

#include "governor/receive.h"

#include <string.h>
#include <unistd.h>

static void domain_describe(const struct pollyufc_governor *governor, unsigned index,
                            struct pollyufc_domain_status *domain) {
  const struct pollyufc_actuator *actuator = &governor->actuator;
  const struct pollyufc_domain_state *state = &actuator->domains[index];
  snprintf(domain->name, sizeof domain->name, "%s", actuator->backend.domains[index].name);
  snprintf(domain->problem, sizeof domain->problem, "%s", state->problem);
  domain->found = state->found;
  domain->current = state->current;
  domain->floor_khz = pollyufc_actuator_floor_khz(actuator, index);
  if (governor->wanted[index].cap_khz)
    domain->wanted_khz = pollyufc_actuator_grant(actuator, index, governor->wanted[index]).max_khz;
  domain->verdict = governor->verdicts[index];
  domain->change_count = state->change_count;
}

/* Users see only their own processes, as /proc may hide the others' from them. */
static void clients_describe(const struct pollyufc_governor *governor,
                             const struct pollyufc_session *asker, int64_t now_ns,
                             struct pollyufc_status *status) {
  bool sees_all = asker->uid == 0 || asker->uid == geteuid();
  for (unsigned i = 0; i < governor->session_count; i++) {
    const struct pollyufc_session *session = governor->sessions[i];
    if (!session->client || session->has_ended ||
        status->client_count++ >= POLLYUFC_MAX_LISTED_CLIENTS)
      continue;
    pollyufc_client_poll(session->client, now_ns);
    status->clients[status->client_count - 1] = (struct pollyufc_client_status){
        .pid = sees_all || session->uid == asker->uid ? session->pid : 0,
        .uid = session->uid,
        .activity = pollyufc_client_activity(session->client),
        .request_khz = pollyufc_client_vote(session->client).khz};
  }
}

void pollyufc_governor_report(struct pollyufc_governor *governor, struct pollyufc_session *asker,
                              int64_t now_ns) {
  static const struct pollyufc_error unread = {"the client does not read its replies"};
  struct pollyufc_status status;
  memset(&status, 0, sizeof status);
  status.pid = getpid();
  status.backend = governor->actuator.backend.kind;
  status.is_on_demand = governor->is_on_demand;
  status.is_paused = governor->is_paused;
  status.is_observing = governor->config.observe_only;
  struct pollyufc_error ignored;
  status.admits_you = pollyufc_governor_lets_ask(governor, asker, &ignored);
  status.hold_ms = governor->config.hold_ms;
  status.max_changes_per_second = governor->config.max_changes_per_second;
  status.dropped_count = governor->dropped_count;
  status.domain_count = governor->actuator.backend.domain_count;
  for (unsigned i = 0; i < status.domain_count; i++) {
    domain_describe(governor, i, &status.domains[i]);
    status.domains[i].is_yours = asker->client && asker->client->domains >> i & 1;
  }
  clients_describe(governor, asker, now_ns, &status);
  asker->awaits_status = false;
  if (!pollyufc_reply_send(asker->fd, &status, sizeof status))
    pollyufc_governor_drop(governor, asker, &unread, now_ns);
}
