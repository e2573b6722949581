/* From the clients' votes to the limits. */
#include "governor/governor.h"

#include "governor/log.h"
#include "governor/pause.h"
#include "governor/repair.h"

bool pollyufc_governor_start(struct pollyufc_governor *governor, struct pollyufc_error *error) {
  const struct pollyufc_endpoint *endpoint = governor->endpoint;
  pollyufc_actuator_init(&governor->actuator, governor->dir, &governor->config);
  enum pollyufc_repair repair = pollyufc_actuator_repair(&governor->actuator, endpoint);
  if (repair == POLLYUFC_REPAIR_BARRED) {
    error->message[0] = '\0';
    return false;
  }
  if (repair == POLLYUFC_REPAIR_DONE)
    pollyufc_log("restored the limits that an earlier governor left");
  governor->pause_count = pollyufc_pause_read(governor->dir, endpoint);
  return pollyufc_actuator_discover(&governor->actuator, endpoint->kind, endpoint->root,
                                    (struct pollyufc_limits){endpoint->min_khz, endpoint->max_khz},
                                    error);
}

bool pollyufc_governor_stop(struct pollyufc_governor *governor) {
  bool is_restored = pollyufc_actuator_restore(&governor->actuator);
  while (governor->session_count > 0) {
    struct pollyufc_session *session = governor->sessions[--governor->session_count];
    if (session->client)
      pollyufc_client_publish(session->client, 0, POLLYUFC_VERDICT_IDLE);
    pollyufc_session_free(session);
  }
  pollyufc_energy_close(governor->energy);
  governor->energy = NULL;
  return is_restored;
}

/* The client behind a session, if it has a say. */
static struct pollyufc_client *client_at(const struct pollyufc_governor *governor, unsigned index) {
  const struct pollyufc_session *session = governor->sessions[index];
  return session->has_ended ? NULL : session->client;
}

/* Returns when the next samples are due. A request table that has just woken waits a whole period.
 */
static int64_t clients_sample(struct pollyufc_governor *governor, int64_t now_ns) {
  bool is_due = governor->sample_ns != 0 && now_ns >= governor->sample_ns, goes_on = false;
  for (unsigned i = 0; i < governor->session_count; i++) {
    struct pollyufc_client *client = client_at(governor, i);
    if (client && is_due)
      pollyufc_client_sample(client, governor->config.hold_ms * POLLYUFC_MS, now_ns);
    goes_on |= client && client->sampling != POLLYUFC_SAMPLING_OFF;
  }
  if (!goes_on)
    governor->sample_ns = 0;
  else if (is_due || governor->sample_ns == 0)
    governor->sample_ns = now_ns + POLLYUFC_SAMPLE_PERIOD_NS;
  return goes_on ? governor->sample_ns : POLLYUFC_NEVER;
}

/* Whether any client would like a cap, were it not stopped. */
static bool clients_want_cap(const struct pollyufc_governor *governor) {
  for (unsigned i = 0; i < governor->session_count; i++) {
    const struct pollyufc_client *client = client_at(governor, i);
    if (client && pollyufc_client_wants_cap(client))
      return true;
  }
  return false;
}

/* Keeps up with what the processes do and where they run. Returns when that is due again. */
static int64_t clients_watch(struct pollyufc_governor *governor, int64_t now_ns) {
  int64_t next_ns = (now_ns / POLLYUFC_LOCATE_PERIOD_NS + 1) * POLLYUFC_LOCATE_PERIOD_NS;
  for (unsigned i = 0; i < governor->session_count; i++) {
    struct pollyufc_client *client = client_at(governor, i);
    if (!client)
      continue;
    next_ns = pollyufc_clock_earlier(next_ns, pollyufc_client_poll(client, now_ns));
    next_ns = pollyufc_clock_earlier(next_ns, pollyufc_client_recheck(client, now_ns));
    if (now_ns / POLLYUFC_LOCATE_PERIOD_NS > client->located_ns / POLLYUFC_LOCATE_PERIOD_NS) {
      pollyufc_client_locate(client, &governor->actuator.backend, now_ns);
      governor->is_cover_stale = true;
    }
  }
  return next_ns;
}

/* A blocked process still counts, as its CPUs are its job's. A suspended one has given them up. */
static int64_t cover_tend(struct pollyufc_governor *governor, bool watches, int64_t now_ns) {
  struct pollyufc_tenant *items[POLLYUFC_MAX_SESSIONS];
  struct pollyufc_tenants tenants = {.items = items};
  for (unsigned i = 0; i < governor->session_count; i++) {
    struct pollyufc_client *client = client_at(governor, i);
    if (client && !client->is_suspended)
      items[tenants.count++] = &client->tenant;
  }
  const struct pollyufc_backend *backend = &governor->actuator.backend;
  if (governor->is_cover_stale)
    pollyufc_cover_update(&governor->cover, backend, &governor->config, tenants, now_ns);
  governor->is_cover_stale = false;
  return watches ? pollyufc_cover_watch(&governor->cover, backend, tenants, now_ns)
                 : POLLYUFC_NEVER;
}

static void votes_count(const struct pollyufc_governor *governor, struct pollyufc_vote_sum *sums) {
  for (unsigned i = 0; i < governor->session_count; i++) {
    const struct pollyufc_client *client = client_at(governor, i);
    if (!client)
      continue;
    struct pollyufc_vote vote = pollyufc_client_vote(client);
    for (uint64_t rest = client->tenant.job.domains; rest; rest &= rest - 1)
      pollyufc_vote_sum_add(&sums[__builtin_ctzll(rest)], vote);
  }
}

/* Tells each process with how many threads of others it shares the memory's bandwidth. */
static void neighbours_count(const struct pollyufc_governor *governor) {
  uint32_t threads[POLLYUFC_MAX_DOMAINS] = {0};
  for (unsigned i = 0; i < governor->session_count; i++) {
    const struct pollyufc_client *client = client_at(governor, i);
    for (uint64_t rest = client ? client->tenant.job.domains : 0; rest; rest &= rest - 1)
      threads[__builtin_ctzll(rest)] += pollyufc_client_threads(client);
  }
  for (unsigned i = 0; i < governor->session_count; i++) {
    const struct pollyufc_client *client = client_at(governor, i);
    if (!client || !client->table)
      continue;
    uint32_t own = pollyufc_client_threads(client), most = own;
    for (uint64_t rest = client->tenant.job.domains; rest; rest &= rest - 1)
      most = threads[__builtin_ctzll(rest)] > most ? threads[__builtin_ctzll(rest)] : most;
    client->table->neighbour_threads = most - own;
  }
}

static int64_t limits_steer(struct pollyufc_governor *governor, int64_t now_ns) {
  struct pollyufc_vote_sum sums[POLLYUFC_MAX_DOMAINS] = {0};
  struct pollyufc_limit_request requests[POLLYUFC_MAX_DOMAINS] = {0};
  votes_count(governor, sums);
  for (unsigned i = 0; i < governor->actuator.backend.domain_count; i++) {
    enum pollyufc_verdict verdict = pollyufc_vote_sum_decide(
        &sums[i], pollyufc_cover_judge(&governor->cover, i), &governor->wanted[i]);
    governor->verdicts[i] =
        pollyufc_config_overrule(&governor->config, governor->actuator.backend.domains[i].name,
                                 governor->pause_count > 0, verdict);
    if (governor->verdicts[i] == POLLYUFC_VERDICT_GRANTED)
      requests[i] = governor->wanted[i];
  }
  int64_t next_ns = pollyufc_actuator_steer(&governor->actuator, requests, now_ns);
  for (unsigned i = 0; i < governor->actuator.backend.domain_count; i++)
    if (*governor->actuator.domains[i].problem)
      governor->verdicts[i] = POLLYUFC_VERDICT_FAILED;
  return next_ns;
}

/* The highest limit among those of `domains` that are lowered, or 0. */
static uint32_t applied_khz(const struct pollyufc_actuator *actuator, uint64_t domains) {
  uint32_t highest_khz = 0;
  for (uint64_t rest = domains; rest; rest &= rest - 1) {
    const struct pollyufc_domain_state *state = &actuator->domains[__builtin_ctzll(rest)];
    if (state->current.max_khz < state->found.max_khz && state->current.max_khz > highest_khz)
      highest_khz = state->current.max_khz;
  }
  return highest_khz;
}

/* The verdict on one of a client's domains: one that is granted, if there is any. */
static enum pollyufc_verdict client_verdict(const struct pollyufc_governor *governor,
                                            uint64_t domains) {
  enum pollyufc_verdict best = POLLYUFC_VERDICT_SKIPPED;
  for (uint64_t rest = domains; rest && best != POLLYUFC_VERDICT_GRANTED; rest &= rest - 1) {
    enum pollyufc_verdict verdict = governor->verdicts[__builtin_ctzll(rest)];
    best = verdict == POLLYUFC_VERDICT_SKIPPED ? best : verdict;
  }
  return best;
}

/* Tells a session what came of the step. Returns when it needs another. */
static int64_t session_conclude(struct pollyufc_governor *governor,
                                struct pollyufc_session *session, int64_t now_ns) {
  static const struct pollyufc_error silence = {"the client connected and said nothing"};
  if (session->client)
    pollyufc_client_publish(
        session->client, applied_khz(&governor->actuator, session->client->tenant.job.domains),
        session->has_ended ? POLLYUFC_VERDICT_IDLE
                           : client_verdict(governor, session->client->tenant.job.domains));
  if (session->has_ended)
    return POLLYUFC_NEVER;
  if (session->awaits_status)
    pollyufc_governor_report(governor, session, now_ns);
  if (now_ns >= session->greeting_ns)
    pollyufc_governor_drop(governor, session, &silence, now_ns);
  return session->has_ended ? now_ns : session->greeting_ns;
}

/* A process that leaves takes the closing of its socket to mean that the limits have followed. */
static int64_t sessions_conclude(struct pollyufc_governor *governor, int64_t now_ns) {
  int64_t next_ns = POLLYUFC_NEVER;
  for (unsigned i = governor->session_count; i-- > 0;) {
    struct pollyufc_session *session = governor->sessions[i];
    bool had_ended = session->has_ended;
    next_ns = pollyufc_clock_earlier(next_ns, session_conclude(governor, session, now_ns));
    if (had_ended) {
      governor->sessions[i] = governor->sessions[--governor->session_count];
      pollyufc_session_free(session);
    }
  }
  return next_ns;
}

/* With no cap wanted and no request table changing, nothing is ever due. */
int64_t pollyufc_governor_step(struct pollyufc_governor *governor, int64_t now_ns) {
  int64_t next_ns = clients_sample(governor, now_ns);
  bool wants_cap = clients_want_cap(governor);
  if (wants_cap)
    next_ns = pollyufc_clock_earlier(next_ns, clients_watch(governor, now_ns));
  if (governor->is_cover_stale)
    neighbours_count(governor);
  next_ns = pollyufc_clock_earlier(next_ns, cover_tend(governor, wants_cap, now_ns));
  next_ns = pollyufc_clock_earlier(next_ns, limits_steer(governor, now_ns));
  next_ns = pollyufc_clock_earlier(next_ns, sessions_conclude(governor, now_ns));
  return pollyufc_clock_earlier(next_ns, pollyufc_governor_tend_energy(governor, now_ns));
}
