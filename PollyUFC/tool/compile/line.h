/* What a compiler's command line asks for, as far as the wrappers must know it. */
#ifndef POLLYUFC_TOOL_COMPILE_LINE_H
#define POLLYUFC_TOOL_COMPILE_LINE_H

#include "tool/compile/platform.h"

#include <glib.h>
#include <stdbool.h>

struct pollyufc_line {
  GStrv arguments;      /* The user's, less the options below. */
  GStrv polly_options;  /* The values of -mllvm that are for the plugin or for Polly. */
  char *output;         /* Of -o, or NULL. */
  char *machine;        /* Of -pollyufc-machine, or NULL. */
  char *linker;         /* The program that -fuse-ld names, or NULL. */
  char *linker_path;    /* Of --ld-path, or NULL. */
  bool has_tool_folder; /* -B, which may hold another linker. */
  bool has_lto;
  bool writes_report;
  bool reads_source; /* A source, a header or assembly to preprocess: headers are searched. */
  bool preprocesses; /* A source comes out preprocessed, with line markers. */
  bool optimizes;    /* LLVM's pipeline runs on some input. */
  bool links;        /* A program or a shared library comes out. */
  bool collects_sections;
  const char *openmp_library; /* What -polly-parallel needs and the line lacks, or NULL. */
  struct pollyufc_platform platform;
};

/* `arguments` has no program name, and its response files are expanded. Free the result with
 * pollyufc_line_clear. */
struct pollyufc_line pollyufc_line_parse(char *const *arguments);
void pollyufc_line_clear(struct pollyufc_line *line);

#endif
