/* What the commands ask of a governor. Unlike the link, these calls wait for an answer, for a few
 * seconds at most. They find the governor through the same variables as an instrumented program. */
#ifndef POLLYUFC_PROTOCOL_CONTROL_H
#define POLLYUFC_PROTOCOL_CONTROL_H

#include "protocol/state_dir.h"
#include "protocol/status.h"

/* A connection to a governor. */
struct pollyufc_control;

/* Connects to a governor that is running. The caller closes the result. */
struct pollyufc_control *pollyufc_control_open(enum pollyufc_backend_kind kind,
                                               struct pollyufc_error *error);

/* The same, but starts a governor if there is none and this process may write the limits. The range
 * is the profile's, for devices that report none. */
struct pollyufc_control *pollyufc_control_start(enum pollyufc_backend_kind kind, uint32_t min_khz,
                                                uint32_t max_khz, struct pollyufc_error *error);

/* Connects to the governor of one state directory, or returns NULL. */
struct pollyufc_control *pollyufc_control_open_dir(const struct pollyufc_state_dir *dir);

/* After a failure, whether that was a refusal, and not the loss of the governor. */
bool pollyufc_control_is_connected(const struct pollyufc_control *control);

/* Ends any hold, and waits until the governor has lifted it. Accepts NULL. */
void pollyufc_control_close(struct pollyufc_control *control);

bool pollyufc_control_status(struct pollyufc_control *control, struct pollyufc_status *status,
                             struct pollyufc_error *error);

/* The status, with the verdicts that a request of this process alone would meet. Crowded here means
 * that it depends on the neighbours. */
bool pollyufc_control_forecast(struct pollyufc_control *control, struct pollyufc_status *status,
                               struct pollyufc_error *error);

/* Asks for `khz` on the domains of the CPUs that this process could run on at its first hold, until
 * the next hold or the close, whether or not the process runs. With `pin` the minimum is raised to
 * it too, which only root and the governor's own user may ask. Returns once the limit is in force,
 * and gives the highest of these domains' limits: `khz` rounded up to a step and kept within the
 * floor and the limit found. Fails, with the reason, if something else keeps the limit higher. */
bool pollyufc_control_hold(struct pollyufc_control *control, uint32_t khz, bool pin,
                           uint32_t *applied_khz, struct pollyufc_error *error);

/* The energy used since the governor was first asked. Only differences mean anything. */
bool pollyufc_control_energy(struct pollyufc_control *control,
                             struct pollyufc_coarse_energy *energy, struct pollyufc_error *error);

/* Adds a pause or ends one, and gives how many stand. Pausing returns once the limits are back.
 * Only root and the governor's own user may ask. */
bool pollyufc_control_set_paused(struct pollyufc_control *control, bool is_paused,
                                 uint32_t *pause_count, struct pollyufc_error *error);

/* Asks a governor that was started on demand to restore the limits and leave. */
bool pollyufc_control_dismiss(struct pollyufc_control *control, struct pollyufc_error *error);

#endif
