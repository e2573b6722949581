/* Starts a governor from inside someone else's program, without that program noticing. */
#ifndef POLLYUFC_GOVERNOR_LINK_SPAWN_H
#define POLLYUFC_GOVERNOR_LINK_SPAWN_H

#include "governor/link/place.h"

/* Where such a governor finds its place. It has no other descriptor but /dev/null. */
enum { POLLYUFC_SPAWN_FOLDER_FD = 3, POLLYUFC_SPAWN_LOCK_FD, POLLYUFC_SPAWN_LISTEN_FD };

/* The `pollyufc` in ../bin from the runtime library, else the one on PATH. */
bool pollyufc_program_find(char program[PATH_MAX]);

/* Hands a place that is locked and listening to a new governor. Returns once the program is loaded,
 * without waiting for it to run. The caller still closes the place. */
bool pollyufc_governor_spawn(const char *program, const struct pollyufc_target *target,
                             const struct pollyufc_place *place, struct pollyufc_error *error);

#endif
