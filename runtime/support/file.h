/* The one reader of the text files that users write. It calls no malloc, and takes no lock. */
#ifndef POLLYUFC_SUPPORT_FILE_H
#define POLLYUFC_SUPPORT_FILE_H

#include "support/error.h"

struct pollyufc_file {
  const char *text; /* Without a byte-order mark. It ends in its only 0. */
  size_t length;
  char *mapping;
  size_t mapped_bytes;
};

/* Takes UTF-8, also from a pipe. On failure there is nothing to free, and errno is ENOENT if there
 * is no such file. */
bool pollyufc_file_read(const char *path, size_t max_bytes, struct pollyufc_file *file,
                        struct pollyufc_error *error);
void pollyufc_file_free(struct pollyufc_file *file);

/* Declares a file that is freed at the end of its scope. */
#define POLLYUFC_AUTO_FILE __attribute__((cleanup(pollyufc_file_free))) struct pollyufc_file

#endif
