#include "protocol/endpoint.h"

#include "support/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The absolute form of the path in `variable`, which need not exist, or else `fallback`. */
static bool path_from_variable(char path[PATH_MAX], const char *variable, const char *fallback,
                               struct pollyufc_error *error) {
  const char *text = secure_getenv(variable);
  if (!text || !*text)
    return pollyufc_path_format(path, "%s", fallback);
  char here[PATH_MAX];
  bool is_made = realpath(text, path) != NULL;
  if (!is_made && text[0] == '/')
    is_made = pollyufc_path_format(path, "%s", text);
  else if (!is_made)
    is_made = getcwd(here, sizeof here) && pollyufc_path_format(path, "%s/%s", here, text);
  if (!is_made)
    return pollyufc_fail(error, "cannot use %s: %s", variable, strerror(errno));
  return !strchr(path, '\n') || pollyufc_fail(error, "the path in %s has a line break", variable);
}

/* Whether this process can write in a folder, or could once it has made it. */
static bool folder_is_usable(const char *folder) {
  char path[PATH_MAX];
  pollyufc_path_format(path, "%s/", folder);
  for (char *slash = strrchr(path, '/'); slash; slash = strrchr(path, '/')) {
    slash[1] = '\0';
    if (faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0)
      return true;
    if (errno != ENOENT)
      return false;
    slash[0] = '\0';
  }
  return false;
}

/* A folder that was named is the only one, unless that would keep a user from simulating. */
static bool endpoint_needs_own_folder(const struct pollyufc_endpoint *endpoint) {
  return !endpoint->has_named_folder ||
         (endpoint->kind == POLLYUFC_BACKEND_SIMULATE && !folder_is_usable(endpoint->folders[0]));
}

void pollyufc_endpoint_set_range(struct pollyufc_endpoint *endpoint, uint32_t min_khz,
                                 uint32_t max_khz) {
  endpoint->min_khz = min_khz;
  endpoint->max_khz = max_khz;
  if (endpoint->kind == POLLYUFC_BACKEND_SIMULATE) {
    snprintf(endpoint->family, sizeof endpoint->family, "simulate-%u", geteuid());
    snprintf(endpoint->name, sizeof endpoint->name, "%s-%u-%u", endpoint->family, endpoint->min_khz,
             endpoint->max_khz);
    return;
  }
  if (endpoint->is_mock)
    snprintf(endpoint->family, sizeof endpoint->family, "tree-%016" PRIx64,
             pollyufc_hash(endpoint->root, strlen(endpoint->root)));
  else
    snprintf(endpoint->family, sizeof endpoint->family, POLLYUFC_HARDWARE_NAME);
  snprintf(endpoint->name, sizeof endpoint->name, "%s", endpoint->family);
}

bool pollyufc_endpoint_init(struct pollyufc_endpoint *endpoint, enum pollyufc_backend_kind kind,
                            uint32_t min_khz, uint32_t max_khz, struct pollyufc_error *error) {
  if (kind == POLLYUFC_BACKEND_OFF)
    return pollyufc_fail(error, "POLLYUFC_BACKEND is off");
  if (!path_from_variable(endpoint->root, "POLLYUFC_SYSFS_ROOT", POLLYUFC_REAL_SYSFS_ROOT, error) ||
      !path_from_variable(endpoint->folders[0], "POLLYUFC_STATE_DIR", "", error) ||
      !path_from_variable(endpoint->config, "POLLYUFC_GOVERNOR_CONFIG", "", error))
    return false;
  endpoint->kind = kind;
  endpoint->is_mock = strcmp(endpoint->root, POLLYUFC_REAL_SYSFS_ROOT) != 0;
  endpoint->has_named_folder = endpoint->folders[0][0] != '\0';
  if (!endpoint->has_named_folder)
    pollyufc_path_format(endpoint->folders[0], POLLYUFC_SYSTEM_STATE_DIR);
  pollyufc_path_format(endpoint->folders[1], "/tmp/pollyufc-%u", geteuid());
  endpoint->folder_count = endpoint_needs_own_folder(endpoint) ? 2 : 1;
  pollyufc_endpoint_set_range(endpoint, min_khz, max_khz);
  return true;
}

bool pollyufc_endpoint_check_folder(const struct pollyufc_endpoint *endpoint,
                                    struct pollyufc_error *error) {
  return endpoint->folder_count > 1 || folder_is_usable(endpoint->folders[0]) ||
         pollyufc_fail(error, "POLLYUFC_STATE_DIR: cannot write in %.400s: %s",
                       endpoint->folders[0], strerror(errno));
}

enum pollyufc_device_access pollyufc_endpoint_access(const struct pollyufc_endpoint *endpoint,
                                                     struct pollyufc_error *error) {
  enum pollyufc_backend_kind kind = endpoint->kind;
  return pollyufc_backend_kind_resolve(&kind, endpoint->root, error);
}
