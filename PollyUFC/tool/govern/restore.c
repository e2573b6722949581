/* pollyufc restore */
#include "governor/control.h"
#include "governor/keeper.h"
#include "governor/link/clock.h"
#include "tool/commands.h"
#include "tool/govern/options.h"

#include <errno.h>

/* A governor that was just killed holds its lock for a moment more. */
#define LOCK_WAIT_NS (3 * POLLYUFC_SECOND)

struct outcome {
  bool has_acted; /* Something has been said. */
  bool has_failed;
};

/* Whether the place's governor answers, in which case the limits are its own to restore. */
static bool governor_is_alive(const struct pollyufc_place *place, struct outcome *outcome) {
  struct pollyufc_control *control = pollyufc_control_open_place(place);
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
    if (*domain->problem && domain->current.max_khz != domain->found.max_khz)
      outcome->has_failed = pollyufc_complain("%s: %s", domain->name, domain->problem);
  }
  return true;
}

static void journal_repair(const struct pollyufc_place *place, struct outcome *outcome) {
  struct pollyufc_config config = pollyufc_config_default();
  g_autofree struct pollyufc_keeper *keeper = g_new(struct pollyufc_keeper, 1);
  pollyufc_keeper_init(keeper, place, &config);
  enum pollyufc_repair repair = pollyufc_keeper_repair(keeper);
  if (repair == POLLYUFC_REPAIR_DONE)
    puts("Restored the limits that a governor left.");
  outcome->has_acted |= repair != POLLYUFC_REPAIR_NEEDLESS;
  outcome->has_failed |= repair != POLLYUFC_REPAIR_NEEDLESS && repair != POLLYUFC_REPAIR_DONE;
}

static void place_restore(struct pollyufc_place *place, struct outcome *outcome) {
  int64_t deadline_ns = pollyufc_clock_now_ns() + LOCK_WAIT_NS;
  struct pollyufc_error error;
  while (!pollyufc_place_lock(place, &error)) {
    bool is_busy = errno == EWOULDBLOCK;
    if (governor_is_alive(place, outcome)) {
      outcome->has_acted = true;
      return;
    }
    if (!is_busy || pollyufc_clock_now_ns() > deadline_ns) {
      pollyufc_complain("%s%s", error.message,
                        is_busy ? ", and does not answer; end it first" : "");
      *outcome = (struct outcome){true, true};
      return;
    }
    pollyufc_clock_sleep(2 * POLLYUFC_MS);
  }
  journal_repair(place, outcome);
  pollyufc_place_vacate(place);
}

/* Restores from the journal of the target's device or, given only a folder, from all in it. */
static void folder_restore(const struct pollyufc_target *target, unsigned index,
                           struct outcome *outcome) {
  g_autoptr(GDir) folder = g_dir_open(target->folders[index], 0, NULL);
  bool takes_all = target->has_named_folder && !target->is_mock && index == 0;
  if (!folder && errno != ENOENT && index == 0) {
    pollyufc_complain("cannot read %s: %s", target->folders[index], g_strerror(errno));
    *outcome = (struct outcome){true, true};
  }
  for (const char *file; folder && (file = g_dir_read_name(folder));) {
    struct pollyufc_place place;
    struct pollyufc_error ignored;
    if (pollyufc_place_open(&place, target, index, false, &ignored) &&
        pollyufc_place_name_from(&place, file, "journal") &&
        (takes_all || g_str_equal(place.name, target->name)))
      place_restore(&place, outcome);
    pollyufc_place_close(&place);
  }
}

int pollyufc_restore_main(int argc, char **argv) {
  struct pollyufc_target target;
  int status =
      pollyufc_govern_options_parse("Puts back the limits that a dead governor left, from its "
                                    "journal. A limit that someone else\n"
                                    "has changed since stays. It is safe to run at any time.",
                                    NULL, argc, argv, &target);
  if (status != 0)
    return status;
  struct outcome outcome = {0};
  for (unsigned i = 0; i < target.folder_count; i++)
    folder_restore(&target, i, &outcome);
  if (!outcome.has_acted)
    puts("Nothing to restore.");
  return outcome.has_failed ? POLLYUFC_EXIT_FAILURE : 0;
}
