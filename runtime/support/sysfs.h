/* The small text files of sysfs and procfs. Nothing here allocates. Failures set errno. */
#ifndef POLLYUFC_SUPPORT_SYSFS_H
#define POLLYUFC_SUPPORT_SYSFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* /sys, or the tree that POLLYUFC_SYSFS_ROOT puts in its place. */
const char *pollyufc_sysfs_root(void);

/* Reads what fits of the file at a formatted path, without the white space at its end. */
__attribute__((format(printf, 3, 4))) bool pollyufc_sysfs_read(char *text, size_t capacity,
                                                               const char *path_format, ...);

/* Each reads a file that holds one whole number. Anything else is ENODATA. */
bool pollyufc_sysfs_read_number(const char *folder, const char *file, uint32_t *number);
bool pollyufc_sysfs_read_number64(const char *folder, const char *file, uint64_t *number);

#endif
