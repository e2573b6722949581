#include "governor/actuator.h"

#include "governor/log.h"
#include "protocol/confinement.h"
#include "support/assert.h"
#include "support/clock.h"
#include "support/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* How soon another writer's change is noticed, and how soon a failure is tried again. */
#define WATCH_PERIOD_NS (100 * POLLYUFC_MS)
#define RETRY_PERIOD_NS POLLYUFC_SECOND
#define PROBLEM_STANDS_NS (10 * POLLYUFC_SECOND)
#define REREAD_PERIOD_NS (5 * POLLYUFC_MS)

enum {
  /* The floor of a domain that states no minimum: the lowest that any known machine has. */
  UNSTATED_MIN_KHZ = 400000,
  /* A mock file is empty for a moment while a shell rewrites it. */
  QUIET_READ_FAILURES = 10,
};

static uint32_t khz_higher(uint32_t a, uint32_t b) { return a > b ? a : b; }

static bool limits_equal(struct pollyufc_limits a, struct pollyufc_limits b) {
  return a.min_khz == b.min_khz && a.max_khz == b.max_khz;
}

static bool actuator_is_volatile(const struct pollyufc_actuator *actuator) {
  return !pollyufc_backend_kind_is_hardware(actuator->backend.kind);
}

static struct pollyufc_journal_entry *entry_find(struct pollyufc_actuator *actuator,
                                                 unsigned domain) {
  return pollyufc_journal_find(&actuator->journal, actuator->backend.domains[domain].name);
}

static bool journal_save(const struct pollyufc_actuator *actuator) {
  return actuator_is_volatile(actuator) || pollyufc_journal_save(actuator->dir, &actuator->journal);
}

static const char *cause_hint(int cause) {
  switch (cause) {
  case EPERM:
    return " (EPERM: the firmware or the kernel has locked it)";
  case EROFS:
    return " (EROFS: in a container, use the host's governor)";
  case EINVAL:
    return " (EINVAL: the driver refuses the value)";
  default:
    return "";
  }
}

/* Notes why a domain is not as requested, and puts off its next try. */
static void domain_fail(struct pollyufc_actuator *actuator, unsigned domain, const char *action,
                        const char *cause, const char *hint, int64_t now_ns) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  state->look_ns = state->change_ns = now_ns + RETRY_PERIOD_NS;
  char problem[sizeof state->problem];
  snprintf(problem, sizeof problem, "cannot %s: %s%s", action, cause, hint);
  if (strcmp(problem, state->problem) == 0)
    return;
  memcpy(state->problem, problem, sizeof problem);
  uint64_t hash = pollyufc_hash(problem, strlen(problem));
  if (hash != actuator->logged_problem && !actuator->is_silent)
    pollyufc_log("%s: %s", actuator->backend.domains[domain].name, problem);
  actuator->logged_problem = hash;
}

static void domain_fail_with_errno(struct pollyufc_actuator *actuator, unsigned domain,
                                   const char *action, int64_t now_ns) {
  domain_fail(actuator, domain, action, strerror(errno), cause_hint(errno), now_ns);
}

/* Two governors with different state folders would each take the other's cap for the limit to
 * restore. A write lock on the device keeps the second out. Any user can take a read lock, so only
 * a write lock counts as a rival. */
static bool domain_claim(struct pollyufc_actuator *actuator, unsigned domain, int64_t now_ns) {
  if (actuator_is_volatile(actuator) || actuator->domains[domain].claim_fd >= 0)
    return true;
  struct pollyufc_error error;
  if (!pollyufc_confinement_check_lock(actuator->backend.root, &error)) {
    domain_fail(actuator, domain, "write the limit", error.message, "", now_ns);
    return false;
  }
  int fd = pollyufc_backend_open_file(&actuator->backend, domain, O_WRONLY);
  if (fd < 0) {
    domain_fail_with_errno(actuator, domain, "write the limit", now_ns);
    return false;
  }
  struct flock range = {
      .l_type = F_WRLCK, .l_start = actuator->backend.domains[domain].package, .l_len = 1};
  if (fcntl(fd, F_OFD_SETLK, &range) != 0 && fcntl(fd, F_OFD_GETLK, &range) == 0 &&
      range.l_type == F_WRLCK) {
    close(fd);
    domain_fail(actuator, domain, "write the limit", "a governor of another state folder holds it",
                "", now_ns);
    return false;
  }
  actuator->domains[domain].claim_fd = fd;
  return true;
}

static void domain_unclaim(struct pollyufc_domain_state *state) {
  if (state->claim_fd >= 0)
    close(state->claim_fd);
  state->claim_fd = -1;
}

void pollyufc_actuator_init(struct pollyufc_actuator *actuator,
                            const struct pollyufc_state_dir *dir,
                            const struct pollyufc_config *config) {
  memset(actuator, 0, sizeof *actuator);
  actuator->dir = dir;
  actuator->config = config;
  for (unsigned i = 0; i < POLLYUFC_MAX_DOMAINS; i++)
    actuator->domains[i].claim_fd = -1;
}

/* A limit that we did not write is someone else's, and becomes the one to restore. */
static uint32_t limit_reconcile(uint32_t found, uint32_t before, uint32_t after, uint32_t current) {
  return current == before || current == after ? found : current;
}

/* Reads a domain. Returns whether it could, and sets `*is_dirty` if the journal needs saving. */
static bool domain_read(struct pollyufc_actuator *actuator, unsigned domain, bool *is_dirty) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  struct pollyufc_limits now;
  if (!actuator->backend.driver->read(&actuator->backend, domain, &now))
    return false;
  state->current = state->found = now;
  struct pollyufc_journal_entry *entry = entry_find(actuator, domain);
  if (!entry)
    return true;
  state->found.min_khz = limit_reconcile(entry->found.min_khz, entry->before.min_khz,
                                         entry->after.min_khz, now.min_khz);
  state->found.max_khz = limit_reconcile(entry->found.max_khz, entry->before.max_khz,
                                         entry->after.max_khz, now.max_khz);
  *is_dirty |= !limits_equal(entry->found, state->found);
  entry->found = state->found;
  entry->before = entry->after = now;
  return true;
}

uint32_t pollyufc_actuator_floor_khz(const struct pollyufc_actuator *actuator, unsigned domain) {
  struct pollyufc_limits found = actuator->domains[domain].found;
  uint32_t khz = khz_higher(found.min_khz ? found.min_khz : UNSTATED_MIN_KHZ,
                            actuator->config->lowest_cap_khz);
  khz = actuator->backend.driver->round_up(&actuator->backend, khz);
  return khz < found.max_khz ? khz : found.max_khz;
}

struct pollyufc_limits pollyufc_actuator_grant(const struct pollyufc_actuator *actuator,
                                               unsigned domain,
                                               struct pollyufc_limit_request request) {
  struct pollyufc_limits limits = actuator->domains[domain].found;
  if (request.cap_khz == 0)
    return limits;
  uint32_t khz = khz_higher(actuator->backend.driver->round_up(&actuator->backend, request.cap_khz),
                            pollyufc_actuator_floor_khz(actuator, domain));
  uint32_t futile_khz = actuator->domains[domain].futile_khz;
  if (futile_khz && khz >= futile_khz)
    return limits;
  if (khz < limits.max_khz)
    limits.max_khz = khz;
  if (request.is_pinned && limits.min_khz != 0 && limits.min_khz < limits.max_khz)
    limits.min_khz = limits.max_khz;
  return limits;
}

/* Drops the entry of a domain that is as it was found. */
static void domain_settle(struct pollyufc_actuator *actuator, unsigned domain, bool *is_dirty) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  if (!limits_equal(state->current, state->found))
    return;
  struct pollyufc_journal_entry *entry = entry_find(actuator, domain);
  if (entry)
    pollyufc_journal_remove(&actuator->journal, entry);
  *is_dirty |= entry != NULL;
  domain_unclaim(state);
}

/* Notes in the journal's entries that a domain is about to get `target`. */
static bool domain_announce(struct pollyufc_actuator *actuator, unsigned domain,
                            struct pollyufc_limits target, int64_t now_ns) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  struct pollyufc_journal *journal = &actuator->journal;
  struct pollyufc_journal_entry *entry = entry_find(actuator, domain);
  if (!entry && journal->entry_count == POLLYUFC_MAX_DOMAINS) {
    domain_fail(actuator, domain, "write the journal", "it is full", "", now_ns);
    return false;
  }
  if (!entry) {
    entry = &journal->entries[journal->entry_count++];
    memcpy(entry->domain, actuator->backend.domains[domain].name, sizeof entry->domain);
  }
  entry->found = state->found;
  entry->before = state->current;
  entry->after = target;
  return true;
}

static bool domain_read_patiently(struct pollyufc_actuator *actuator, unsigned domain,
                                  int64_t now_ns, bool *is_dirty) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  if (domain_read(actuator, domain, is_dirty)) {
    if (state->unread_count > QUIET_READ_FAILURES)
      state->problem[0] = '\0';
    state->unread_count = 0;
    return true;
  }
  if (errno == ENODATA && state->unread_count++ < QUIET_READ_FAILURES) {
    state->look_ns = now_ns + REREAD_PERIOD_NS;
    return false;
  }
  state->unread_count = QUIET_READ_FAILURES + 1;
  domain_fail_with_errno(actuator, domain, "read the limits", now_ns);
  if (!state->request.cap_khz && !entry_find(actuator, domain))
    state->look_ns = POLLYUFC_NEVER;
  return false;
}

/* The limits to give a domain that has just been read. A rise never waits for the rate: one that
 * comes early goes all the way to the limit found, so that no second one can follow it, and the
 * next cap waits the longer. */
static struct pollyufc_limits domain_plan(struct pollyufc_actuator *actuator, unsigned domain,
                                          int64_t now_ns) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  struct pollyufc_limits target = pollyufc_actuator_grant(actuator, domain, state->request);
  state->look_ns = state->request.cap_khz ? now_ns + WATCH_PERIOD_NS : POLLYUFC_NEVER;
  if (limits_equal(target, state->current) || limits_equal(target, state->found) ||
      now_ns >= state->change_ns)
    return target;
  state->look_ns = pollyufc_clock_earlier(state->look_ns, state->change_ns);
  return target.max_khz > state->current.max_khz ? state->found : state->current;
}

/* One change of the rate is kept in hand for an early rise. */
static void domain_count_change(struct pollyufc_actuator *actuator, unsigned domain,
                                int64_t now_ns) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  int64_t period_ns = POLLYUFC_SECOND / (actuator->config->max_changes_per_second - 1);
  state->change_ns = (state->change_ns > now_ns ? state->change_ns : now_ns) + period_ns;
  state->change_count++;
}

/* The limits are read back, because a value that the hardware had adjusted would later pass for
 * someone else's, and never be undone. */
static void domain_write(struct pollyufc_actuator *actuator, unsigned domain,
                         struct pollyufc_limits target, int64_t now_ns) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  const struct pollyufc_driver *driver = actuator->backend.driver;
  POLLYUFC_ASSERT(target.max_khz <= state->found.max_khz);
  POLLYUFC_ASSERT(limits_equal(target, state->found) || entry_find(actuator, domain));
  bool is_written = driver->write(&actuator->backend, domain, state->current, target);
  int cause = errno;
  struct pollyufc_limits now;
  if (driver->read(&actuator->backend, domain, &now))
    state->current = now;
  else if (is_written)
    state->current = target;
  struct pollyufc_journal_entry *entry = entry_find(actuator, domain);
  if (entry)
    entry->before = entry->after = state->current;
  const char *action = limits_equal(target, state->found) ? "restore the limit" : "write the limit";
  if (!is_written) {
    domain_fail(actuator, domain, action, strerror(cause), cause_hint(cause), now_ns);
    return;
  }
  domain_count_change(actuator, domain, now_ns);
  state->written_ns = now_ns;
  if (!limits_equal(state->current, target))
    domain_fail(actuator, domain, action, "it does not keep the value", "", now_ns);
  else if (!state->futile_khz || !limits_equal(target, state->found))
    state->problem[0] = '\0';
}

/* A cap that is taken but has no effect must not pass for one. */
static void domain_verify(struct pollyufc_actuator *actuator, unsigned domain, int64_t now_ns) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  const struct pollyufc_driver *driver = actuator->backend.driver;
  if (!driver->is_in_force || state->current.max_khz >= state->found.max_khz ||
      now_ns < state->written_ns + WATCH_PERIOD_NS ||
      driver->is_in_force(&actuator->backend, domain, state->current.max_khz))
    return;
  state->futile_khz = state->current.max_khz;
  domain_fail(actuator, domain, "cap", "the clock does not follow the limit",
              " (the BIOS may fix it)", now_ns);
}

/* One round of steering: the domains that were read, and what each is to get. */
struct round {
  bool is_read[POLLYUFC_MAX_DOMAINS];
  struct pollyufc_limits targets[POLLYUFC_MAX_DOMAINS];
  bool is_dirty;
  bool has_announced;
};

/* Going back to the limits found needs no word in the journal, and so cannot be held up by it. */
static bool round_is_new_cap(const struct round *round, const struct pollyufc_actuator *actuator,
                             unsigned domain) {
  return round->is_read[domain] &&
         !limits_equal(round->targets[domain], actuator->domains[domain].current) &&
         !limits_equal(round->targets[domain], actuator->domains[domain].found);
}

/* A domain is claimed before it is read, or the reading might be a rival's cap. */
static void round_plan(struct round *round, struct pollyufc_actuator *actuator, unsigned domain,
                       int64_t now_ns) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  bool may_cap = state->request.cap_khz && now_ns >= state->change_ns;
  bool is_barred = may_cap && !domain_claim(actuator, domain, now_ns);
  round->is_read[domain] = domain_read_patiently(actuator, domain, now_ns, &round->is_dirty);
  if (!round->is_read[domain])
    return;
  domain_verify(actuator, domain, now_ns);
  round->targets[domain] = is_barred ? state->found : domain_plan(actuator, domain, now_ns);
  if (!round_is_new_cap(round, actuator, domain))
    return;
  if (domain_announce(actuator, domain, round->targets[domain], now_ns))
    round->has_announced = true;
  else
    round->targets[domain] = state->found;
}

/* Without a journal there is no cap. */
static void round_commit(struct round *round, struct pollyufc_actuator *actuator, int64_t now_ns) {
  if (!round->has_announced || journal_save(actuator))
    return;
  int cause = errno;
  for (unsigned i = 0; i < actuator->backend.domain_count; i++)
    if (round_is_new_cap(round, actuator, i)) {
      domain_fail(actuator, i, "write the journal", strerror(cause), "", now_ns);
      round->targets[i] = actuator->domains[i].found;
    }
}

static void round_write(struct round *round, struct pollyufc_actuator *actuator, unsigned domain,
                        int64_t now_ns) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  if (!limits_equal(round->targets[domain], state->current)) {
    domain_write(actuator, domain, round->targets[domain], now_ns);
    round->is_dirty |= !limits_equal(round->targets[domain], state->current);
  }
  domain_settle(actuator, domain, &round->is_dirty);
}

int64_t pollyufc_actuator_steer(struct pollyufc_actuator *actuator,
                                const struct pollyufc_limit_request *requests, int64_t now_ns) {
  struct round round = {0};
  for (unsigned i = 0; i < actuator->backend.domain_count; i++) {
    struct pollyufc_domain_state *state = &actuator->domains[i];
    bool is_new = requests[i].cap_khz != state->request.cap_khz ||
                  requests[i].is_pinned != state->request.is_pinned;
    state->request = requests[i];
    if (is_new || now_ns >= state->look_ns)
      round_plan(&round, actuator, i, now_ns);
  }
  round_commit(&round, actuator, now_ns);
  int64_t next_ns = POLLYUFC_NEVER;
  for (unsigned i = 0; i < actuator->backend.domain_count; i++) {
    if (round.is_read[i])
      round_write(&round, actuator, i, now_ns);
    next_ns = pollyufc_clock_earlier(next_ns, actuator->domains[i].look_ns);
  }
  if (round.is_dirty)
    journal_save(actuator);
  return next_ns;
}

/* A problem stands for a while, so that the command that ran a program can still learn of it. */
void pollyufc_actuator_test(struct pollyufc_actuator *actuator, unsigned domain, int64_t now_ns) {
  struct pollyufc_domain_state *state = &actuator->domains[domain];
  const struct pollyufc_driver *driver = actuator->backend.driver;
  if (state->request.cap_khz || entry_find(actuator, domain) || state->unread_count ||
      now_ns < state->test_ns || (*state->problem && now_ns < state->change_ns + PROBLEM_STANDS_NS))
    return;
  state->test_ns = now_ns + RETRY_PERIOD_NS;
  state->problem[0] = '\0';
  if (domain_claim(actuator, domain, now_ns) && driver->test &&
      (!driver->read(&actuator->backend, domain, &state->current) ||
       !driver->test(&actuator->backend, domain, state->current)))
    domain_fail_with_errno(actuator, domain, "write the limit", now_ns);
  domain_unclaim(state);
}

void pollyufc_actuator_refresh(struct pollyufc_actuator *actuator) {
  for (unsigned i = 0; i < actuator->backend.domain_count; i++)
    actuator->domains[i].look_ns = 0;
}

/* A device that cannot be read is taken to have what the journal last announced. That is a change
 * from the limits found, so a restore does write. */
static void domains_reset(struct pollyufc_actuator *actuator) {
  for (unsigned i = 0; i < POLLYUFC_MAX_DOMAINS; i++) {
    struct pollyufc_domain_state *state = &actuator->domains[i];
    domain_unclaim(state);
    *state = (struct pollyufc_domain_state){
        .claim_fd = -1, .change_ns = state->change_ns, .change_count = state->change_count};
    struct pollyufc_journal_entry *entry =
        i < actuator->backend.domain_count ? entry_find(actuator, i) : NULL;
    if (entry)
      actuator->backend.domains[i].last_written = entry->after;
  }
}

bool pollyufc_actuator_discover(struct pollyufc_actuator *actuator, enum pollyufc_backend_kind kind,
                                const char *root, struct pollyufc_limits range,
                                struct pollyufc_error *error) {
  struct pollyufc_journal *journal = &actuator->journal;
  bool is_bound = journal->entry_count > 0;
  bool is_open = is_bound ? pollyufc_backend_open(&actuator->backend, journal->backend,
                                                  journal->root, journal->range, error)
                          : pollyufc_backend_open(&actuator->backend, kind, root, range, error);
  if (!is_bound)
    pollyufc_journal_init(journal, actuator->backend.kind, root, range);
  domains_reset(actuator);
  return is_open;
}

/* One domain that fails does not stop the others, and each gets its own message. */
bool pollyufc_actuator_restore(struct pollyufc_actuator *actuator) {
  int64_t now_ns = pollyufc_clock_now_ns();
  struct round round = {0};
  for (unsigned i = 0; i < actuator->backend.domain_count; i++) {
    struct pollyufc_domain_state *state = &actuator->domains[i];
    state->request = (struct pollyufc_limit_request){0};
    actuator->logged_problem = 0;
    if (entry_find(actuator, i) && !domain_read(actuator, i, &round.is_dirty)) {
      domain_fail_with_errno(actuator, i, "restore the limit", now_ns);
    } else if (entry_find(actuator, i)) {
      round.targets[i] = state->found;
      round_write(&round, actuator, i, now_ns);
    }
    domain_unclaim(state);
  }
  for (unsigned i = 0; i < actuator->journal.entry_count; i++)
    if (!pollyufc_backend_has_domain(&actuator->backend, actuator->journal.entries[i].domain))
      pollyufc_log("%s: cannot restore the limit: the domain is gone; are its CPUs offline?",
                   actuator->journal.entries[i].domain);
  journal_save(actuator);
  return actuator->journal.entry_count == 0;
}
