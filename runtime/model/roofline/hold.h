#ifndef POLLYUFC_MODEL_ROOFLINE_HOLD_H
#define POLLYUFC_MODEL_ROOFLINE_HOLD_H

/* How long a request stands before the governor grants it: a first one, unless an operator says
 * otherwise, and one that follows a higher one. */
enum { POLLYUFC_HOLD_MS = 10, POLLYUFC_FALL_MS = 22 };

#endif
