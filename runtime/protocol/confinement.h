/* What confines a process: its control groups and namespaces. Nothing here allocates. */
#ifndef POLLYUFC_PROTOCOL_CONFINEMENT_H
#define POLLYUFC_PROTOCOL_CONFINEMENT_H

#include "protocol/endpoint.h"

#include <sys/types.h>

/* The space before a field of /proc/PID/stat, as proc(5) numbers them from 3; or NULL. */
const char *pollyufc_stat_field(const char *text, unsigned number);

/* The lines of /proc/PID/cgroup, with 0 for this process. A mock tree's proc/PID/cgroup, or else
 * its proc/self/cgroup, stands in for them. */
bool pollyufc_cgroups_read(const char *root, pid_t pid, char lines[PATH_MAX]);

/* Copies the path of the group in version 1's hierarchy of `controller` or, for "", in version 2's.
 * Fails too for a group outside this process's namespace. */
bool pollyufc_cgroups_find(const char *lines, const char *controller, char path[PATH_MAX]);

/* The length of that start of a group's path which is the group of a batch job, or 0. */
size_t pollyufc_cgroup_job_length(const char *path);

/* By this process's variables or its control groups. */
bool pollyufc_process_is_in_batch_job(const char *root);

/* Fails where a governor's lock on the device could not be seen by the host's governor. */
bool pollyufc_confinement_check_lock(const char *root, struct pollyufc_error *error);

/* Fails where a governor that this process starts might be killed along with it, and leave a cap.
 */
bool pollyufc_confinement_check_survival(const struct pollyufc_endpoint *endpoint,
                                         struct pollyufc_error *error);

#endif
