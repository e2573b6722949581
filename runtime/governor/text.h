/* The small text files of sysfs and procfs. Failures set errno. */
#ifndef POLLYUFC_GOVERNOR_TEXT_H
#define POLLYUFC_GOVERNOR_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads what fits of the file at a formatted path, without the white space at its end. */
__attribute__((format(printf, 3, 4))) bool pollyufc_text_read(char *text, size_t capacity,
                                                              const char *path_format, ...);

/* Reads a file that holds one whole number. Anything else is ENODATA. */
bool pollyufc_text_read_number(const char *folder, const char *file, uint32_t *number);

/* Reads the whole number at `*text`, and moves past it. */
bool pollyufc_text_scan_number(const char **text, uint32_t *number);

/* Moves past `word`, if `*text` starts with it. */
bool pollyufc_text_skip(const char **text, const char *word);

#endif
