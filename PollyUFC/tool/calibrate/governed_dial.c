#include "tool/calibrate/governed_dial.h"

#include "governor/control.h"

#include <glib.h>

/* Long enough for the hardware's own control loop to follow a new limit. */
enum { SETTLE_MICROSECONDS = 20000 };

struct governed_dial {
  struct pollyufc_dial dial;
  struct pollyufc_control *control;
  bool pin;
};

static bool governed_hold(struct pollyufc_dial *dial, uint32_t khz, uint32_t *applied_khz,
                          struct pollyufc_error *error) {
  struct governed_dial *governed = (struct governed_dial *)dial;
  governed->pin =
      governed->pin && pollyufc_control_hold(governed->control, khz, true, applied_khz, error);
  if (!governed->pin && !pollyufc_control_hold(governed->control, khz, false, applied_khz, error))
    return false;
  g_usleep(SETTLE_MICROSECONDS);
  return true;
}

/* The governor keeps a hold within the operator's floor and the limit that it found, so the two
 * extreme holds show the range. */
struct pollyufc_dial *pollyufc_dial_open(enum pollyufc_backend_kind kind,
                                         const struct pollyufc_machine *machine, bool pin,
                                         struct pollyufc_error *error) {
  enum { LOWEST_KHZ = 100000, HIGHEST_KHZ = 12700000 };
  struct pollyufc_control *control =
      pollyufc_control_start(kind, machine->uncore_min_khz, machine->uncore_max_khz, error);
  if (!control)
    return NULL;
  struct governed_dial *governed = g_new(struct governed_dial, 1);
  *governed = (struct governed_dial){.dial.hold = governed_hold, .control = control, .pin = pin};
  struct pollyufc_dial *dial = &governed->dial;
  if (governed_hold(dial, LOWEST_KHZ, &dial->min_khz, error) &&
      governed_hold(dial, HIGHEST_KHZ, &dial->max_khz, error))
    return dial;
  pollyufc_dial_close(dial);
  return NULL;
}

void pollyufc_dial_close(struct pollyufc_dial *dial) {
  if (!dial)
    return;
  pollyufc_control_close(((struct governed_dial *)dial)->control);
  g_free(dial);
}
