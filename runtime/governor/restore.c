#include "governor/restore.h"

#include "governor/log.h"
#include "governor/repair.h"
#include "protocol/control.h"
#include "support/clock.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A governor that was just killed holds its lock for a moment more. */
#define LOCK_WAIT_NS (3 * POLLYUFC_SECOND)

struct outcome {
  bool has_acted; /* Something has been said. */
  bool has_failed;
};

/* Whether the state directory's governor answers, in which case the limits are its own to restore.
 */
static bool governor_is_alive(const struct pollyufc_state_dir *dir, struct outcome *outcome) {
  struct pollyufc_control *control = pollyufc_control_open_dir(dir);
  struct pollyufc_status status;
  struct pollyufc_error error;
  bool is_alive = control && pollyufc_control_status(control, &status, &error);
  pollyufc_control_close(control);
  if (!is_alive)
    return false;
  printf("The governor is running as process %d, and restores the limits when its clients are "
         "gone; `pollyufc pause` does it now.\n",
         status.pid);
  for (unsigned i = 0; i < status.domain_count; i++) {
    const struct pollyufc_domain_status *domain = &status.domains[i];
    if (*domain->problem && domain->current.max_khz != domain->found.max_khz) {
      pollyufc_log("%s: %s", domain->name, domain->problem);
      outcome->has_failed = true;
    }
  }
  return true;
}

static void journal_repair(const struct pollyufc_endpoint *endpoint,
                           const struct pollyufc_state_dir *dir, struct outcome *outcome) {
  struct pollyufc_config config = pollyufc_config_default();
  static struct pollyufc_actuator actuator;
  pollyufc_actuator_init(&actuator, dir, &config);
  enum pollyufc_repair repair = pollyufc_actuator_repair(&actuator, endpoint);
  if (repair == POLLYUFC_REPAIR_DONE)
    puts("Restored the limits that a governor left.");
  outcome->has_acted |= repair != POLLYUFC_REPAIR_NEEDLESS;
  outcome->has_failed |= repair != POLLYUFC_REPAIR_NEEDLESS && repair != POLLYUFC_REPAIR_DONE;
}

static void dir_restore(const struct pollyufc_endpoint *endpoint, struct pollyufc_state_dir *dir,
                        struct outcome *outcome) {
  int64_t deadline_ns = pollyufc_clock_now_ns() + LOCK_WAIT_NS;
  struct pollyufc_error error;
  while (!pollyufc_state_dir_lock(dir, &error)) {
    bool is_busy = errno == EWOULDBLOCK;
    if (governor_is_alive(dir, outcome)) {
      outcome->has_acted = true;
      return;
    }
    if (!is_busy || pollyufc_clock_now_ns() > deadline_ns) {
      pollyufc_log("%s%s", error.message, is_busy ? ", and does not answer; end it first" : "");
      *outcome = (struct outcome){true, true};
      return;
    }
    pollyufc_clock_sleep(2 * POLLYUFC_MS);
  }
  journal_repair(endpoint, dir, outcome);
  pollyufc_state_dir_vacate(dir);
}

/* A copy counts only where its journal is gone. */
static bool dir_name_from_journal(struct pollyufc_state_dir *dir, const char *file) {
  return pollyufc_state_dir_name_from(dir, file, "journal") ||
         (pollyufc_state_dir_name_from(dir, file, "copy") &&
          faccessat(dir->folder_fd, file, F_OK, 0) == 0 &&
          faccessat(dir->folder_fd, pollyufc_file_name(dir->name, "journal").text, F_OK, 0) != 0);
}

/* Restores from the journal of the endpoint's device or, given only a folder, from all in it. */
static void folder_restore(const struct pollyufc_endpoint *endpoint, unsigned index,
                           struct outcome *outcome) {
  DIR *folder = opendir(endpoint->folders[index]);
  bool takes_all = endpoint->has_named_folder && !endpoint->is_mock && index == 0;
  if (!folder && errno != ENOENT && index == 0) {
    pollyufc_log("cannot read %s: %s", endpoint->folders[index], strerror(errno));
    *outcome = (struct outcome){true, true};
  }
  for (struct dirent *entry; folder && (entry = readdir(folder));) {
    struct pollyufc_state_dir dir;
    struct pollyufc_error ignored;
    if (pollyufc_state_dir_open(&dir, endpoint, index, false, &ignored) &&
        dir_name_from_journal(&dir, entry->d_name) &&
        (takes_all || strcmp(dir.name, endpoint->name) == 0))
      dir_restore(endpoint, &dir, outcome);
    pollyufc_state_dir_close(&dir);
  }
  if (folder)
    closedir(folder);
}

bool pollyufc_restore_run(const struct pollyufc_endpoint *endpoint) {
  struct outcome outcome = {0};
  for (unsigned i = 0; i < endpoint->folder_count; i++)
    folder_restore(endpoint, i, &outcome);
  if (!outcome.has_acted)
    puts("Nothing to restore.");
  return !outcome.has_failed;
}
