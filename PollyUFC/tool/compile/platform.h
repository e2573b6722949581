/* What a line says of the system that its code is for, and so of the runtime's place in it. */
#ifndef POLLYUFC_TOOL_COMPILE_PLATFORM_H
#define POLLYUFC_TOOL_COMPILE_PLATFORM_H

#include <stdbool.h>

/* All false for an ordinary program of the host. */
struct pollyufc_platform {
  bool has_other_triple;
  bool is_32_bit;
  bool has_sysroot;
  bool is_static;
  bool is_freestanding;
  bool is_kernel;
  bool omits_libc;
  bool names_libc;
  bool has_own_start; /* Other start files or another entry point. */
  bool traces_data;   /* -fsanitize=dataflow, whose code can call only its like. */
  bool is_realtime;   /* -fsanitize=realtime, which would report the runtime's system calls. */
};

/* Each takes note of one argument: an option without a value, an option with its value, or a file
 * or word for the linker. */
void pollyufc_platform_scan_flag(struct pollyufc_platform *platform, const char *flag);
void pollyufc_platform_scan_pair(struct pollyufc_platform *platform, const char *option,
                                 const char *value);
void pollyufc_platform_scan_linker_word(struct pollyufc_platform *platform, const char *word);

/* Whether it is Linux on x86-64 with glibc, for which the plugin and the runtime are made. */
bool pollyufc_platform_is_host(const struct pollyufc_platform *platform);

bool pollyufc_platform_can_link_runtime(const struct pollyufc_platform *platform);
bool pollyufc_platform_can_call_runtime(const struct pollyufc_platform *platform);

#endif
