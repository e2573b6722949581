/* What a command can tell of the device without a governor. Nothing here changes it. */
#ifndef POLLYUFC_GOVERNOR_INSPECT_H
#define POLLYUFC_GOVERNOR_INSPECT_H

#include "protocol/endpoint.h"
#include "protocol/status.h"

/* The range of the profile in use, for a device that reports none; zeros if it is not known. */
bool pollyufc_device_range(enum pollyufc_backend_kind kind, struct pollyufc_limits *range,
                           struct pollyufc_error *error);

/* Fills in the back end, and the name and current limits of each domain that can be read. */
bool pollyufc_device_read(const struct pollyufc_endpoint *endpoint, struct pollyufc_status *status,
                          struct pollyufc_error *error);

/* Whether a journal says that a limit may be changed. With no governor, it needs restoring. */
bool pollyufc_device_has_journal(const struct pollyufc_endpoint *endpoint);

#endif
