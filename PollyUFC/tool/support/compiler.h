/* The compiler behind a wrapper: where it is, and whether it can load the plugin. */
#ifndef POLLYUFC_TOOL_SUPPORT_COMPILER_H
#define POLLYUFC_TOOL_SUPPORT_COMPILER_H

#include "support/error.h"

struct pollyufc_compiler {
  const char *command;  /* "cc" */
  const char *name;     /* "clang" */
  const char *variable; /* "POLLYUFC_CC": names another program. */
  bool is_flang;
};

/* The compiler of the command "cc", "c++" or "fc". */
const struct pollyufc_compiler *pollyufc_compiler_of(const char *command);

/* The program that the variable names, else that of the LLVM which the plugin was built for, else
 * one on PATH. The caller frees the result. */
char *pollyufc_compiler_find(const struct pollyufc_compiler *compiler,
                             struct pollyufc_error *error);

/* Fails unless `path` is of the plugin's LLVM release: any other crashes when it loads it. */
bool pollyufc_compiler_check(const struct pollyufc_compiler *compiler, const char *path,
                             struct pollyufc_error *error);

/* The lib folder of the plugin's LLVM. The caller frees the result. */
char *pollyufc_compiler_library_dir(void);

#endif
