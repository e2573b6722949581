#include "governor/link/place.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct pollyufc_file_name pollyufc_file_name(const char *name, const char *suffix) {
  struct pollyufc_file_name file;
  snprintf(file.text, sizeof file.text, "%s.%s", name, suffix);
  return file;
}

bool pollyufc_place_name_from(struct pollyufc_place *place, const char *file, const char *suffix) {
  const char *dot = strrchr(file, '.');
  if (!dot || strcmp(dot + 1, suffix) != 0 || dot - file >= POLLYUFC_PLACE_NAME_BYTES)
    return false;
  snprintf(place->name, sizeof place->name, "%.*s", (int)(dot - file), file);
  return true;
}

/* Closes `*fd`, if it is open, and keeps errno. */
static void descriptor_close(int *fd) {
  int cause = errno;
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
  errno = cause;
}

int pollyufc_descriptor_raise(int fd) {
  if (fd < 0 || fd > STDERR_FILENO)
    return fd;
  int raised = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  descriptor_close(&fd);
  return raised;
}

static bool place_fail(const struct pollyufc_place *place, const char *action,
                       struct pollyufc_error *error) {
  int cause = errno;
  pollyufc_fail(error, "cannot %s the state folder %.400s: %s", action, place->folder,
                strerror(cause));
  errno = cause;
  return false;
}

/* Makes a folder and its parents. The mode does not depend on the umask: a folder that root made
 * under a strict one would shut every user out. */
static bool folder_create(const char *folder, mode_t mode) {
  char path[PATH_MAX];
  if (!pollyufc_path_format(path, "%s/", folder))
    return false;
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    if (mkdir(path, mode) == 0)
      chmod(path, mode);
    else if (errno != EEXIST && access(path, F_OK) != 0)
      return mkdir(path, mode) == 0;
    *slash = '/';
  }
  return true;
}

/* Anyone could have made a folder in /tmp, so the user's own must prove to be that. */
static bool folder_is_private(int fd) {
  struct stat status;
  if (fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
      !(status.st_mode & (S_IWGRP | S_IWOTH)))
    return true;
  errno = EPERM;
  return false;
}

bool pollyufc_place_open(struct pollyufc_place *place, const struct pollyufc_target *target,
                         unsigned folder_index, bool creates, struct pollyufc_error *error) {
  bool is_private = folder_index > 0;
  *place = (struct pollyufc_place){
      .folder = target->folders[folder_index], .folder_fd = -1, .lock_fd = -1, .listen_fd = -1};
  memcpy(place->name, target->name, sizeof place->name);
  if (creates && !folder_create(place->folder, is_private ? 0700 : 0755))
    return place_fail(place, "create", error);
  int flags = O_PATH | O_DIRECTORY | O_CLOEXEC | (is_private ? O_NOFOLLOW : 0);
  place->folder_fd = pollyufc_descriptor_raise(open(place->folder, flags));
  if (place->folder_fd >= 0 && (!is_private || folder_is_private(place->folder_fd)))
    return true;
  descriptor_close(&place->folder_fd);
  return place_fail(place, "open", error);
}

void pollyufc_place_close(struct pollyufc_place *place) {
  descriptor_close(&place->listen_fd);
  descriptor_close(&place->lock_fd);
  descriptor_close(&place->folder_fd);
}

bool pollyufc_place_is_held(const struct pollyufc_place *place) {
  struct stat status;
  return place->lock_fd >= 0 && fstat(place->lock_fd, &status) == 0 && status.st_nlink > 0;
}

/* Only its owner can open the lock, or any user could keep the governor from starting. A lock that
 * its last holder has just removed counts as busy. */
bool pollyufc_place_lock(struct pollyufc_place *place, struct pollyufc_error *error) {
  struct pollyufc_file_name file = pollyufc_file_name(place->name, "lock");
  place->lock_fd = pollyufc_descriptor_raise(
      openat(place->folder_fd, file.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (place->lock_fd < 0)
    return place_fail(place, "write in", error);
  if (flock(place->lock_fd, LOCK_EX | LOCK_NB) == 0) {
    if (pollyufc_place_is_held(place))
      return true;
    errno = EWOULDBLOCK;
  }
  descriptor_close(&place->lock_fd);
  if (errno != EWOULDBLOCK)
    return place_fail(place, "lock", error);
  pollyufc_fail(error, "another governor holds %.400s/%s", place->folder, file.text);
  errno = EWOULDBLOCK;
  return false;
}

/* A socket's address has room for about 100 bytes. A longer path goes through the open folder. */
static struct sockaddr_un place_address(const struct pollyufc_place *place, const char *file) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  int room = sizeof address.sun_path;
  if (snprintf(address.sun_path, room, "%s/%s", place->folder, file) >= room)
    snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", place->folder_fd, file);
  return address;
}

static int socket_create(void) {
  return pollyufc_descriptor_raise(
      socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

/* All may connect. The governor decides by their credentials who may ask for what. */
bool pollyufc_place_listen(struct pollyufc_place *place, struct pollyufc_error *error) {
  struct pollyufc_file_name file = pollyufc_file_name(place->name, "sock");
  struct sockaddr_un address = place_address(place, file.text);
  descriptor_close(&place->listen_fd);
  unlinkat(place->folder_fd, file.text, 0);
  place->listen_fd = socket_create();
  if (place->listen_fd < 0 ||
      bind(place->listen_fd, (struct sockaddr *)&address, sizeof address) != 0 ||
      listen(place->listen_fd, SOMAXCONN) != 0) {
    descriptor_close(&place->listen_fd);
    return place_fail(place, "listen in", error);
  }
  fchmodat(place->folder_fd, file.text, 0666, AT_SYMLINK_NOFOLLOW);
  return true;
}

void pollyufc_place_vacate(struct pollyufc_place *place) {
  if (pollyufc_place_is_held(place)) {
    unlinkat(place->folder_fd, pollyufc_file_name(place->name, "sock").text, 0);
    unlinkat(place->folder_fd, pollyufc_file_name(place->name, "lock").text, 0);
  }
  pollyufc_place_close(place);
}

int pollyufc_place_connect(const struct pollyufc_place *place, const char *name) {
  struct sockaddr_un address = place_address(place, pollyufc_file_name(name, "sock").text);
  int fd = socket_create();
  if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
    descriptor_close(&fd);
  return fd;
}
