/* Lets a command clean up after SIGINT, SIGTERM and SIGHUP. */
#ifndef POLLYUFC_TOOL_SUPPORT_INTERRUPT_H
#define POLLYUFC_TOOL_SUPPORT_INTERRUPT_H

/* From now on the first such signal is only noted; a second one of its kind ends the process. */
void pollyufc_interrupt_catch(void);
void pollyufc_interrupt_release(void);

/* The signal that was noted, or 0. */
int pollyufc_interrupted(void);

/* Ends the process by the signal that was noted, so that a calling shell stops too. Returns if
 * there was none. */
void pollyufc_interrupt_finish(void);

/* Takes a signal's default action, but leaves no core file that could replace a child's. */
void pollyufc_signal_obey(int number);

#endif
