/* The library's life in a process: its load, its first region, forks, and the ends of threads and
 * of the process. */
#ifndef POLLYUFC_CLIENT_PROCESS_H
#define POLLYUFC_CLIENT_PROCESS_H

#include <stdbool.h>

/* Settles the settings before the first region. Returns whether the library is on. */
bool pollyufc_process_start(void);

/* The tasks behind pollyufc_flush and pollyufc_stop. */
void pollyufc_process_flush(void *unused);
void pollyufc_process_stop(void *unused);

/* The same for a mark, which may lie around the code that sets the variables. Where there is
 * nothing to cap or to trace as yet, it leaves that decision to the first region. */
bool pollyufc_process_admits_mark(void);

#endif
