/* A governor's files in a state folder: NAME.sock, NAME.lock, NAME.journal and so on. Whoever holds
 * the lock owns the others. All are reached through the open folder, so that a long path works and
 * a governor whose folder was deleted cannot touch its successor's files. */
#ifndef POLLYUFC_GOVERNOR_LINK_PLACE_H
#define POLLYUFC_GOVERNOR_LINK_PLACE_H

#include "governor/link/target.h"

struct pollyufc_place {
  const char *folder; /* Borrowed. */
  char name[POLLYUFC_PLACE_NAME_BYTES];
  int folder_fd;
  int lock_fd;   /* -1 until it is locked. */
  int listen_fd; /* -1 until it listens. */
};

struct pollyufc_file_name {
  char text[POLLYUFC_PLACE_NAME_BYTES + 16];
};

/* NAME.SUFFIX */
struct pollyufc_file_name pollyufc_file_name(const char *name, const char *suffix);

/* Takes the place's name from a file called NAME.SUFFIX, if `file` is one. */
bool pollyufc_place_name_from(struct pollyufc_place *place, const char *file, const char *suffix);

/* The functions below set errno as well as the error. */

/* Opens one of the target's folders, under the target's name. The caller closes the place. */
bool pollyufc_place_open(struct pollyufc_place *place, const struct pollyufc_target *target,
                         unsigned folder_index, bool creates, struct pollyufc_error *error);

/* Closes the descriptors, and leaves the files. */
void pollyufc_place_close(struct pollyufc_place *place);

/* Takes the lock, or fails with EWOULDBLOCK. */
bool pollyufc_place_lock(struct pollyufc_place *place, struct pollyufc_error *error);

/* Whether the lock that is held is still the one in the folder. */
bool pollyufc_place_is_held(const struct pollyufc_place *place);

/* Makes the socket anew. The lock must be held. */
bool pollyufc_place_listen(struct pollyufc_place *place, struct pollyufc_error *error);

/* Removes the socket and the lock, if they are ours, and closes the place. */
void pollyufc_place_vacate(struct pollyufc_place *place);

/* A socket, which never blocks, to the governor of that name in the place's folder; or -1. */
int pollyufc_place_connect(const struct pollyufc_place *place, const char *name);

/* Moves `fd` out of the way of the standard streams, which a host may have closed and still use.
 * Passes -1 on. */
int pollyufc_descriptor_raise(int fd);

#endif
