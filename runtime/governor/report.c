/* The governor's account of itself. */
#include "governor/governor.h"

#include "governor/forecast.h"
#include "governor/receive.h"

#include <string.h>
#include <unistd.h>

static void domains_describe(const struct pollyufc_governor *governor,
                             const struct pollyufc_session *asker, struct pollyufc_status *status) {
  pollyufc_status_describe(status, &governor->actuator);
  for (unsigned i = 0; i < status->domain_count; i++) {
    struct pollyufc_domain_status *domain = &status->domains[i];
    if (governor->wanted[i].cap_khz)
      domain->wanted_khz =
          pollyufc_actuator_grant(&governor->actuator, i, governor->wanted[i]).max_khz;
    domain->verdict = governor->verdicts[i];
    domain->is_yours = asker->client && asker->client->tenant.job.domains >> i & 1;
  }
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
  status.is_on_demand = governor->is_on_demand;
  status.pause_count = governor->pause_count;
  struct pollyufc_error ignored;
  status.admits_you = pollyufc_governor_lets_ask(governor, asker, &ignored);
  status.dropped_count = governor->dropped_count;
  if (asker->wants_forecast)
    pollyufc_status_forecast(&status, &governor->actuator, asker->pid, now_ns);
  else
    domains_describe(governor, asker, &status);
  clients_describe(governor, asker, now_ns, &status);
  asker->awaits_status = asker->wants_forecast = false;
  if (!pollyufc_reply_send(asker->fd, &status, sizeof status))
    pollyufc_governor_drop(governor, asker, &unread, now_ns);
}
