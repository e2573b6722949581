/* A governor's files in a state folder: NAME.sock, NAME.lock, NAME.journal and so on. Whoever holds
 * the lock owns the others. All are reached through the open folder, so that a long path works and
 * a governor whose folder was deleted cannot touch its successor's files. */
#ifndef POLLYUFC_PROTOCOL_STATE_DIR_H
#define POLLYUFC_PROTOCOL_STATE_DIR_H

#include "protocol/endpoint.h"

struct pollyufc_state_dir {
  const char *folder; /* Borrowed. */
  char name[POLLYUFC_GOVERNOR_NAME_BYTES];
  int folder_fd;
  int lock_fd;   /* -1 until it is locked. */
  int listen_fd; /* -1 until it listens. */
};

struct pollyufc_file_name {
  char text[POLLYUFC_GOVERNOR_NAME_BYTES + 16];
};

/* NAME.SUFFIX */
struct pollyufc_file_name pollyufc_file_name(const char *name, const char *suffix);

/* Takes the state directory's name from a file called NAME.SUFFIX, if `file` is one. */
bool pollyufc_state_dir_name_from(struct pollyufc_state_dir *dir, const char *file,
                                  const char *suffix);

/* The functions below set errno as well as the error. */

/* Opens one of the endpoint's folders, under the endpoint's name. The caller closes the state
 * directory. */
bool pollyufc_state_dir_open(struct pollyufc_state_dir *dir,
                             const struct pollyufc_endpoint *endpoint, unsigned folder_index,
                             bool creates, struct pollyufc_error *error);

/* Closes the descriptors, and leaves the files. */
void pollyufc_state_dir_close(struct pollyufc_state_dir *dir);

/* Takes the lock, or fails with EWOULDBLOCK. */
bool pollyufc_state_dir_lock(struct pollyufc_state_dir *dir, struct pollyufc_error *error);

/* Whether the lock that is held is still the one in the folder. */
bool pollyufc_state_dir_is_held(const struct pollyufc_state_dir *dir);

/* Makes the socket anew. The lock must be held. */
bool pollyufc_state_dir_listen(struct pollyufc_state_dir *dir, struct pollyufc_error *error);

/* Removes the socket and the lock, if they are ours, and closes the state directory. */
void pollyufc_state_dir_vacate(struct pollyufc_state_dir *dir);

/* A socket, which never blocks, to the governor of that name in the state directory's folder; or
 * -1. */
int pollyufc_state_dir_connect(const struct pollyufc_state_dir *dir, const char *name);

/* Moves `fd` out of the way of the host's numbers: the lowest free ones, which it may count on, and
 * the standard streams, which it may have closed and still use. Passes -1 on. */
int pollyufc_descriptor_raise(int fd);

#endif
