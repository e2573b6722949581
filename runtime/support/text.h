/* Names and numbers in text. Nothing here allocates, or depends on the host's locale. */
#ifndef POLLYUFC_SUPPORT_TEXT_H
#define POLLYUFC_SUPPORT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define POLLYUFC_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The one rule for names that people write: letter case, white space, '-' and '_' do not count. */
bool pollyufc_name_is(const char *text, const char *name);

/* Adds a name to a hash. Names that are the same by that rule add the same. */
uint64_t pollyufc_name_hash(uint64_t hash, const char *name);

/* Moves past `word`, if `*text` starts with it. */
bool pollyufc_text_skip(const char **text, const char *word);

/* Each reads the whole number at `*text`, and moves past it. One that does not fit fails. */
bool pollyufc_text_scan_number(const char **text, uint32_t *number);
bool pollyufc_text_scan_number64(const char **text, uint64_t *number);

/* Reads the finite decimal number at the start of `text`. Returns what follows it and its trailing
 * spaces, or NULL if there is no such number. */
const char *pollyufc_text_scan_decimal(const char *text, double *number);

/* Cuts the white space off the end of `text`, and returns what follows that at its start. */
char *pollyufc_text_trim(char *text);

/* Copies what fits into `capacity` bytes, and tells whether that was all. */
bool pollyufc_text_copy(char *copy, size_t capacity, const char *text);

#endif
