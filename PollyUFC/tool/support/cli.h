/* Options, errors and JSON output, as all subcommands do them. */
#ifndef POLLYUFC_TOOL_SUPPORT_CLI_H
#define POLLYUFC_TOOL_SUPPORT_CLI_H

#include "support/error.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

struct pollyufc_usage {
  const char *operands; /* As in "[--] PROGRAM [ARGUMENT...]"; NULL if the command takes none. */
  const char *summary;
  const GOptionEntry *options; /* May be NULL. */
  bool runs_program;           /* The first operand ends the options. */
};

/* Reads the options of the subcommand argv[0], and answers --help by exiting. Returns the operands,
 * which the caller frees with g_strfreev, or NULL after a message: the caller then returns
 * POLLYUFC_EXIT_USAGE. Numbers keep the C locale. */
char **pollyufc_options_parse(const struct pollyufc_usage *usage, int argc, char **argv);

/* Each prints "pollyufc COMMAND: MESSAGE" on stderr, as printable text. They return
 * POLLYUFC_EXIT_FAILURE and POLLYUFC_EXIT_USAGE; the second also points to --help. */
G_GNUC_PRINTF(1, 2) int pollyufc_complain(const char *format, ...);
G_GNUC_PRINTF(1, 2) int pollyufc_complain_usage(const char *format, ...);

/* Returns the exit status, after a message if some of stdout could not be written. A command that
 * has read its options does this when it exits. */
int pollyufc_stdout_flush(void);

/* Moves the message of `cause` into `error`, frees `cause` and returns false. */
bool pollyufc_fail_with(struct pollyufc_error *error, GError *cause);

/* A number, or null for an unavailable (not finite) figure. */
json_t *pollyufc_json_figure(double value);

/* The reverse: NAN for anything but a number. */
double pollyufc_json_figure_value(const json_t *value);

/* A member of an object; NAN, and "", where it is absent or of another type. */
double pollyufc_figure_at(const json_t *object, const char *key);
const char *pollyufc_text_at(const json_t *object, const char *key);

/* A string with bytes that are not UTF-8 replaced, or null for NULL. */
json_t *pollyufc_json_text(const char *text);

/* Both take over `value`. The first prints on stdout and returns the exit status. */
int pollyufc_json_print(json_t *value);
bool pollyufc_json_save(json_t *value, const char *path, struct pollyufc_error *error);

#endif
