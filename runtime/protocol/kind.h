/* The kinds of back end, and what a process can tell of their devices without touching them. */
#ifndef POLLYUFC_PROTOCOL_KIND_H
#define POLLYUFC_PROTOCOL_KIND_H

#include "support/error.h"

#include <limits.h>

#define POLLYUFC_REAL_SYSFS_ROOT "/sys"
#define POLLYUFC_UNCORE_FOLDER "devices/system/cpu/intel_uncore_frequency"

enum pollyufc_backend_kind {
  POLLYUFC_BACKEND_AUTO,
#define POLLYUFC_BACKEND(KIND, ...) POLLYUFC_BACKEND_##KIND,
#include "protocol/backends.def"
  POLLYUFC_BACKEND_OFF,
};

/* NULL or an empty text means auto. */
bool pollyufc_backend_kind_parse(const char *text, enum pollyufc_backend_kind *kind,
                                 struct pollyufc_error *error);

const char *pollyufc_backend_kind_name(enum pollyufc_backend_kind kind);

/* Whether its limits outlive the governor. */
bool pollyufc_backend_kind_is_hardware(enum pollyufc_backend_kind kind);

enum pollyufc_device_access {
  POLLYUFC_ACCESS_ABSENT,
  POLLYUFC_ACCESS_DENIED,
  POLLYUFC_ACCESS_WRITABLE
};

/* Whether this process could write the limits, and if not, why. Turns `auto` into the first kind
 * whose device exists, if there is one. */
enum pollyufc_device_access pollyufc_backend_kind_resolve(enum pollyufc_backend_kind *kind,
                                                          const char *root,
                                                          struct pollyufc_error *error);

/* The path of a file below the sysfs at `root`. A mock tree holds its own /dev, /proc and /lib, as
 * dev/, proc/ and lib/. */
bool pollyufc_device_path(char path[PATH_MAX], const char *root, const char *file);

/* Formats a path. Fails, and sets errno, if it does not fit. */
__attribute__((format(printf, 2, 3))) bool pollyufc_path_format(char path[PATH_MAX],
                                                                const char *format, ...);

#endif
