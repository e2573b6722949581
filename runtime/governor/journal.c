/* The format, in kHz:
 *
 *   pollyufc-journal 1
 *   boot ID
 *   backend NAME
 *   range MIN MAX
 *   root PATH
 *   domain NAME found MIN MAX before MIN MAX after MIN MAX
 *   end HASH
 *
 * It need not outlive a power cut, which resets the limits too, so nothing is synced. */
#include "governor/journal.h"

#include "support/hash.h"
#include "support/sysfs.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "pollyufc-journal "
#define SEAL_FORMAT "end %016" PRIx64 "\n"
#define UNKNOWN_BOOT "unknown"

enum { SEAL_BYTES = sizeof "end 0123456789abcdef\n" - 1 };

static void boot_id_read(char *id, size_t capacity) {
  if (!pollyufc_sysfs_read(id, capacity, "/proc/sys/kernel/random/boot_id") || !*id)
    snprintf(id, capacity, UNKNOWN_BOOT);
}

void pollyufc_journal_init(struct pollyufc_journal *journal, enum pollyufc_backend_kind backend,
                           const char *root, struct pollyufc_limits range) {
  *journal = (struct pollyufc_journal){.backend = backend, .range = range};
  boot_id_read(journal->boot_id, sizeof journal->boot_id);
  snprintf(journal->root, sizeof journal->root, "%s", root);
}

struct pollyufc_journal_entry *pollyufc_journal_find(struct pollyufc_journal *journal,
                                                     const char *domain) {
  for (unsigned i = 0; i < journal->entry_count; i++)
    if (strcmp(journal->entries[i].domain, domain) == 0)
      return &journal->entries[i];
  return NULL;
}

void pollyufc_journal_remove(struct pollyufc_journal *journal,
                             const struct pollyufc_journal_entry *entry) {
  journal->entries[entry - journal->entries] = journal->entries[--journal->entry_count];
}

/* The longest root and the most entries fit with room to spare. */
size_t pollyufc_journal_format(const struct pollyufc_journal *journal,
                               char text[POLLYUFC_JOURNAL_MAX_BYTES]) {
  char *end = text;
  end += sprintf(end, HEADING "%d\nboot %s\nbackend %s\nrange %u %u\nroot %s\n",
                 POLLYUFC_JOURNAL_VERSION, journal->boot_id,
                 pollyufc_backend_kind_name(journal->backend), journal->range.min_khz,
                 journal->range.max_khz, journal->root);
  for (unsigned i = 0; i < journal->entry_count; i++) {
    const struct pollyufc_journal_entry *entry = &journal->entries[i];
    end += sprintf(end, "domain %s found %u %u before %u %u after %u %u\n", entry->domain,
                   entry->found.min_khz, entry->found.max_khz, entry->before.min_khz,
                   entry->before.max_khz, entry->after.min_khz, entry->after.max_khz);
  }
  end += sprintf(end, SEAL_FORMAT, pollyufc_hash(text, end - text));
  return end - text;
}

/* Reads `key` and then a field that ends before one of `stops`. */
static bool field_scan(const char **text, const char *key, const char *stops, char *field,
                       size_t capacity) {
  if (!pollyufc_text_skip(text, key))
    return false;
  size_t length = strcspn(*text, stops);
  if (length == 0 || length >= capacity)
    return false;
  memcpy(field, *text, length);
  field[length] = '\0';
  *text += length;
  return true;
}

static bool limits_scan(const char **text, const char *key, struct pollyufc_limits *limits) {
  return pollyufc_text_skip(text, key) && pollyufc_text_scan_number(text, &limits->min_khz) &&
         pollyufc_text_skip(text, " ") && pollyufc_text_scan_number(text, &limits->max_khz);
}

static bool backend_scan(const char **text, enum pollyufc_backend_kind *kind) {
  char name[16];
  struct pollyufc_error ignored;
  return field_scan(text, "\nbackend ", "\n", name, sizeof name) &&
         pollyufc_backend_kind_parse(name, kind, &ignored) &&
         pollyufc_backend_kind_is_hardware(*kind);
}

static bool entry_scan(const char **text, struct pollyufc_journal *journal) {
  struct pollyufc_journal_entry entry;
  if (journal->entry_count == POLLYUFC_MAX_DOMAINS ||
      !field_scan(text, "\ndomain ", " \n", entry.domain, sizeof entry.domain) ||
      !limits_scan(text, " found ", &entry.found) ||
      !limits_scan(text, " before ", &entry.before) ||
      !limits_scan(text, " after ", &entry.after) || entry.found.max_khz == 0 ||
      pollyufc_journal_find(journal, entry.domain))
    return false;
  journal->entries[journal->entry_count++] = entry;
  return true;
}

/* Reads what lies between the version and the seal. */
static bool body_scan(const char **text, struct pollyufc_journal *journal) {
  journal->entry_count = 0;
  if (!field_scan(text, "\nboot ", "\n", journal->boot_id, sizeof journal->boot_id) ||
      !backend_scan(text, &journal->backend) || !limits_scan(text, "\nrange ", &journal->range) ||
      !field_scan(text, "\nroot ", "\n", journal->root, sizeof journal->root))
    return false;
  while (strcmp(*text, "\n") != 0)
    if (!entry_scan(text, journal))
      return false;
  return true;
}

/* Cuts the seal off, if it is the right one. */
static bool seal_break(char *text, size_t length) {
  if (length < SEAL_BYTES || strlen(text) != length)
    return false;
  char *found = text + length - SEAL_BYTES, expected[SEAL_BYTES + 1];
  snprintf(expected, sizeof expected, SEAL_FORMAT, pollyufc_hash(text, found - text));
  if (strcmp(found, expected) != 0)
    return false;
  *found = '\0';
  return true;
}

/* Keeps the lines of a damaged text that still read. */
static void remains_scan(const char *text, struct pollyufc_journal *journal) {
  *journal = (struct pollyufc_journal){0};
  for (; (text = strchr(text, '\n')); text++) {
    const char *backend = text, *range = text, *entry = text;
    enum pollyufc_backend_kind kind;
    struct pollyufc_limits limits;
    if (backend_scan(&backend, &kind))
      journal->backend = kind;
    if (limits_scan(&range, "\nrange ", &limits))
      journal->range = limits;
    entry_scan(&entry, journal);
  }
}

static enum pollyufc_journal_state damage(const char *text, struct pollyufc_journal *journal,
                                          struct pollyufc_error *error, const char *cause) {
  remains_scan(text, journal);
  pollyufc_fail(error, "%s", cause);
  return POLLYUFC_JOURNAL_DAMAGED;
}

enum pollyufc_journal_state pollyufc_journal_parse(const char *bytes, size_t byte_count,
                                                   struct pollyufc_journal *journal,
                                                   struct pollyufc_error *error) {
  char text[POLLYUFC_JOURNAL_MAX_BYTES];
  size_t kept_count = byte_count < sizeof text ? byte_count : sizeof text - 1;
  memcpy(text, bytes, kept_count);
  text[kept_count] = '\0';
  const char *rest = text;
  uint32_t version;
  if (!pollyufc_text_skip(&rest, HEADING) || !pollyufc_text_scan_number(&rest, &version) ||
      version == 0)
    return damage(text, journal, error,
                  byte_count ? "it does not start as a journal does" : "it is empty");
  if (version > POLLYUFC_JOURNAL_VERSION) {
    pollyufc_fail(error, "it has version %u, and this pollyufc reads up to version %d", version,
                  POLLYUFC_JOURNAL_VERSION);
    return POLLYUFC_JOURNAL_UNUSABLE;
  }
  if (kept_count < byte_count)
    return damage(text, journal, error, "it is too long");
  if (!seal_break(text, byte_count))
    return damage(text, journal, error, "it is cut short or altered (its checksum is wrong)");
  if (!body_scan(&rest, journal))
    return damage(text, journal, error, "one of its lines is malformed");
  return POLLYUFC_JOURNAL_SOUND;
}

static enum pollyufc_journal_state unusable(struct pollyufc_error *error, const char *cause) {
  pollyufc_fail(error, "%s", cause);
  return POLLYUFC_JOURNAL_UNUSABLE;
}

/* A journal says what to write to the hardware, so only the reader's own and root's are trusted. */
static enum pollyufc_journal_state journal_read(int fd, struct pollyufc_journal *journal,
                                                struct pollyufc_error *error) {
  struct stat status;
  char bytes[POLLYUFC_JOURNAL_MAX_BYTES];
  if (fstat(fd, &status) == 0 && status.st_uid != geteuid() && status.st_uid != 0)
    return unusable(error, "it belongs to another user, who must restore it");
  ssize_t count = read(fd, bytes, sizeof bytes);
  if (count < 0)
    return unusable(error, strerror(errno));
  return pollyufc_journal_parse(bytes, count, journal, error);
}

static bool journal_is_stale(const struct pollyufc_journal *journal) {
  char boot_id[sizeof journal->boot_id];
  boot_id_read(boot_id, sizeof boot_id);
  return strcmp(boot_id, journal->boot_id) != 0 && strcmp(boot_id, UNKNOWN_BOOT) != 0 &&
         strcmp(journal->boot_id, UNKNOWN_BOOT) != 0;
}

static enum pollyufc_journal_state file_load(const struct pollyufc_state_dir *dir,
                                             const char *suffix, struct pollyufc_journal *journal,
                                             struct pollyufc_error *cause) {
  struct pollyufc_file_name file = pollyufc_file_name(dir->name, suffix);
  int fd = openat(dir->folder_fd, file.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0)
    return errno == ENOENT ? POLLYUFC_JOURNAL_ABSENT : unusable(cause, strerror(errno));
  enum pollyufc_journal_state state = journal_read(fd, journal, cause);
  close(fd);
  if (state == POLLYUFC_JOURNAL_DAMAGED)
    renameat(dir->folder_fd, file.text, dir->folder_fd,
             pollyufc_file_name(dir->name, "damaged").text);
  return state;
}

bool pollyufc_journal_exists(const struct pollyufc_state_dir *dir) {
  return faccessat(dir->folder_fd, pollyufc_file_name(dir->name, "journal").text, F_OK, 0) == 0 ||
         faccessat(dir->folder_fd, pollyufc_file_name(dir->name, "copy").text, F_OK, 0) == 0;
}

enum pollyufc_journal_state pollyufc_journal_load(const struct pollyufc_state_dir *dir,
                                                  struct pollyufc_journal *journal,
                                                  struct pollyufc_error *error) {
  struct pollyufc_error cause, ignored;
  enum pollyufc_journal_state state = file_load(dir, "journal", journal, &cause);
  bool was_damaged = state == POLLYUFC_JOURNAL_DAMAGED;
  static struct pollyufc_journal copy;
  if ((was_damaged || state == POLLYUFC_JOURNAL_ABSENT) &&
      file_load(dir, "copy", &copy, &ignored) == POLLYUFC_JOURNAL_SOUND) {
    *journal = copy;
    state = POLLYUFC_JOURNAL_SOUND;
  }
  if (state == POLLYUFC_JOURNAL_UNUSABLE)
    pollyufc_fail(error, "cannot use the journal %.250s/%s.journal: %.120s", dir->folder, dir->name,
                  cause.message);
  if (was_damaged)
    pollyufc_fail(error,
                  "the journal in %.200s is damaged: %.60s; it is kept as %s.damaged, and the "
                  "limits come from %s",
                  dir->folder, cause.message, dir->name,
                  state == POLLYUFC_JOURNAL_SOUND
                      ? "its copy"
                      : "what is left of it, else from the machine's start");
  if (state != POLLYUFC_JOURNAL_SOUND || !journal_is_stale(journal))
    return state;
  journal->entry_count = 0;
  pollyufc_journal_save(dir, journal);
  return POLLYUFC_JOURNAL_ABSENT;
}

/* On a disk, a rename over a file makes ext4 write the new one out first. An exchange does not. */
static bool file_replace(int folder_fd, const char *draft, const char *file) {
  if (renameat2(folder_fd, draft, folder_fd, file, RENAME_EXCHANGE) != 0)
    return renameat(folder_fd, draft, folder_fd, file) == 0;
  unlinkat(folder_fd, draft, 0);
  return true;
}

/* An empty text removes the file. */
static bool file_save(const struct pollyufc_state_dir *dir, const char *suffix, const char *text,
                      ssize_t length) {
  struct pollyufc_file_name file = pollyufc_file_name(dir->name, suffix);
  if (length == 0)
    return unlinkat(dir->folder_fd, file.text, 0) == 0 || errno == ENOENT;
  struct pollyufc_file_name draft = pollyufc_file_name(dir->name, "draft");
  unlinkat(dir->folder_fd, draft.text, 0);
  int fd = openat(dir->folder_fd, draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (fd < 0)
    return false;
  errno = ENOSPC; /* What a short write means. */
  bool is_written = write(fd, text, length) == length;
  return close(fd) == 0 && is_written && file_replace(dir->folder_fd, draft.text, file.text);
}

bool pollyufc_journal_save(const struct pollyufc_state_dir *dir,
                           const struct pollyufc_journal *journal) {
  char text[POLLYUFC_JOURNAL_MAX_BYTES];
  ssize_t length = journal->entry_count ? (ssize_t)pollyufc_journal_format(journal, text) : 0;
  return file_save(dir, "copy", text, length) && file_save(dir, "journal", text, length);
}
