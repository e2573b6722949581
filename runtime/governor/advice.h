/* The steps that give a machine its uncore control. */
#ifndef POLLYUFC_GOVERNOR_ADVICE_H
#define POLLYUFC_GOVERNOR_ADVICE_H

#include "protocol/endpoint.h"

/* For a device that is absent: from the CPU, the kernel's modules and the firmware's tables. */
void pollyufc_advise_device(const struct pollyufc_endpoint *endpoint, struct pollyufc_error *step);

/* For a governor that is absent. */
void pollyufc_advise_service(struct pollyufc_error *step);

#endif
