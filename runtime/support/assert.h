/* Invariants, for C and C++. They are checked where CMake's POLLYUFC_ASSERTIONS is on, whatever
 * NDEBUG says. Elsewhere the condition is compiled but not run. Never assert what input decides. */
#ifndef POLLYUFC_SUPPORT_ASSERT_H
#define POLLYUFC_SUPPORT_ASSERT_H

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef POLLYUFC_ASSERTIONS
#define POLLYUFC_ASSERTIONS 0
#endif

/* Safe in a signal handler. */
__attribute__((noreturn, cold)) static inline void pollyufc_assertion_fail(const char *message) {
  (void)!write(STDERR_FILENO, message, strlen(message));
  abort();
}

#define POLLYUFC_ASSERT_QUOTE(text) #text
#define POLLYUFC_ASSERT_PLACE(line) __FILE__ ":" POLLYUFC_ASSERT_QUOTE(line)

#define POLLYUFC_ASSERT(...)                                                                       \
  (!POLLYUFC_ASSERTIONS || (__VA_ARGS__)                                                           \
       ? (void)0                                                                                   \
       : pollyufc_assertion_fail(                                                                  \
             POLLYUFC_ASSERT_PLACE(__LINE__) ": assertion failed: " #__VA_ARGS__ "\n"))

#endif
