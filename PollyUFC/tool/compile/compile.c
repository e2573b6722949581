/* The wrappers: each becomes its compiler, with the plugin on lines that optimize and the runtime
 * on lines that link. */
#include "tool/commands.h"
#include "tool/compile/cache.h"
#include "tool/compile/command.h"
#include "tool/compile/name.h"
#include "tool/compile/response.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The compilers that the wrappers above this process have started, one on each line. */
#define STARTED_VARIABLE "POLLYUFC_STARTED_COMPILERS"

static void help_print(const struct pollyufc_compiler *compiler) {
  printf("Usage: pollyufc-%s [ARGUMENT...]\n"
         "       pollyufc %s [ARGUMENT...]\n\n"
         "Runs %s with these arguments. It adds the plugin where code is compiled, and the\n"
         "runtime and its path where a program or a shared library is linked.\n\n",
         compiler->name, compiler->command, compiler->name);
  printf("  -O2, -O3                          The plugin does nothing at -O0\n"
         "  -Rpass=pollyufc                   Show each region and its cap\n"
         "  -Rpass-missed=pollyufc            Show each nest that is left out, and why\n"
         "  -mllvm -pollyufc-report=PATH      Write the JSON report to a file or a folder\n"
         "  -mllvm -pollyufc-machine=NAME     Decide for this profile, and not for the host\n"
         "  -mllvm -pollyufc-objective=GOAL   edp, energy or performance\n"
         "  -###                              Show the commands, and run nothing\n\n"
         "%s names another %s. pollyufc(1) lists all of the plugin's options.\n",
         compiler->variable, compiler->name);
  fflush(stdout);
}

/* Fails if `program` is already running above us: it is then a script that runs this wrapper. */
static bool start_note(const struct pollyufc_compiler *compiler, const char *program,
                       struct pollyufc_error *error) {
  const char *started = getenv(STARTED_VARIABLE);
  g_auto(GStrv) programs = g_strsplit(started ? started : "", "\n", -1);
  if (g_strv_contains((const char *const *)programs, program))
    return pollyufc_fail(error, "%s runs this wrapper again, in a loop; set %s to %s itself",
                         program, compiler->variable, compiler->name);
  g_autofree char *more = g_strjoin("\n", program, started, NULL);
  setenv(STARTED_VARIABLE, more, 1);
  return true;
}

/* Returns only on failure. A line that was too long for the system, which is why build systems
 * use response files, goes back into one. */
static bool command_exec(char *program, GStrv command, struct pollyufc_error *error) {
  g_free(command[0]);
  command[0] = g_strdup(program);
  execv(program, command);
  g_autofree char *packed = errno == E2BIG ? pollyufc_response_pack(command + 1) : NULL;
  if (packed)
    execv(program, (char *[]){program, packed, NULL});
  return pollyufc_fail(error, "cannot run %s: %s", program, g_strerror(errno));
}

/* The same, for a line whose output gets ccache's stamps once the compiler has ended. */
static bool command_exec_stamped(char *program, GStrv command, const struct pollyufc_line *line,
                                 struct pollyufc_error *error) {
  pid_t child = fork();
  if (child == 0)
    return command_exec(program, command, error);
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return pollyufc_fail(error, "cannot run %s: %s", program, g_strerror(errno));
  if (status != 0)
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  if (pollyufc_cache_stamp(line, program, error))
    _exit(0);
  return false;
}

/* The plugin is looked for before the compiler, as its lack is the first thing to tell on a
 * compute node. */
static bool line_run(const struct pollyufc_compiler *compiler, const struct pollyufc_line *line,
                     struct pollyufc_error *error) {
  if (!pollyufc_command_check_tree(line, error))
    return false;
  g_autofree char *program = pollyufc_compiler_find(compiler, error);
  if (!program || !start_note(compiler, program, error) ||
      (pollyufc_command_loads_plugin(line) && !pollyufc_compiler_check(compiler, program, error)))
    return false;
  g_auto(GStrv) command = pollyufc_command_make(compiler, program, line);
  if (line->preprocesses && !compiler->is_flang && pollyufc_cache_is_caller())
    return command_exec_stamped(program, command, line, error);
  return command_exec(program, command, error);
}

/* Under a compiler's name, the compiler's help follows ours: build systems search it. */
int pollyufc_compile_main(int argc, char **argv) {
  const struct pollyufc_compiler *compiler = pollyufc_compiler_of(argv[0]);
  if (argc == 2 && (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h"))) {
    help_print(compiler);
    if (!pollyufc_wrapper_started() || g_str_equal(argv[1], "-h"))
      return 0;
  }
  g_auto(GStrv) arguments = pollyufc_response_expand(argv + 1);
  struct pollyufc_line line = pollyufc_line_parse(arguments);
  struct pollyufc_error error;
  line_run(compiler, &line, &error);
  pollyufc_line_clear(&line);
  fprintf(stderr, "pollyufc-%s: %s\n", compiler->name, error.message);
  return POLLYUFC_EXIT_FAILURE;
}

/* The scanner does not run the compiler that follows "--", but derives the search for headers from
 * its path. So a wrapper there gives way to its compiler and the header's folder. */
static bool scanner_compiler_add(GStrvBuilder *command, const char *word,
                                 struct pollyufc_error *error) {
  g_autofree char *path = g_find_program_in_path(word);
  const char *wrapper = pollyufc_wrapper_command(path ? path : word);
  const struct pollyufc_compiler *compiler = wrapper ? pollyufc_compiler_of(wrapper) : NULL;
  g_autofree char *program = compiler ? pollyufc_compiler_find(compiler, error) : g_strdup(word);
  if (!program)
    return false;
  g_strv_builder_add(command, program);
  pollyufc_command_add_header(command);
  return true;
}

static bool scanner_run(char **words, struct pollyufc_error *error) {
  static const struct pollyufc_compiler scanner = {.name = "clang-scan-deps",
                                                   .variable = "POLLYUFC_SCAN_DEPS"};
  g_autofree char *program = pollyufc_compiler_find(&scanner, error);
  if (!program || !start_note(&scanner, program, error))
    return false;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  while (*words && !g_str_equal(*words, "--"))
    g_strv_builder_add(builder, *words++);
  if (words[0] && words[1]) {
    g_strv_builder_add(builder, "--");
    if (!scanner_compiler_add(builder, words[1], error))
      return false;
    words += 2;
  }
  g_strv_builder_addv(builder, (const char **)words);
  g_auto(GStrv) command = g_strv_builder_end(builder);
  return command_exec(program, command, error);
}

int pollyufc_wrapper_main(int argc, char **argv) {
  if (pollyufc_compiler_of(argv[0]))
    return pollyufc_compile_main(argc, argv);
  struct pollyufc_error error;
  scanner_run(argv, &error);
  fprintf(stderr, "pollyufc-clang-scan-deps: %s\n", error.message);
  return POLLYUFC_EXIT_FAILURE;
}
