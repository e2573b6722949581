/* The device that the environment names, and where its governor is to be found. Each real machine,
 * mock tree and simulated device has a governor of its own name, so they can share a folder. */
#ifndef POLLYUFC_PROTOCOL_ENDPOINT_H
#define POLLYUFC_PROTOCOL_ENDPOINT_H

#include "protocol/kind.h"

#include <stddef.h>
#include <stdint.h>

#define POLLYUFC_SYSTEM_STATE_DIR "/run/pollyufc"

/* The name of the real hardware's governor. */
#define POLLYUFC_HARDWARE_NAME "governor"
/* The name of a simulated device that was started by hand, and serves every user and profile. */
#define POLLYUFC_SHARED_SIMULATOR_NAME "simulate"
/* A second name of any other governor that was started by hand in a folder named for it. It is
 * tried by programs that have no mock device of their own, as in a container. */
#define POLLYUFC_SERVICE_ALIAS "service"

enum { POLLYUFC_GOVERNOR_NAME_BYTES = 64 };

struct pollyufc_endpoint {
  enum pollyufc_backend_kind kind;
  uint32_t min_khz;
  uint32_t max_khz;
  bool is_mock;
  bool has_named_folder;
  char root[PATH_MAX];   /* Absolute, as the folders are. */
  char config[PATH_MAX]; /* The settings of a governor on demand; empty for the system's. */
  char name[POLLYUFC_GOVERNOR_NAME_BYTES];
  /* The name without a simulated device's range. A pause holds for the whole family. */
  char family[POLLYUFC_GOVERNOR_NAME_BYTES / 2];
  /* In the order to try them. The second is the user's own, in a folder that all may write. */
  char folders[2][PATH_MAX];
  unsigned folder_count;
};

/* Reads POLLYUFC_SYSFS_ROOT, POLLYUFC_STATE_DIR and POLLYUFC_GOVERNOR_CONFIG, unless the process is
 * set-uid. */
bool pollyufc_endpoint_init(struct pollyufc_endpoint *endpoint, enum pollyufc_backend_kind kind,
                            uint32_t min_khz, uint32_t max_khz, struct pollyufc_error *error);

/* A simulated device is named after its range. */
void pollyufc_endpoint_set_range(struct pollyufc_endpoint *endpoint, uint32_t min_khz,
                                 uint32_t max_khz);

/* Fails if a governor would have to start in a named folder that this process cannot write in. */
bool pollyufc_endpoint_check_folder(const struct pollyufc_endpoint *endpoint,
                                    struct pollyufc_error *error);

/* Whether this process could write the limits, and if not, why. Touches no device. */
enum pollyufc_device_access pollyufc_endpoint_access(const struct pollyufc_endpoint *endpoint,
                                                     struct pollyufc_error *error);

#endif
