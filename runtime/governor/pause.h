/* Pauses are counted in a file of the state folder, so that they outlast a governor. Only the
 * holder of the governor's lock writes it. */
#ifndef POLLYUFC_GOVERNOR_PAUSE_H
#define POLLYUFC_GOVERNOR_PAUSE_H

#include "protocol/state_dir.h"

uint32_t pollyufc_pause_read(const struct pollyufc_state_dir *dir,
                             const struct pollyufc_endpoint *endpoint);

/* The same for the first of the endpoint's folders that has any. */
uint32_t pollyufc_pause_find(const struct pollyufc_endpoint *endpoint);

/* Adds one to `*count` or takes one from it, even if that cannot be stored. */
bool pollyufc_pause_count(const struct pollyufc_state_dir *dir,
                          const struct pollyufc_endpoint *endpoint, bool is_paused, uint32_t *count,
                          struct pollyufc_error *error);

#endif
