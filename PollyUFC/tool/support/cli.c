#include "tool/support/cli.h"

#include "tool/commands.h"
#include "tool/support/output.h"
#include "tool/support/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(15) };

static const char *command_name(void) { return g_get_prgname() ? g_get_prgname() : "pollyufc"; }

G_GNUC_PRINTF(1, 0) static void message_print(const char *format, va_list arguments) {
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  g_autofree char *printable = pollyufc_printable(message);
  fflush(stdout);
  fprintf(stderr, "%s: %s\n", command_name(), printable);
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

static _Noreturn void memory_fail(void) {
  fprintf(stderr, "%s: out of memory\n", command_name());
  _exit(POLLYUFC_EXIT_FAILURE);
}

/* Jansson would leave out what it has no memory for, or call the input invalid. */
static void *json_allocate(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory)
    memory_fail();
  return memory;
}

static void glib_fail(const char *domain, GLogLevelFlags level, const char *message, void *data) {
  if (strstr(message, "failed to allocate"))
    memory_fail();
  g_log_default_handler(domain, level, message, data);
}

int pollyufc_stdout_flush(void) {
  if (fflush(stdout) == 0 && !ferror(stdout))
    return 0;
  pollyufc_complain("cannot write the output: %s", strerror(errno));
  clearerr(stdout);
  return POLLYUFC_EXIT_FAILURE;
}

static void stdout_check(int status, void *unused) {
  (void)unused;
  if (pollyufc_stdout_flush() && !status)
    _exit(POLLYUFC_EXIT_FAILURE);
}

/* A file of ours must not take the number of a standard stream that is closed. The stand-ins fail
 * as a closed one does, and no child gets them. */
static void process_prepare(void) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
  on_exit(stdout_check, NULL);
  setlocale(LC_CTYPE, "");
  json_set_alloc_funcs(json_allocate, free);
  g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, glib_fail, NULL);
}

char **pollyufc_options_parse(const struct pollyufc_usage *usage, int argc, char **argv) {
  g_autofree char *name = g_strconcat("pollyufc ", argv[0], NULL);
  g_set_prgname(name);
  process_prepare();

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

/* JSON may hold DEL and the C1 controls as they are, and a terminal would obey them. */
int pollyufc_json_print(json_t *value) {
  json_dumpf(value, stdout, JSON_STYLE | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0));
  putchar('\n');
  json_decref(value);
  return pollyufc_stdout_flush();
}

bool pollyufc_json_save(json_t *value, const char *path, struct pollyufc_error *error) {
  g_autofree char *json = json_dumps(value, JSON_STYLE);
  g_autofree char *text = g_strconcat(json, "\n", NULL);
  json_decref(value);
  return pollyufc_output_save(path, text, error);
}
