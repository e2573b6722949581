/* Puts back the limits that a dead governor left. */
#ifndef POLLYUFC_GOVERNOR_REPAIR_H
#define POLLYUFC_GOVERNOR_REPAIR_H

#include "governor/actuator.h"

enum pollyufc_repair {
  POLLYUFC_REPAIR_NEEDLESS,
  POLLYUFC_REPAIR_DONE,
  POLLYUFC_REPAIR_PARTIAL, /* The rest stays in the journal. */
  POLLYUFC_REPAIR_LOST,    /* The journal was damaged, and a limit is not known. */
  POLLYUFC_REPAIR_BARRED,  /* The journal must not be replaced, so no limit may be changed. */
};

/* Restores what a dead governor left in the state directory, and logs each failure. `endpoint`
 * tells the device if a damaged journal does not. */
enum pollyufc_repair pollyufc_actuator_repair(struct pollyufc_actuator *actuator,
                                              const struct pollyufc_endpoint *endpoint);

#endif
