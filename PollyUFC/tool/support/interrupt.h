/* Lets a command clean up after SIGINT, SIGTERM and SIGHUP. */
#ifndef POLLYUFC_TOOL_SUPPORT_INTERRUPT_H
#define POLLYUFC_TOOL_SUPPORT_INTERRUPT_H

#include <stdbool.h>

/* From now on the first such signal is only noted; a second one of its kind ends the process. */
void pollyufc_interrupt_catch(void);

/* The signal that was noted, or 0. */
int pollyufc_interrupted(void);

/* Whether it came from the terminal, which sends it to our children too. */
bool pollyufc_interrupt_is_from_terminal(void);

/* Ends the process by the signal that was noted, so that a calling shell stops too. Returns if
 * there was none. */
void pollyufc_interrupt_finish(void);

#endif
