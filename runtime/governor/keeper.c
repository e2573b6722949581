#include "governor/keeper.h"

#include "governor/link/clock.h"
#include "governor/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* How soon another writer's change is noticed, and how soon a failure is tried again. */
#define WATCH_PERIOD_NS (100 * POLLYUFC_MS)
#define RETRY_PERIOD_NS POLLYUFC_SECOND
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

static bool keeper_is_volatile(const struct pollyufc_keeper *keeper) {
  return !keeper->backend.driver->locate;
}

static struct pollyufc_journal_entry *entry_find(struct pollyufc_keeper *keeper, unsigned domain) {
  return pollyufc_journal_find(&keeper->journal, keeper->backend.domains[domain].name);
}

static bool journal_save(const struct pollyufc_keeper *keeper) {
  return keeper_is_volatile(keeper) || pollyufc_journal_save(keeper->place, &keeper->journal);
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

/* Notes why a domain is not as wished, and puts off its next try. */
static void domain_fail(struct pollyufc_keeper *keeper, unsigned domain, const char *action,
                        const char *cause, const char *hint, int64_t now_ns) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  kept->look_ns = kept->change_ns = now_ns + RETRY_PERIOD_NS;
  char problem[sizeof kept->problem];
  snprintf(problem, sizeof problem, "cannot %s: %s%s", action, cause, hint);
  if (strcmp(problem, kept->problem) == 0)
    return;
  memcpy(kept->problem, problem, sizeof problem);
  uint64_t hash = pollyufc_bytes_hash(problem, strlen(problem));
  if (hash != keeper->logged_problem)
    pollyufc_log("%s: %s", keeper->backend.domains[domain].name, problem);
  keeper->logged_problem = hash;
}

static void domain_fail_with_errno(struct pollyufc_keeper *keeper, unsigned domain,
                                   const char *action, int64_t now_ns) {
  domain_fail(keeper, domain, action, strerror(errno), cause_hint(errno), now_ns);
}

/* Two governors with different state folders would each take the other's cap for the limit to
 * restore. A write lock on the device keeps the second out. Any user can take a read lock, so only
 * a write lock counts as a rival. */
static bool domain_claim(struct pollyufc_keeper *keeper, unsigned domain, int64_t now_ns) {
  if (keeper_is_volatile(keeper) || keeper->domains[domain].claim_fd >= 0)
    return true;
  int fd = pollyufc_backend_open_file(&keeper->backend, domain, O_WRONLY);
  if (fd < 0) {
    domain_fail_with_errno(keeper, domain, "write the limit", now_ns);
    return false;
  }
  struct flock range = {
      .l_type = F_WRLCK, .l_start = keeper->backend.domains[domain].package, .l_len = 1};
  if (fcntl(fd, F_OFD_SETLK, &range) != 0 && fcntl(fd, F_OFD_GETLK, &range) == 0 &&
      range.l_type == F_WRLCK) {
    close(fd);
    domain_fail(keeper, domain, "write the limit", "a governor of another state folder holds it",
                "", now_ns);
    return false;
  }
  keeper->domains[domain].claim_fd = fd;
  return true;
}

static void domain_unclaim(struct pollyufc_kept_domain *kept) {
  if (kept->claim_fd >= 0)
    close(kept->claim_fd);
  kept->claim_fd = -1;
}

void pollyufc_keeper_init(struct pollyufc_keeper *keeper, const struct pollyufc_place *place,
                          const struct pollyufc_config *config) {
  memset(keeper, 0, sizeof *keeper);
  keeper->place = place;
  keeper->config = config;
  keeper->backend.driver = &pollyufc_simulated_driver;
  for (unsigned i = 0; i < POLLYUFC_MAX_DOMAINS; i++)
    keeper->domains[i].claim_fd = -1;
}

/* A limit that we did not write is someone else's, and becomes the one to restore. */
static uint32_t limit_reconcile(uint32_t found, uint32_t before, uint32_t after, uint32_t current) {
  return current == before || current == after ? found : current;
}

/* Reads a domain. Returns whether it could, and sets `*is_dirty` if the journal needs saving. */
static bool domain_read(struct pollyufc_keeper *keeper, unsigned domain, bool *is_dirty) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  struct pollyufc_limits now;
  if (!keeper->backend.driver->read(&keeper->backend, domain, &now))
    return false;
  kept->current = kept->found = now;
  struct pollyufc_journal_entry *entry = entry_find(keeper, domain);
  if (!entry)
    return true;
  kept->found.min_khz = limit_reconcile(entry->found.min_khz, entry->before.min_khz,
                                        entry->after.min_khz, now.min_khz);
  kept->found.max_khz = limit_reconcile(entry->found.max_khz, entry->before.max_khz,
                                        entry->after.max_khz, now.max_khz);
  *is_dirty |= !limits_equal(entry->found, kept->found);
  entry->found = kept->found;
  entry->before = entry->after = now;
  return true;
}

uint32_t pollyufc_keeper_floor_khz(const struct pollyufc_keeper *keeper, unsigned domain) {
  struct pollyufc_limits found = keeper->domains[domain].found;
  uint32_t khz =
      khz_higher(found.min_khz ? found.min_khz : UNSTATED_MIN_KHZ, keeper->config->lowest_cap_khz);
  khz = keeper->backend.driver->round_up(&keeper->backend, khz);
  return khz < found.max_khz ? khz : found.max_khz;
}

struct pollyufc_limits pollyufc_keeper_grant(const struct pollyufc_keeper *keeper, unsigned domain,
                                             struct pollyufc_wish wish) {
  struct pollyufc_limits limits = keeper->domains[domain].found;
  if (wish.cap_khz == 0)
    return limits;
  uint32_t khz = khz_higher(keeper->backend.driver->round_up(&keeper->backend, wish.cap_khz),
                            pollyufc_keeper_floor_khz(keeper, domain));
  if (khz < limits.max_khz)
    limits.max_khz = khz;
  if (wish.is_pinned && limits.min_khz != 0 && limits.min_khz < limits.max_khz)
    limits.min_khz = limits.max_khz;
  return limits;
}

/* Drops the entry of a domain that is as it was found. */
static void domain_settle(struct pollyufc_keeper *keeper, unsigned domain, bool *is_dirty) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  if (!limits_equal(kept->current, kept->found))
    return;
  struct pollyufc_journal_entry *entry = entry_find(keeper, domain);
  if (entry)
    pollyufc_journal_remove(&keeper->journal, entry);
  *is_dirty |= entry != NULL;
  domain_unclaim(kept);
}

/* Notes in the journal's entries that a domain is about to get `target`. */
static bool domain_announce(struct pollyufc_keeper *keeper, unsigned domain,
                            struct pollyufc_limits target, int64_t now_ns) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  struct pollyufc_journal *journal = &keeper->journal;
  struct pollyufc_journal_entry *entry = entry_find(keeper, domain);
  if (!entry && journal->entry_count == POLLYUFC_MAX_DOMAINS) {
    domain_fail(keeper, domain, "write the journal", "it is full", "", now_ns);
    return false;
  }
  if (!entry) {
    entry = &journal->entries[journal->entry_count++];
    memcpy(entry->domain, keeper->backend.domains[domain].name, sizeof entry->domain);
  }
  entry->found = kept->found;
  entry->before = kept->current;
  entry->after = target;
  return true;
}

static bool domain_read_patiently(struct pollyufc_keeper *keeper, unsigned domain, int64_t now_ns,
                                  bool *is_dirty) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  if (domain_read(keeper, domain, is_dirty)) {
    if (kept->unread_count > QUIET_READ_FAILURES)
      kept->problem[0] = '\0';
    kept->unread_count = 0;
    return true;
  }
  if (errno == ENODATA && kept->unread_count++ < QUIET_READ_FAILURES) {
    kept->look_ns = now_ns + REREAD_PERIOD_NS;
    return false;
  }
  kept->unread_count = QUIET_READ_FAILURES + 1;
  domain_fail_with_errno(keeper, domain, "read the limits", now_ns);
  if (!kept->wish.cap_khz && !entry_find(keeper, domain))
    kept->look_ns = POLLYUFC_NEVER;
  return false;
}

/* The limits to give a domain that has just been read. A rise never waits for the rate: one that
 * comes early goes all the way to the limit found, so that no second one can follow it, and the
 * next cap waits the longer. */
static struct pollyufc_limits domain_plan(struct pollyufc_keeper *keeper, unsigned domain,
                                          int64_t now_ns) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  struct pollyufc_limits target = pollyufc_keeper_grant(keeper, domain, kept->wish);
  kept->look_ns = kept->wish.cap_khz ? now_ns + WATCH_PERIOD_NS : POLLYUFC_NEVER;
  if (limits_equal(target, kept->current) || limits_equal(target, kept->found) ||
      now_ns >= kept->change_ns)
    return target;
  kept->look_ns = pollyufc_clock_earlier(kept->look_ns, kept->change_ns);
  return target.max_khz > kept->current.max_khz ? kept->found : kept->current;
}

/* One change of the rate is kept in hand for an early rise. */
static void domain_count_change(struct pollyufc_keeper *keeper, unsigned domain, int64_t now_ns) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  int64_t period_ns = POLLYUFC_SECOND / (keeper->config->max_changes_per_second - 1);
  kept->change_ns = (kept->change_ns > now_ns ? kept->change_ns : now_ns) + period_ns;
  kept->change_count++;
}

/* The limits are read back, because a value that the hardware had adjusted would later pass for
 * someone else's, and never be undone. */
static void domain_write(struct pollyufc_keeper *keeper, unsigned domain,
                         struct pollyufc_limits target, int64_t now_ns) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  const struct pollyufc_driver *driver = keeper->backend.driver;
  bool is_written = driver->write(&keeper->backend, domain, kept->current, target);
  int cause = errno;
  struct pollyufc_limits now;
  if (driver->read(&keeper->backend, domain, &now))
    kept->current = now;
  else if (is_written)
    kept->current = target;
  struct pollyufc_journal_entry *entry = entry_find(keeper, domain);
  if (entry)
    entry->before = entry->after = kept->current;
  const char *action = limits_equal(target, kept->found) ? "restore the limit" : "write the limit";
  if (!is_written) {
    domain_fail(keeper, domain, action, strerror(cause), cause_hint(cause), now_ns);
    return;
  }
  domain_count_change(keeper, domain, now_ns);
  if (limits_equal(kept->current, target))
    kept->problem[0] = '\0';
  else
    domain_fail(keeper, domain, action, "it does not keep the value", "", now_ns);
}

/* One round of steering: the domains that were read, and what each is to get. */
struct round {
  bool is_read[POLLYUFC_MAX_DOMAINS];
  struct pollyufc_limits targets[POLLYUFC_MAX_DOMAINS];
  bool is_dirty;
  bool has_announced;
};

/* Going back to the limits found needs no word in the journal, and so cannot be held up by it. */
static bool round_is_new_cap(const struct round *round, const struct pollyufc_keeper *keeper,
                             unsigned domain) {
  return round->is_read[domain] &&
         !limits_equal(round->targets[domain], keeper->domains[domain].current) &&
         !limits_equal(round->targets[domain], keeper->domains[domain].found);
}

/* A domain is claimed before it is read, or the reading might be a rival's cap. */
static void round_plan(struct round *round, struct pollyufc_keeper *keeper, unsigned domain,
                       int64_t now_ns) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  bool may_cap = kept->wish.cap_khz && now_ns >= kept->change_ns;
  bool is_barred = may_cap && !domain_claim(keeper, domain, now_ns);
  round->is_read[domain] = domain_read_patiently(keeper, domain, now_ns, &round->is_dirty);
  if (!round->is_read[domain])
    return;
  round->targets[domain] = is_barred ? kept->found : domain_plan(keeper, domain, now_ns);
  if (!round_is_new_cap(round, keeper, domain))
    return;
  if (domain_announce(keeper, domain, round->targets[domain], now_ns))
    round->has_announced = true;
  else
    round->targets[domain] = kept->found;
}

/* Without a journal there is no cap. */
static void round_commit(struct round *round, struct pollyufc_keeper *keeper, int64_t now_ns) {
  if (!round->has_announced || journal_save(keeper))
    return;
  int cause = errno;
  for (unsigned i = 0; i < keeper->backend.domain_count; i++)
    if (round_is_new_cap(round, keeper, i)) {
      domain_fail(keeper, i, "write the journal", strerror(cause), "", now_ns);
      round->targets[i] = keeper->domains[i].found;
    }
}

static void round_write(struct round *round, struct pollyufc_keeper *keeper, unsigned domain,
                        int64_t now_ns) {
  struct pollyufc_kept_domain *kept = &keeper->domains[domain];
  if (!limits_equal(round->targets[domain], kept->current)) {
    domain_write(keeper, domain, round->targets[domain], now_ns);
    round->is_dirty |= !limits_equal(round->targets[domain], kept->current);
  }
  domain_settle(keeper, domain, &round->is_dirty);
}

int64_t pollyufc_keeper_steer(struct pollyufc_keeper *keeper, const struct pollyufc_wish *wishes,
                              int64_t now_ns) {
  struct round round = {0};
  for (unsigned i = 0; i < keeper->backend.domain_count; i++) {
    struct pollyufc_kept_domain *kept = &keeper->domains[i];
    bool is_new =
        wishes[i].cap_khz != kept->wish.cap_khz || wishes[i].is_pinned != kept->wish.is_pinned;
    kept->wish = wishes[i];
    if (is_new || now_ns >= kept->look_ns)
      round_plan(&round, keeper, i, now_ns);
  }
  round_commit(&round, keeper, now_ns);
  int64_t next_ns = POLLYUFC_NEVER;
  for (unsigned i = 0; i < keeper->backend.domain_count; i++) {
    if (round.is_read[i])
      round_write(&round, keeper, i, now_ns);
    next_ns = pollyufc_clock_earlier(next_ns, keeper->domains[i].look_ns);
  }
  if (round.is_dirty)
    journal_save(keeper);
  return next_ns;
}

void pollyufc_keeper_refresh(struct pollyufc_keeper *keeper) {
  for (unsigned i = 0; i < keeper->backend.domain_count; i++)
    keeper->domains[i].look_ns = 0;
}

/* A device that cannot be read is taken to have what the journal last announced. That is a change
 * from the limits found, so a restore does write. */
static void domains_reset(struct pollyufc_keeper *keeper) {
  for (unsigned i = 0; i < POLLYUFC_MAX_DOMAINS; i++) {
    struct pollyufc_kept_domain *kept = &keeper->domains[i];
    domain_unclaim(kept);
    *kept = (struct pollyufc_kept_domain){
        .claim_fd = -1, .change_ns = kept->change_ns, .change_count = kept->change_count};
    struct pollyufc_journal_entry *entry =
        i < keeper->backend.domain_count ? entry_find(keeper, i) : NULL;
    if (entry)
      keeper->backend.domains[i].last_written = entry->after;
  }
}

bool pollyufc_keeper_discover(struct pollyufc_keeper *keeper, enum pollyufc_backend_kind kind,
                              const char *root, struct pollyufc_limits range,
                              struct pollyufc_error *error) {
  struct pollyufc_journal *journal = &keeper->journal;
  bool is_bound = journal->entry_count > 0;
  bool is_open = is_bound ? pollyufc_backend_open(&keeper->backend, journal->backend, journal->root,
                                                  journal->range, error)
                          : pollyufc_backend_open(&keeper->backend, kind, root, range, error);
  if (!is_bound)
    pollyufc_journal_init(journal, keeper->backend.driver->kind, root, range);
  domains_reset(keeper);
  return is_open;
}

/* One domain that fails does not stop the others, and each gets its own message. */
bool pollyufc_keeper_restore(struct pollyufc_keeper *keeper) {
  int64_t now_ns = pollyufc_clock_now_ns();
  struct round round = {0};
  for (unsigned i = 0; i < keeper->backend.domain_count; i++) {
    struct pollyufc_kept_domain *kept = &keeper->domains[i];
    kept->wish = (struct pollyufc_wish){0};
    keeper->logged_problem = 0;
    if (entry_find(keeper, i) && !domain_read(keeper, i, &round.is_dirty)) {
      domain_fail_with_errno(keeper, i, "restore the limit", now_ns);
    } else if (entry_find(keeper, i)) {
      round.targets[i] = kept->found;
      round_write(&round, keeper, i, now_ns);
    }
    domain_unclaim(kept);
  }
  for (unsigned i = 0; i < keeper->journal.entry_count; i++)
    if (!pollyufc_backend_has_domain(&keeper->backend, keeper->journal.entries[i].domain))
      pollyufc_log("%s: cannot restore the limit: the domain is gone; are its CPUs offline?",
                   keeper->journal.entries[i].domain);
  journal_save(keeper);
  return keeper->journal.entry_count == 0;
}

enum pollyufc_repair pollyufc_keeper_repair(struct pollyufc_keeper *keeper) {
  struct pollyufc_error error;
  struct pollyufc_journal *journal = &keeper->journal;
  enum pollyufc_journal_state state = pollyufc_journal_load(keeper->place, journal, &error);
  if (state != POLLYUFC_JOURNAL_SOUND)
    journal->entry_count = 0;
  if (state == POLLYUFC_JOURNAL_DAMAGED || state == POLLYUFC_JOURNAL_UNUSABLE) {
    pollyufc_log("%s", error.message);
    return state == POLLYUFC_JOURNAL_DAMAGED ? POLLYUFC_REPAIR_LOST : POLLYUFC_REPAIR_BARRED;
  }
  if (journal->entry_count == 0)
    return POLLYUFC_REPAIR_NEEDLESS;
  if (!pollyufc_keeper_discover(keeper, journal->backend, journal->root, journal->range, &error)) {
    pollyufc_log("cannot restore the limits: %s", error.message);
    return POLLYUFC_REPAIR_PARTIAL;
  }
  return pollyufc_keeper_restore(keeper) ? POLLYUFC_REPAIR_DONE : POLLYUFC_REPAIR_PARTIAL;
}
