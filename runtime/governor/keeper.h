/* The only writer of the limits. It turns a wish for each domain into writes that stay between the
 * floor and the limit found, keep to the rate, and are journalled first. */
#ifndef POLLYUFC_GOVERNOR_KEEPER_H
#define POLLYUFC_GOVERNOR_KEEPER_H

#include "governor/backend/backend.h"
#include "governor/config.h"
#include "governor/journal.h"

/* A zeroed wish is for the limits that were found. */
struct pollyufc_wish {
  uint32_t cap_khz;
  bool is_pinned; /* The minimum is to be raised to the cap. */
};

struct pollyufc_kept_domain {
  struct pollyufc_wish wish;
  struct pollyufc_limits found;
  struct pollyufc_limits current;
  int64_t look_ns;   /* When to read it again, although the wish is the same. */
  int64_t change_ns; /* When the rate allows the next change. */
  uint64_t change_count;
  unsigned unread_count; /* Reads that failed in a row. */
  int claim_fd;          /* Holds a lock on the device while it is changed, or is -1. */
  char problem[sizeof((struct pollyufc_domain_status *)0)->problem];
};

struct pollyufc_keeper {
  const struct pollyufc_place *place;
  const struct pollyufc_config *config;
  struct pollyufc_backend backend;
  struct pollyufc_journal journal; /* Has an entry for each domain that may not be as found. */
  struct pollyufc_kept_domain domains[POLLYUFC_MAX_DOMAINS];
  uint64_t logged_problem; /* A hash of the last one, so that many domains give one message. */
};

/* Starts without a domain. Borrows the place, which must be locked, and the settings. */
void pollyufc_keeper_init(struct pollyufc_keeper *keeper, const struct pollyufc_place *place,
                          const struct pollyufc_config *config);

enum pollyufc_repair {
  POLLYUFC_REPAIR_NEEDLESS,
  POLLYUFC_REPAIR_DONE,
  POLLYUFC_REPAIR_PARTIAL, /* The rest stays in the journal. */
  POLLYUFC_REPAIR_LOST,    /* The journal was damaged. */
  POLLYUFC_REPAIR_BARRED,  /* The journal must not be replaced, so no limit may be changed. */
};

/* Restores what a dead governor left in the place, and logs each failure. */
enum pollyufc_repair pollyufc_keeper_repair(struct pollyufc_keeper *keeper);

/* Finds the domains anew; they come and go with their CPUs. While the journal has entries, the back
 * end stays the journal's. */
bool pollyufc_keeper_discover(struct pollyufc_keeper *keeper, enum pollyufc_backend_kind kind,
                              const char *root, struct pollyufc_limits range,
                              struct pollyufc_error *error);

/* Moves each domain towards its wish. Returns when to call it again if the wishes stay. */
int64_t pollyufc_keeper_steer(struct pollyufc_keeper *keeper, const struct pollyufc_wish *wishes,
                              int64_t now_ns);

/* Makes the next steering read every domain. */
void pollyufc_keeper_refresh(struct pollyufc_keeper *keeper);

/* Puts back all that it can, and logs the rest. Returns whether nothing is left. */
bool pollyufc_keeper_restore(struct pollyufc_keeper *keeper);

/* The lowest limit that a domain can be given. */
uint32_t pollyufc_keeper_floor_khz(const struct pollyufc_keeper *keeper, unsigned domain);

/* The limits that a wish comes to in a domain. */
struct pollyufc_limits pollyufc_keeper_grant(const struct pollyufc_keeper *keeper, unsigned domain,
                                             struct pollyufc_wish wish);

#endif
