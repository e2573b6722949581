#include "protocol/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct pollyufc_file_name pollyufc_file_name(const char *name, const char *suffix) {
  struct pollyufc_file_name file;
  snprintf(file.text, sizeof file.text, "%s.%s", name, suffix);
  return file;
}

bool pollyufc_state_dir_name_from(struct pollyufc_state_dir *dir, const char *file,
                                  const char *suffix) {
  const char *dot = strrchr(file, '.');
  if (!dot || strcmp(dot + 1, suffix) != 0 || dot - file >= POLLYUFC_GOVERNOR_NAME_BYTES)
    return false;
  snprintf(dir->name, sizeof dir->name, "%.*s", (int)(dot - file), file);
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
  enum { OWN_COUNT = 16 };
  struct rlimit limit;
  if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return fd;
  int lowest = (limit.rlim_cur < FD_SETSIZE ? (int)limit.rlim_cur : FD_SETSIZE) - OWN_COUNT;
  int raised = lowest > fd && lowest > STDERR_FILENO ? fcntl(fd, F_DUPFD_CLOEXEC, lowest) : -1;
  if (raised < 0 && fd > STDERR_FILENO)
    return fd;
  if (raised < 0)
    raised = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  descriptor_close(&fd);
  return raised;
}

static bool dir_fail(const struct pollyufc_state_dir *dir, const char *action,
                     struct pollyufc_error *error) {
  int cause = errno;
  pollyufc_fail(error, "cannot %s the state folder %.400s: %s", action, dir->folder,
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

bool pollyufc_state_dir_open(struct pollyufc_state_dir *dir,
                             const struct pollyufc_endpoint *endpoint, unsigned folder_index,
                             bool creates, struct pollyufc_error *error) {
  bool is_private = folder_index > 0;
  *dir = (struct pollyufc_state_dir){
      .folder = endpoint->folders[folder_index], .folder_fd = -1, .lock_fd = -1, .listen_fd = -1};
  memcpy(dir->name, endpoint->name, sizeof dir->name);
  if (creates && !folder_create(dir->folder, is_private ? 0700 : 0755))
    return dir_fail(dir, "create", error);
  int flags = O_PATH | O_DIRECTORY | O_CLOEXEC | (is_private ? O_NOFOLLOW : 0);
  dir->folder_fd = pollyufc_descriptor_raise(open(dir->folder, flags));
  if (dir->folder_fd >= 0 && (!is_private || folder_is_private(dir->folder_fd)))
    return true;
  descriptor_close(&dir->folder_fd);
  return dir_fail(dir, "open", error);
}

void pollyufc_state_dir_close(struct pollyufc_state_dir *dir) {
  descriptor_close(&dir->listen_fd);
  descriptor_close(&dir->lock_fd);
  descriptor_close(&dir->folder_fd);
}

bool pollyufc_state_dir_is_held(const struct pollyufc_state_dir *dir) {
  struct stat status;
  return dir->lock_fd >= 0 && fstat(dir->lock_fd, &status) == 0 && status.st_nlink > 0;
}

/* Only its owner can open the lock, or any user could keep the governor from starting. A lock that
 * its last holder has just removed counts as busy. */
bool pollyufc_state_dir_lock(struct pollyufc_state_dir *dir, struct pollyufc_error *error) {
  struct pollyufc_file_name file = pollyufc_file_name(dir->name, "lock");
  dir->lock_fd = pollyufc_descriptor_raise(
      openat(dir->folder_fd, file.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (dir->lock_fd < 0)
    return dir_fail(dir, "write in", error);
  if (flock(dir->lock_fd, LOCK_EX | LOCK_NB) == 0) {
    if (pollyufc_state_dir_is_held(dir))
      return true;
    errno = EWOULDBLOCK;
  }
  descriptor_close(&dir->lock_fd);
  if (errno != EWOULDBLOCK)
    return dir_fail(dir, "lock", error);
  pollyufc_fail(error, "another governor holds %.400s/%s", dir->folder, file.text);
  errno = EWOULDBLOCK;
  return false;
}

/* A socket's address has room for about 100 bytes. A longer path goes through the open folder. */
static struct sockaddr_un dir_address(const struct pollyufc_state_dir *dir, const char *file) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  int room = sizeof address.sun_path;
  if (snprintf(address.sun_path, room, "%s/%s", dir->folder, file) >= room)
    snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", dir->folder_fd, file);
  return address;
}

static int socket_create(void) {
  return pollyufc_descriptor_raise(
      socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

/* The governor decides by their credentials who may ask for what. No link is followed, although
 * glibc before 2.32 refuses fchmodat's flag for that. */
static bool socket_open_to_all(const struct pollyufc_state_dir *dir, const char *file) {
  int fd = openat(dir->folder_fd, file, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  struct stat status;
  bool is_done =
      fd >= 0 && fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) && chmod(path, 0666) == 0;
  descriptor_close(&fd);
  return is_done;
}

bool pollyufc_state_dir_listen(struct pollyufc_state_dir *dir, struct pollyufc_error *error) {
  struct pollyufc_file_name file = pollyufc_file_name(dir->name, "sock");
  struct sockaddr_un address = dir_address(dir, file.text);
  descriptor_close(&dir->listen_fd);
  unlinkat(dir->folder_fd, file.text, 0);
  dir->listen_fd = socket_create();
  if (dir->listen_fd < 0 ||
      bind(dir->listen_fd, (struct sockaddr *)&address, sizeof address) != 0 ||
      !socket_open_to_all(dir, file.text) || listen(dir->listen_fd, SOMAXCONN) != 0) {
    descriptor_close(&dir->listen_fd);
    return dir_fail(dir, "listen in", error);
  }
  return true;
}

void pollyufc_state_dir_vacate(struct pollyufc_state_dir *dir) {
  if (pollyufc_state_dir_is_held(dir)) {
    unlinkat(dir->folder_fd, pollyufc_file_name(dir->name, "sock").text, 0);
    unlinkat(dir->folder_fd, pollyufc_file_name(dir->name, "lock").text, 0);
  }
  pollyufc_state_dir_close(dir);
}

int pollyufc_state_dir_connect(const struct pollyufc_state_dir *dir, const char *name) {
  struct pollyufc_file_name file = pollyufc_file_name(name, "sock");
  struct sockaddr_un address = dir_address(dir, file.text);
  int fd = faccessat(dir->folder_fd, file.text, F_OK, 0) == 0 ? socket_create() : -1;
  if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
    descriptor_close(&fd);
  return fd;
}
