#include "tool/measure/uncore.h"

#include "protocol/control.h"

#include <glib.h>

/* Long enough for the hardware's own control loop to follow a new limit. */
enum { SETTLE_MICROSECONDS = 20000 };

struct governed_uncore {
  struct pollyufc_uncore uncore;
  struct pollyufc_control *control;
  bool pin;
};

static bool governed_hold(struct pollyufc_uncore *uncore, uint32_t khz, uint32_t *applied_khz,
                          struct pollyufc_error *error) {
  struct governed_uncore *governed = (struct governed_uncore *)uncore;
  governed->pin =
      governed->pin && pollyufc_control_hold(governed->control, khz, true, applied_khz, error);
  if (!governed->pin && !pollyufc_control_hold(governed->control, khz, false, applied_khz, error))
    return false;
  g_usleep(SETTLE_MICROSECONDS);
  return true;
}

/* The governor keeps a hold within the operator's floor and the limit that it found, so the two
 * extreme holds show the range. */
struct pollyufc_uncore *pollyufc_uncore_open(enum pollyufc_backend_kind kind,
                                             const struct pollyufc_machine *machine, bool pin,
                                             struct pollyufc_error *error) {
  enum { LOWEST_KHZ = 100000, HIGHEST_KHZ = 12700000 };
  struct pollyufc_control *control =
      pollyufc_control_start(kind, machine->uncore_min_khz, machine->uncore_max_khz, error);
  if (!control)
    return NULL;
  struct governed_uncore *governed = g_new(struct governed_uncore, 1);
  *governed =
      (struct governed_uncore){.uncore.hold = governed_hold, .control = control, .pin = pin};
  struct pollyufc_uncore *uncore = &governed->uncore;
  g_autofree struct pollyufc_status *status = g_new0(struct pollyufc_status, 1);
  uncore->is_nominal =
      pollyufc_control_status(control, status, error) && status->backend == POLLYUFC_BACKEND_HSMP;
  if (governed_hold(uncore, LOWEST_KHZ, &uncore->min_khz, error) &&
      governed_hold(uncore, HIGHEST_KHZ, &uncore->max_khz, error))
    return uncore;
  pollyufc_uncore_close(uncore);
  return NULL;
}

void pollyufc_uncore_close(struct pollyufc_uncore *uncore) {
  if (!uncore)
    return;
  pollyufc_control_close(((struct governed_uncore *)uncore)->control);
  g_free(uncore);
}
