#ifndef POLLYUFC_MODEL_ROOFLINE_HOLD_H
#define POLLYUFC_MODEL_ROOFLINE_HOLD_H

/* How long a request for a lower limit stands before the governor grants it, unless an operator
 * says otherwise. */
enum { POLLYUFC_HOLD_MS = 10 };

#endif
