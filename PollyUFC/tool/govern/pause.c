/* pollyufc pause, and pollyufc resume */
#include "governor/pause.h"
#include "protocol/control.h"
#include "support/clock.h"
#include "tool/commands.h"
#include "tool/govern/options.h"

#include <errno.h>

/* A governor that starts or leaves holds its lock for a moment without answering. */
#define LOCK_WAIT_NS (3 * POLLYUFC_SECOND)

enum outcome { DONE, FAILED, BUSY };

/* With no governor running, leaves word where the next one will start. */
static enum outcome pause_store(const struct pollyufc_endpoint *endpoint, bool is_paused,
                                uint32_t *count, struct pollyufc_error *error) {
  if (pollyufc_endpoint_access(endpoint, error) != POLLYUFC_ACCESS_WRITABLE)
    return FAILED;
  enum outcome outcome = FAILED;
  for (unsigned i = 0; i < endpoint->folder_count && outcome == FAILED; i++) {
    struct pollyufc_state_dir dir;
    if (pollyufc_state_dir_open(&dir, endpoint, i, true, error) &&
        pollyufc_state_dir_lock(&dir, error)) {
      *count = pollyufc_pause_read(&dir, endpoint);
      outcome = pollyufc_pause_count(&dir, endpoint, is_paused, count, error) ? DONE : FAILED;
    } else if (errno == EWOULDBLOCK) {
      outcome = BUSY;
    }
    pollyufc_state_dir_vacate(&dir);
  }
  return outcome;
}

static bool pause_change(const struct pollyufc_endpoint *endpoint, bool is_paused, uint32_t *count,
                         struct pollyufc_error *error) {
  int64_t deadline_ns = pollyufc_clock_now_ns() + LOCK_WAIT_NS;
  for (;; pollyufc_clock_sleep(2 * POLLYUFC_MS)) {
    struct pollyufc_control *control = pollyufc_control_open(endpoint->kind, error);
    if (control) {
      bool is_done = pollyufc_control_set_paused(control, is_paused, count, error);
      pollyufc_control_close(control);
      return is_done;
    }
    enum outcome outcome = pause_store(endpoint, is_paused, count, error);
    if (outcome != BUSY || pollyufc_clock_now_ns() > deadline_ns)
      return outcome == DONE;
  }
}

int pollyufc_pause_main(int argc, char **argv) {
  struct pollyufc_endpoint endpoint;
  int status = pollyufc_govern_options_parse(
      "Puts the limits back, and caps nothing until each pause has had its `pollyufc resume`.\n"
      "That also holds for governors that start later.",
      NULL, argc, argv, &endpoint);
  if (status != 0)
    return status;
  uint32_t count;
  struct pollyufc_error error;
  if (!pause_change(&endpoint, true, &count, &error))
    return pollyufc_complain("%s", error.message);
  puts("Paused: nothing is capped until `pollyufc resume`.");
  return 0;
}

int pollyufc_resume_main(int argc, char **argv) {
  gboolean ends_all = FALSE;
  const GOptionEntry options[] = {
      {"all", 0, 0, G_OPTION_ARG_NONE, &ends_all, "End every pause", NULL}, G_OPTION_ENTRY_NULL};
  struct pollyufc_endpoint endpoint;
  int status = pollyufc_govern_options_parse(
      "Ends one `pollyufc pause`. With none left, the governor caps again.", options, argc, argv,
      &endpoint);
  if (status != 0)
    return status;
  uint32_t count = 0;
  struct pollyufc_error error;
  do {
    if (!pause_change(&endpoint, false, &count, &error))
      return pollyufc_complain("%s", error.message);
  } while (ends_all && count > 0);
  if (count > 0)
    printf("Still paused, for %u more; `pollyufc resume --all` ends them.\n", count);
  else
    puts("Resumed.");
  return 0;
}
