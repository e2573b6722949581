/* `pollyufc cc | c++ | fc`: becomes the compiler, with the plugin on lines that optimize and the
 * runtime on lines that link. */
#include "tool/commands.h"
#include "tool/compile/line.h"
#include "tool/compile/response.h"
#include "tool/support/compiler.h"
#include "tool/support/prefix.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void help_print(const struct pollyufc_compiler *compiler) {
  printf("Usage: pollyufc %s [ARGUMENT...]\n"
         "       pollyufc-%s [ARGUMENT...]\n\n"
         "Runs %s with these arguments. It adds the plugin where code is compiled, and the\n"
         "runtime and its path where a program or a shared library is linked.\n\n",
         compiler->command, compiler->command, compiler->name);
  printf("  -O2, -O3                          The plugin does nothing at -O0\n"
         "  -Rpass=pollyufc                   Show each region and its cap\n"
         "  -Rpass-missed=pollyufc            Show each nest that is left out, and why\n"
         "  -mllvm -pollyufc-report=PATH      Write the JSON report to a file or a folder\n"
         "  -mllvm -pollyufc-machine=NAME     Decide for this profile, and not for the host\n"
         "  -mllvm -pollyufc-objective=GOAL   edp, energy or performance\n"
         "  -###                              Show the commands, and run nothing\n\n"
         "%s names another %s. pollyufc(1) lists all of the plugin's options.\n",
         compiler->variable, compiler->name);
}

/* A file that must be installed. The caller frees the result. */
static char *tree_find(const char *relative, struct pollyufc_error *error) {
  g_autofree char *path = pollyufc_prefix_path(relative);
  if (access(path, R_OK) == 0)
    return g_steal_pointer(&path);
  pollyufc_fail(error, "this line needs %s, which is not installed", path);
  return NULL;
}

/* The header's folder comes last in the search: it may be /usr/include, or hold other libraries. */
static void header_add(GStrvBuilder *command) {
  g_autofree char *folder = pollyufc_prefix_path("include");
  g_strv_builder_add_many(command, "--start-no-unused-arguments", "-idirafter", folder,
                          "--end-no-unused-arguments", NULL);
}

/* The options go straight to the front end. After a plain -mllvm the driver would also give them
 * to the assembler and the linker, which have no plugin. flang parses them before it loads pass
 * plugins, so it must load ours early. */
static bool plugin_add(GStrvBuilder *command, const struct pollyufc_compiler *compiler,
                       char *const *options, struct pollyufc_error *error) {
  g_autofree char *plugin = tree_find("lib/libPollyUFC.so", error);
  if (!plugin)
    return false;
  g_autofree char *load = g_strconcat("-fpass-plugin=", plugin, NULL);
  const char *front = compiler->is_flang ? "-Xflang" : "-Xclang";
  g_strv_builder_add(command, load);
  if (compiler->is_flang && *options)
    g_strv_builder_add_many(command, front, "-load", front, plugin, NULL);
  for (; *options; options++)
    g_strv_builder_add_many(command, front, "-mllvm", front, *options, NULL);
  return true;
}

/* -Xlinker, unlike -Wl, allows a comma in a path; unlike a bare path, it is not subject to -x. */
static void rpath_add(GStrvBuilder *command, const char *folder) {
  if (!g_str_equal(folder, "/usr/lib"))
    g_strv_builder_add_many(command, "-Xlinker", "-rpath", "-Xlinker", folder, NULL);
}

static void openmp_add(GStrvBuilder *command, const char *library) {
  g_autofree char *folder = pollyufc_compiler_library_dir();
  if (g_str_equal(library, "omp")) {
    g_strv_builder_add_many(command, "-L", folder, NULL);
    rpath_add(command, folder);
  }
  g_strv_builder_add_many(command, "-l", library, NULL);
}

/* A program without a region does not come to depend on the runtime. */
static bool runtime_add(GStrvBuilder *command, const struct pollyufc_line *line,
                        struct pollyufc_error *error) {
  g_autofree char *runtime = tree_find(
      line->links_statically ? "lib/libPollyUFCRuntime.a" : "lib/libPollyUFCRuntime.so", error);
  if (!runtime)
    return false;
  g_autofree char *folder = g_path_get_dirname(runtime);
  g_strv_builder_add_many(command, "-Wl,--push-state,--as-needed", NULL);
  if (line->links_statically) {
    g_strv_builder_add_many(command, "-Xlinker", runtime, "-lm", NULL);
  } else {
    g_strv_builder_add_many(command, "-Wl,-Bdynamic", "-Xlinker", runtime, NULL);
    rpath_add(command, folder);
  }
  if (line->openmp_library)
    openmp_add(command, line->openmp_library);
  g_strv_builder_add(command, "-Wl,--pop-state");
  return true;
}

/* The whole command. The plugin is looked for before the compiler, as its lack is the first thing
 * to tell on a compute node. The caller frees the result. */
static GStrv command_make(const struct pollyufc_compiler *compiler,
                          const struct pollyufc_line *line, struct pollyufc_error *error) {
  g_autoptr(GStrvBuilder) command = g_strv_builder_new();
  g_strv_builder_add(command, compiler->name);
  if (line->reads_source && !compiler->is_flang)
    header_add(command);
  if (line->optimizes && !plugin_add(command, compiler, line->polly_options, error))
    return NULL;
  g_strv_builder_addv(command, (const char **)line->arguments);
  if (line->links && !runtime_add(command, line, error))
    return NULL;
  return g_strv_builder_end(command);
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

static bool line_run(const struct pollyufc_compiler *compiler, const struct pollyufc_line *line,
                     struct pollyufc_error *error) {
  g_auto(GStrv) command = command_make(compiler, line, error);
  g_autofree char *program = command ? pollyufc_compiler_find(compiler, error) : NULL;
  return program && (!line->optimizes || pollyufc_compiler_check(compiler, program, error)) &&
         command_exec(program, command, error);
}

int pollyufc_compile_main(int argc, char **argv) {
  const struct pollyufc_compiler *compiler = pollyufc_compiler_of(argv[0]);
  if (argc == 2 && (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h"))) {
    help_print(compiler);
    return 0;
  }
  g_auto(GStrv) arguments = pollyufc_response_expand(argv + 1);
  struct pollyufc_line line = pollyufc_line_parse(arguments);
  struct pollyufc_error error;
  line_run(compiler, &line, &error);
  pollyufc_line_clear(&line);
  fprintf(stderr, "pollyufc %s: %s\n", compiler->command, error.message);
  return POLLYUFC_EXIT_FAILURE;
}
