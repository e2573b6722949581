/* What one run says of leaving PolyUFC on. `pollyufc run` and `pollyufc report` both lead with it.
 */
#ifndef POLLYUFC_TOOL_FORMATS_ANSWER_H
#define POLLYUFC_TOOL_FORMATS_ANSWER_H

#include <jansson.h>

/* An object that the caller releases: `wall_seconds`, `shares`, `cap_source`, `change`, `verdict`,
 * `kernel`, `left_out` and `regions`. What the events cannot tell is absent or null. */
json_t *pollyufc_answer_make(const json_t *events);

/* The shares, the changes and the verdict. */
void pollyufc_answer_print(const json_t *answer);

/* Where the rest of the time went. */
void pollyufc_answer_print_rest(const json_t *answer);

#endif
