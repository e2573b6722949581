/* Reading sysfs, or the tree that stands in for it. */
#ifndef POLLYUFC_MEASURE_SYSFS_H
#define POLLYUFC_MEASURE_SYSFS_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline const char *sysfs_root(void) {
  const char *root = secure_getenv("POLLYUFC_SYSFS_ROOT");
  return root && *root ? root : "/sys";
}

/* The first line of a file, without its end. Sets errno on failure. */
static inline bool sysfs_read_line(const char *folder, const char *name, char *line, int capacity) {
  char *path;
  if (asprintf(&path, "%s/%s", folder, name) < 0)
    return false;
  FILE *file = fopen(path, "re");
  free(path);
  if (!file)
    return false;
  *line = '\0';
  bool found = fgets(line, capacity, file) || !ferror(file);
  fclose(file);
  line[strcspn(line, "\r\n")] = '\0';
  return found;
}

#endif
