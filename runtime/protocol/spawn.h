/* Starts a governor from inside someone else's program, without that program noticing. */
#ifndef POLLYUFC_PROTOCOL_SPAWN_H
#define POLLYUFC_PROTOCOL_SPAWN_H

#include "protocol/state_dir.h"

#define POLLYUFC_GOVERNOR_PROGRAM "pollyufc-governor"

/* Where such a governor finds its state directory. It has no other descriptor but /dev/null. */
enum { POLLYUFC_SPAWN_FOLDER_FD = 3, POLLYUFC_SPAWN_LOCK_FD, POLLYUFC_SPAWN_LISTEN_FD };

/* The governor in ../bin from the runtime library, else on PATH, else the `pollyufc` there. */
bool pollyufc_program_find(char program[PATH_MAX]);

/* Whether this process may start `program`: it can write the limits, and the governor would be
 * invisible to it and there to give them back. */
bool pollyufc_spawn_check(const struct pollyufc_endpoint *endpoint, const char *program,
                          struct pollyufc_error *error);

/* Hands a state directory that is locked and listening to a new governor. Returns once the program
 * is loaded, without waiting for it to run. The caller still closes the state directory. */
bool pollyufc_governor_spawn(const char *program, const struct pollyufc_endpoint *endpoint,
                             const struct pollyufc_state_dir *dir, struct pollyufc_error *error);

#endif
