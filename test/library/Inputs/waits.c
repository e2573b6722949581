/* Takes the place of the runtime's entry points for waits, and prints those that a test asks for.
 */
#include "waits.h"

#include "client/abi.h"

#include <inttypes.h>
#include <stdio.h>

static _Thread_local const char *label;
static _Thread_local int is_waiting;

void waits_show(const char *next_label) { label = next_label; }

void pollyufc_wait_begin(uint64_t bytes) {
  is_waiting = 1;
  if (label)
    fprintf(stderr, "%s: wait bytes=%" PRIu64 "\n", label, bytes);
}

void pollyufc_wait_end(void) {
  if (label && is_waiting)
    fprintf(stderr, "%s: end\n", label);
  is_waiting = 0;
}
