#include "tool/support/cli.h"

#include "tool/commands.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(15) };

static const char *command_name(void) { return g_get_prgname() ? g_get_prgname() : "pollyufc"; }

G_GNUC_PRINTF(1, 0) static void message_print(const char *format, va_list arguments) {
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  fflush(stdout);
  fprintf(stderr, "%s: %s\n", command_name(), message);
}

int pollyufc_complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  message_print(format, arguments);
  va_end(arguments);
  return POLLYUFC_EXIT_FAILURE;
}

int pollyufc_complain_usage(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  message_print(format, arguments);
  va_end(arguments);
  fprintf(stderr, "Try '%s --help'.\n", command_name());
  return POLLYUFC_EXIT_USAGE;
}

bool pollyufc_fail_with(struct pollyufc_error *error, GError *cause) {
  pollyufc_fail(error, "%s", cause->message);
  g_error_free(cause);
  return false;
}

char **pollyufc_options_parse(const struct pollyufc_usage *usage, int argc, char **argv) {
  g_autofree char *name = g_strconcat("pollyufc ", argv[0], NULL);
  g_set_prgname(name);
  setlocale(LC_CTYPE, "");

  g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
  g_option_context_set_summary(context, usage->summary);
  g_option_context_set_strict_posix(context, usage->runs_program);
  if (usage->options)
    g_option_context_add_main_entries(context, usage->options, NULL);

  g_auto(GStrv) words = g_new0(char *, argc + 1);
  for (int i = 0; i < argc; i++)
    words[i] = g_strdup(argv[i]);
  g_autoptr(GError) error = NULL;
  if (!g_option_context_parse_strv(context, &words, &error)) {
    pollyufc_complain_usage("%s", error->message);
    return NULL;
  }
  char **operands = words + 1;
  if (g_strcmp0(*operands, "--") == 0)
    operands++;
  if (*operands && !usage->operands) {
    pollyufc_complain_usage("unexpected argument '%s'", *operands);
    return NULL;
  }
  return g_strdupv(operands);
}

json_t *pollyufc_json_figure(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

double pollyufc_json_figure_value(const json_t *value) {
  return json_is_number(value) ? json_number_value(value) : NAN;
}

double pollyufc_figure_at(const json_t *object, const char *key) {
  return pollyufc_json_figure_value(json_object_get(object, key));
}

const char *pollyufc_text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

json_t *pollyufc_json_text(const char *text) {
  if (!text)
    return json_null();
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return json_string(valid);
}

int pollyufc_json_print(json_t *value) {
  bool printed = json_dumpf(value, stdout, JSON_STYLE) == 0 && puts("") >= 0 && fflush(stdout) == 0;
  json_decref(value);
  return printed ? 0 : pollyufc_complain("cannot write the output: %s", strerror(errno));
}

bool pollyufc_json_save(json_t *value, const char *path, struct pollyufc_error *error) {
  FILE *file = fopen(path, "we");
  bool saved = file && json_dumpf(value, file, JSON_STYLE) == 0 && fputc('\n', file) != EOF;
  if (file && fclose(file) != 0)
    saved = false;
  json_decref(value);
  return saved || pollyufc_fail(error, "cannot write %s: %s", path, strerror(errno));
}
