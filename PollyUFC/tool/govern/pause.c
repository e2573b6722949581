/* pollyufc pause, and pollyufc resume */
#include "governor/governor.h"
#include "protocol/control.h"
#include "tool/commands.h"
#include "tool/govern/options.h"

#include <fcntl.h>
#include <unistd.h>

/* With no governor running, leaves word where the next one will start. */
static bool pause_store(const struct pollyufc_endpoint *endpoint, bool is_paused,
                        struct pollyufc_error *error) {
  if (pollyufc_endpoint_access(endpoint, error) != POLLYUFC_ACCESS_WRITABLE)
    return false;
  for (unsigned i = 0; i < endpoint->folder_count; i++) {
    struct pollyufc_state_dir dir;
    bool is_stored =
        pollyufc_state_dir_open(&dir, endpoint, i, true, error) &&
        (faccessat(dir.folder_fd, ".", W_OK, AT_EACCESS) == 0 || i + 1 == endpoint->folder_count) &&
        pollyufc_pause_set(&dir, endpoint, is_paused, error);
    pollyufc_state_dir_close(&dir);
    if (is_stored)
      return true;
  }
  return false;
}

/* Returns whether a governor was there to answer. */
static bool pause_tell(const struct pollyufc_endpoint *endpoint, bool is_paused, bool *is_done,
                       struct pollyufc_error *error) {
  struct pollyufc_control *control = pollyufc_control_open(endpoint->kind, error);
  if (control)
    *is_done = pollyufc_control_set_paused(control, is_paused, error);
  pollyufc_control_close(control);
  return control != NULL;
}

/* A governor may start while the word is being left, so it is looked for again. */
static int pause_run(const char *summary, bool is_paused, int argc, char **argv) {
  struct pollyufc_endpoint endpoint;
  int status = pollyufc_govern_options_parse(summary, NULL, argc, argv, &endpoint);
  if (status != 0)
    return status;
  struct pollyufc_error error;
  bool is_done = false;
  if (!pause_tell(&endpoint, is_paused, &is_done, &error)) {
    is_done = pause_store(&endpoint, is_paused, &error);
    if (is_done)
      pause_tell(&endpoint, is_paused, &is_done, &error);
  }
  if (!is_done)
    return pollyufc_complain("%s", error.message);
  puts(is_paused ? "Paused: nothing is capped until `pollyufc resume`." : "Resumed.");
  return 0;
}

int pollyufc_pause_main(int argc, char **argv) {
  return pause_run(
      "Puts the limits back, and caps nothing until `pollyufc resume`. The pause also\n"
      "holds for governors that start later.",
      true, argc, argv);
}

int pollyufc_resume_main(int argc, char **argv) {
  return pause_run("Lets the governor cap again after `pollyufc pause`.", false, argc, argv);
}
