/* The limits that a governor found, kept on disk for whoever must restore them. */
#ifndef POLLYUFC_GOVERNOR_JOURNAL_H
#define POLLYUFC_GOVERNOR_JOURNAL_H

#include "protocol/state_dir.h"
#include "protocol/status.h"

enum { POLLYUFC_JOURNAL_VERSION = 1, POLLYUFC_JOURNAL_MAX_BYTES = 16384 };

/* An entry is saved before the write that it announces, so after a crash the domain has the limits
 * from before or after that write. Any other value is someone else's, and stays. */
struct pollyufc_journal_entry {
  char domain[POLLYUFC_DOMAIN_NAME_BYTES];
  struct pollyufc_limits found;
  struct pollyufc_limits before;
  struct pollyufc_limits after;
};

struct pollyufc_journal {
  char boot_id[40];
  enum pollyufc_backend_kind backend;
  struct pollyufc_limits range;
  char root[PATH_MAX];
  unsigned entry_count;
  struct pollyufc_journal_entry entries[POLLYUFC_MAX_DOMAINS];
};

enum pollyufc_journal_state {
  POLLYUFC_JOURNAL_ABSENT, /* Or from an earlier boot, whose limits the reset has undone. */
  POLLYUFC_JOURNAL_SOUND,
  POLLYUFC_JOURNAL_DAMAGED,
  POLLYUFC_JOURNAL_UNUSABLE, /* Newer, unreadable or another user's: not ours to discard. */
};

/* An empty journal of this boot. */
void pollyufc_journal_init(struct pollyufc_journal *journal, enum pollyufc_backend_kind backend,
                           const char *root, struct pollyufc_limits range);

/* The entry of a domain, or NULL. */
struct pollyufc_journal_entry *pollyufc_journal_find(struct pollyufc_journal *journal,
                                                     const char *domain);
void pollyufc_journal_remove(struct pollyufc_journal *journal,
                             const struct pollyufc_journal_entry *entry);

/* Returns the length of the text. */
size_t pollyufc_journal_format(const struct pollyufc_journal *journal,
                               char text[POLLYUFC_JOURNAL_MAX_BYTES]);

/* Gives the cause for any state but a sound one. Of a damaged one, gives the back end, the range
 * and the entries that still read, and zeros for the rest. */
enum pollyufc_journal_state pollyufc_journal_parse(const char *bytes, size_t byte_count,
                                                   struct pollyufc_journal *journal,
                                                   struct pollyufc_error *error);

bool pollyufc_journal_exists(const struct pollyufc_state_dir *dir);

/* Reads NAME.journal or, failing that, NAME.copy. A damaged one becomes NAME.damaged, and sets
 * `error` although the copy is sound. */
enum pollyufc_journal_state pollyufc_journal_load(const struct pollyufc_state_dir *dir,
                                                  struct pollyufc_journal *journal,
                                                  struct pollyufc_error *error);

/* Replaces each file in one step, or removes it if there is no entry. Sets errno on failure. */
bool pollyufc_journal_save(const struct pollyufc_state_dir *dir,
                           const struct pollyufc_journal *journal);

#endif
