/* From the members' votes to the limits. */
#include "governor/governor.h"

#include "governor/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How soon a change of a process's CPUs is noticed. */
#define SURVEY_PERIOD_NS (250 * POLLYUFC_MS)

bool pollyufc_pause_is_set(const struct pollyufc_place *place,
                           const struct pollyufc_target *target) {
  struct pollyufc_file_name file = pollyufc_file_name(target->family, "paused");
  return faccessat(place->folder_fd, file.text, F_OK, 0) == 0;
}

bool pollyufc_pause_is_stored(const struct pollyufc_target *target) {
  bool is_stored = false;
  for (unsigned i = 0; i < target->folder_count && !is_stored; i++) {
    struct pollyufc_place place;
    struct pollyufc_error ignored;
    is_stored = pollyufc_place_open(&place, target, i, false, &ignored) &&
                pollyufc_pause_is_set(&place, target);
    pollyufc_place_close(&place);
  }
  return is_stored;
}

bool pollyufc_pause_set(const struct pollyufc_place *place, const struct pollyufc_target *target,
                        bool is_paused, struct pollyufc_error *error) {
  struct pollyufc_file_name file = pollyufc_file_name(target->family, "paused");
  bool is_done =
      is_paused ? mknodat(place->folder_fd, file.text, S_IFREG | 0644, 0) == 0 || errno == EEXIST
                : unlinkat(place->folder_fd, file.text, 0) == 0 || errno == ENOENT;
  return is_done || pollyufc_fail(error, "cannot %s %.300s/%s: %s", is_paused ? "create" : "remove",
                                  place->folder, file.text, strerror(errno));
}

bool pollyufc_governor_start(struct pollyufc_governor *governor, struct pollyufc_error *error) {
  const struct pollyufc_target *target = governor->target;
  pollyufc_keeper_init(&governor->keeper, governor->place, &governor->config);
  enum pollyufc_repair repair = pollyufc_keeper_repair(&governor->keeper);
  if (repair == POLLYUFC_REPAIR_BARRED) {
    error->message[0] = '\0';
    return false;
  }
  if (repair == POLLYUFC_REPAIR_DONE)
    pollyufc_log("restored the limits that an earlier governor left");
  governor->is_paused = pollyufc_pause_is_set(governor->place, target);
  return pollyufc_keeper_discover(&governor->keeper, target->kind, target->root,
                                  (struct pollyufc_limits){target->min_khz, target->max_khz},
                                  error);
}

bool pollyufc_governor_stop(struct pollyufc_governor *governor) {
  bool is_restored = pollyufc_keeper_restore(&governor->keeper);
  while (governor->session_count > 0) {
    struct pollyufc_session *session = governor->sessions[--governor->session_count];
    if (session->member)
      pollyufc_member_publish(session->member, 0);
    pollyufc_session_free(session);
  }
  pollyufc_energy_close(governor->energy);
  governor->energy = NULL;
  return is_restored;
}

/* The member behind a session, if it has a say. */
static struct pollyufc_member *member_at(const struct pollyufc_governor *governor, unsigned index) {
  const struct pollyufc_session *session = governor->sessions[index];
  return session->has_ended ? NULL : session->member;
}

/* Returns when the next samples are due. A board that has just woken waits a whole period. */
static int64_t members_sample(struct pollyufc_governor *governor, int64_t now_ns) {
  bool is_due = governor->sample_ns != 0 && now_ns >= governor->sample_ns, goes_on = false;
  for (unsigned i = 0; i < governor->session_count; i++) {
    struct pollyufc_member *member = member_at(governor, i);
    if (member && is_due)
      pollyufc_member_sample(member, governor->config.hold_ms * POLLYUFC_MS, now_ns);
    goes_on |= member && member->attention != POLLYUFC_ATTENTION_NONE;
  }
  if (!goes_on)
    governor->sample_ns = 0;
  else if (is_due || governor->sample_ns == 0)
    governor->sample_ns = now_ns + POLLYUFC_SAMPLE_PERIOD_NS;
  return goes_on ? governor->sample_ns : POLLYUFC_NEVER;
}

/* Whether any member would like a cap, were it not stopped. */
static bool members_want_cap(const struct pollyufc_governor *governor) {
  for (unsigned i = 0; i < governor->session_count; i++) {
    const struct pollyufc_member *member = member_at(governor, i);
    if (member &&
        (!member->board || (member->demand.is_engaged && member->demand.khz != POLLYUFC_NO_CAP)))
      return true;
  }
  return false;
}

/* Keeps up with what the processes do and where they run. Returns when that is due again. */
static int64_t members_watch(struct pollyufc_governor *governor, int64_t now_ns) {
  int64_t next_ns = (now_ns / SURVEY_PERIOD_NS + 1) * SURVEY_PERIOD_NS;
  for (unsigned i = 0; i < governor->session_count; i++) {
    struct pollyufc_member *member = member_at(governor, i);
    if (!member)
      continue;
    next_ns = pollyufc_clock_earlier(next_ns, pollyufc_member_probe(member, now_ns));
    if (now_ns / SURVEY_PERIOD_NS > member->surveyed_ns / SURVEY_PERIOD_NS) {
      pollyufc_member_survey(member, &governor->keeper.backend, now_ns);
      governor->is_cover_stale = true;
    }
  }
  return next_ns;
}

/* A blocked process still counts, as its CPUs are its job's. A suspended one has given them up. */
static void cover_update(struct pollyufc_governor *governor) {
  const struct pollyufc_backend *backend = &governor->keeper.backend;
  struct pollyufc_cpus cpus = {0};
  for (unsigned i = 0; i < governor->session_count; i++) {
    const struct pollyufc_member *member = member_at(governor, i);
    if (member && !member->is_suspended)
      pollyufc_cpus_unite(&cpus, &member->job_cpus);
  }
  governor->covered_domains = 0;
  for (unsigned i = 0; i < backend->domain_count; i++) {
    const struct pollyufc_domain *domain = &backend->domains[i];
    if (domain->is_everywhere ||
        (pollyufc_cpus_first(&domain->cpus) >= 0 && pollyufc_cpus_cover(&cpus, &domain->cpus)))
      governor->covered_domains |= UINT64_C(1) << i;
  }
  governor->is_cover_stale = false;
}

static void votes_count(const struct pollyufc_governor *governor, struct pollyufc_tally *tallies) {
  for (unsigned i = 0; i < governor->session_count; i++) {
    const struct pollyufc_member *member = member_at(governor, i);
    if (!member)
      continue;
    struct pollyufc_vote vote = pollyufc_member_vote(member);
    for (uint64_t rest = member->domains; rest; rest &= rest - 1)
      pollyufc_tally_add(&tallies[__builtin_ctzll(rest)], vote);
  }
}

/* What the operator has said of a domain, or `verdict` if the requests decide. */
static enum pollyufc_verdict verdict_overrule(const struct pollyufc_governor *governor,
                                              unsigned domain, enum pollyufc_verdict verdict) {
  if (pollyufc_config_skips(&governor->config, governor->keeper.backend.domains[domain].name))
    return POLLYUFC_VERDICT_SKIPPED;
  if (governor->is_paused)
    return POLLYUFC_VERDICT_PAUSED;
  if (governor->config.observe_only && verdict == POLLYUFC_VERDICT_GRANTED)
    return POLLYUFC_VERDICT_OBSERVED;
  return verdict;
}

static int64_t limits_steer(struct pollyufc_governor *governor, int64_t now_ns) {
  struct pollyufc_tally tallies[POLLYUFC_MAX_DOMAINS] = {0};
  struct pollyufc_wish wishes[POLLYUFC_MAX_DOMAINS] = {0};
  if (governor->is_cover_stale)
    cover_update(governor);
  votes_count(governor, tallies);
  for (unsigned i = 0; i < governor->keeper.backend.domain_count; i++) {
    bool is_covered = !governor->config.require_cover || governor->covered_domains >> i & 1;
    governor->verdicts[i] = verdict_overrule(
        governor, i, pollyufc_tally_decide(&tallies[i], is_covered, &governor->wanted[i]));
    if (governor->verdicts[i] == POLLYUFC_VERDICT_GRANTED)
      wishes[i] = governor->wanted[i];
  }
  return pollyufc_keeper_steer(&governor->keeper, wishes, now_ns);
}

/* The highest limit among those of `domains` that are lowered, or 0. */
static uint32_t applied_khz(const struct pollyufc_keeper *keeper, uint64_t domains) {
  uint32_t highest_khz = 0;
  for (uint64_t rest = domains; rest; rest &= rest - 1) {
    const struct pollyufc_kept_domain *kept = &keeper->domains[__builtin_ctzll(rest)];
    if (kept->current.max_khz < kept->found.max_khz && kept->current.max_khz > highest_khz)
      highest_khz = kept->current.max_khz;
  }
  return highest_khz;
}

/* Tells a session what came of the step. Returns when it needs another. */
static int64_t session_conclude(struct pollyufc_governor *governor,
                                struct pollyufc_session *session, int64_t now_ns) {
  static const struct pollyufc_error silence = {"the client connected and said nothing"};
  if (session->member)
    pollyufc_member_publish(session->member,
                            applied_khz(&governor->keeper, session->member->domains));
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

/* With no cap wanted and no board changing, nothing is ever due. */
int64_t pollyufc_governor_step(struct pollyufc_governor *governor, int64_t now_ns) {
  int64_t next_ns = members_sample(governor, now_ns);
  if (members_want_cap(governor))
    next_ns = pollyufc_clock_earlier(next_ns, members_watch(governor, now_ns));
  next_ns = pollyufc_clock_earlier(next_ns, limits_steer(governor, now_ns));
  next_ns = pollyufc_clock_earlier(next_ns, sessions_conclude(governor, now_ns));
  return pollyufc_clock_earlier(next_ns, pollyufc_governor_tend_energy(governor, now_ns));
}
