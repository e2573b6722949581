/* Tests on the words of a command line. */
#ifndef POLLYUFC_TOOL_COMPILE_WORDS_H
#define POLLYUFC_TOOL_COMPILE_WORDS_H

#include <glib.h>
#include <string.h>

#define IS_ONE_OF(word, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, word)

/* What follows `prefix` in `word`, or NULL if it starts otherwise. */
static inline const char *word_after(const char *word, const char *prefix) {
  return g_str_has_prefix(word, prefix) ? word + strlen(prefix) : NULL;
}

#endif
