/* The one error convention: a function that can fail returns false or NULL, and says why in an
 * error that its caller owns. */
#ifndef POLLYUFC_SUPPORT_ERROR_H
#define POLLYUFC_SUPPORT_ERROR_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

struct pollyufc_error {
  char message[512]; /* One line for a user, without a prefix or a newline. */
};

/* Returns false, so that a caller can write `return pollyufc_fail(...)`. */
__attribute__((format(printf, 2, 3))) static inline bool pollyufc_fail(struct pollyufc_error *error,
                                                                       const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return false;
}

#endif
