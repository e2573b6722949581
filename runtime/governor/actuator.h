/* The only writer of the limits. It turns a request for each domain into writes that stay between
 * the floor and the limit found, keep to the rate, and are journalled first. */
#ifndef POLLYUFC_GOVERNOR_ACTUATOR_H
#define POLLYUFC_GOVERNOR_ACTUATOR_H

#include "governor/backend/backend.h"
#include "governor/config.h"
#include "governor/journal.h"

/* A zeroed request is for the limits that were found. */
struct pollyufc_limit_request {
  uint32_t cap_khz;
  bool is_pinned; /* The minimum is to be raised to the cap. */
};

struct pollyufc_domain_state {
  struct pollyufc_limit_request request;
  struct pollyufc_limits found;
  struct pollyufc_limits current;
  int64_t look_ns;   /* When to read it again, although the request is the same. */
  int64_t change_ns; /* When the rate allows the next change. */
  int64_t written_ns;
  int64_t test_ns;     /* When it may be tested again. */
  uint32_t futile_khz; /* The clock follows no cap from this one up; or 0. */
  uint64_t change_count;
  unsigned unread_count; /* Reads that failed in a row. */
  int claim_fd;          /* Holds a lock on the device while it is changed, or is -1. */
  char problem[sizeof((struct pollyufc_domain_status *)0)->problem];
};

struct pollyufc_actuator {
  const struct pollyufc_state_dir *dir;
  const struct pollyufc_config *config;
  struct pollyufc_backend backend;
  struct pollyufc_journal journal; /* Has an entry for each domain that may not be as found. */
  struct pollyufc_domain_state domains[POLLYUFC_MAX_DOMAINS];
  bool is_silent;          /* It logs no problem. */
  uint64_t logged_problem; /* A hash of the last one, so that many domains give one message. */
};

/* Starts without a domain. Borrows the state directory, which must be locked, and the settings. */
void pollyufc_actuator_init(struct pollyufc_actuator *actuator,
                            const struct pollyufc_state_dir *dir,
                            const struct pollyufc_config *config);

/* Finds the domains anew; they come and go with their CPUs. While the journal has entries, the back
 * end stays the journal's. */
bool pollyufc_actuator_discover(struct pollyufc_actuator *actuator, enum pollyufc_backend_kind kind,
                                const char *root, struct pollyufc_limits range,
                                struct pollyufc_error *error);

/* Moves each domain towards its request. Returns when to call it again if the requests stay. */
int64_t pollyufc_actuator_steer(struct pollyufc_actuator *actuator,
                                const struct pollyufc_limit_request *requests, int64_t now_ns);

/* Notes a problem if a domain that has been read would refuse a write. It changes no limit. */
void pollyufc_actuator_test(struct pollyufc_actuator *actuator, unsigned domain, int64_t now_ns);

/* Makes the next steering read every domain. */
void pollyufc_actuator_refresh(struct pollyufc_actuator *actuator);

/* Puts back all that it can, and logs the rest. Returns whether nothing is left. */
bool pollyufc_actuator_restore(struct pollyufc_actuator *actuator);

/* The lowest limit that a domain can be given. */
uint32_t pollyufc_actuator_floor_khz(const struct pollyufc_actuator *actuator, unsigned domain);

/* The limits that a request comes to in a domain. */
struct pollyufc_limits pollyufc_actuator_grant(const struct pollyufc_actuator *actuator,
                                               unsigned domain,
                                               struct pollyufc_limit_request request);

#endif
