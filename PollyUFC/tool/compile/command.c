#include "tool/compile/command.h"

#include "tool/compile/cache.h"
#include "tool/compile/linker.h"
#include "tool/support/prefix.h"

#include <unistd.h>

static const char plugin_file[] = "lib/libPollyUFC.so";

bool pollyufc_command_loads_plugin(const struct pollyufc_line *line) {
  return line->optimizes && pollyufc_platform_is_host(&line->platform);
}

static bool line_links_runtime(const struct pollyufc_line *line) {
  return line->links && pollyufc_platform_can_link_runtime(&line->platform);
}

static const char *runtime_file(const struct pollyufc_line *line) {
  return line->platform.is_static ? "lib/libPollyUFCRuntime.a" : "lib/libPollyUFCRuntime.so";
}

static bool file_check(const char *relative, struct pollyufc_error *error) {
  g_autofree char *path = pollyufc_prefix_path(relative);
  return access(path, R_OK) == 0 ||
         pollyufc_fail(error, "this line needs %s, which is not installed", path);
}

bool pollyufc_command_check_tree(const struct pollyufc_line *line, struct pollyufc_error *error) {
  return (!pollyufc_command_loads_plugin(line) || file_check(plugin_file, error)) &&
         (!line_links_runtime(line) || file_check(runtime_file(line), error));
}

/* The header's folder comes last in the search: it may be /usr/include, or hold other libraries. */
void pollyufc_command_add_header(GStrvBuilder *command) {
  g_autofree char *folder = pollyufc_prefix_path("include");
  g_strv_builder_add_many(command, "-idirafter", folder, NULL);
}

/* The options go straight to the front end. After a plain -mllvm the driver would also give them
 * to the assembler and the linker, which have no plugin. flang parses them before it loads pass
 * plugins, so it must load ours early; a ccache behind the wrapper sees the file only that way.
 * The calls are weak, as nobody knows yet what will link the object. */
static void plugin_add(GStrvBuilder *command, const struct pollyufc_compiler *compiler,
                       const struct pollyufc_line *line) {
  g_autofree char *plugin = pollyufc_prefix_path(plugin_file);
  g_autofree char *pass = g_strconcat("-fpass-plugin=", plugin, NULL);
  const char *front = compiler->is_flang ? "-Xflang" : "-Xclang";
  const char *link = pollyufc_platform_can_call_runtime(&line->platform) ? "-pollyufc-link=weak"
                                                                         : "-pollyufc-link=none";
  g_strv_builder_add_many(command, pass, front, "-load", front, plugin, NULL);
  g_strv_builder_add_many(command, front, "-mllvm", front, link, NULL);
  for (char **option = line->polly_options; *option; option++)
    g_strv_builder_add_many(command, front, "-mllvm", front, *option, NULL);
}

/* For ccache's depend mode, which reads the dependency file and runs no preprocessor. */
static void dependencies_add(GStrvBuilder *command, const char *program,
                             const struct pollyufc_line *line) {
  g_auto(GStrv) files = pollyufc_cache_dependencies(line, program);
  for (char **file = files; *file; file++) {
    g_autofree char *entry = g_strconcat("-fdepfile-entry=", *file, NULL);
    g_strv_builder_add_many(command, "-Xclang", entry, NULL);
  }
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

/* Under --gc-sections, LLD keeps a library only for a strong symbol that live code uses, and -u
 * makes a symbol strong. A sysroot's libc may be older than the one that the runtime names. */
static void shared_runtime_add(GStrvBuilder *command, const char *runtime,
                               const struct pollyufc_line *line) {
  g_autofree char *folder = g_path_get_dirname(runtime);
  if (line->collects_sections)
    g_strv_builder_add(command, "-Wl,-u,pollyufc_site_enter");
  if (line->platform.has_sysroot)
    g_strv_builder_add(command, "-Wl,--allow-shlib-undefined");
  g_strv_builder_add_many(command, "-Wl,-Bdynamic", "-Xlinker", runtime, NULL);
  rpath_add(command, folder);
}

/* A program without a region does not come to depend on the runtime. */
static void runtime_add(GStrvBuilder *command, const struct pollyufc_line *line) {
  g_autofree char *runtime = pollyufc_prefix_path(runtime_file(line));
  g_strv_builder_add(command, "-Wl,--push-state,--as-needed");
  if (line->platform.is_static)
    g_strv_builder_add_many(command, "-Xlinker", runtime, "-lm", "-lpthread", "-ldl", NULL);
  else
    shared_runtime_add(command, runtime, line);
  if (line->openmp_library)
    openmp_add(command, line->openmp_library);
  g_strv_builder_add(command, "-Wl,--pop-state");
}

/* It comes after the user's words, as a GNU linker gives each -plugin-opt to the plugin before it.
 * A tree that has only the runtime links without it. */
static void link_plugin_add(GStrvBuilder *command, const char *program,
                            const struct pollyufc_line *line) {
  g_autofree char *plugin = pollyufc_prefix_path(plugin_file);
  const char *option = pollyufc_linker_plugin_option(program, line);
  if (option && access(plugin, R_OK) == 0)
    g_strv_builder_add_many(command, "-Xlinker", option, "-Xlinker", plugin, NULL);
}

/* Nothing that is added may draw a warning on a line that does not use it. */
static void clang_options_add(GStrvBuilder *command, const struct pollyufc_compiler *compiler,
                              const char *program, const struct pollyufc_line *line) {
  g_strv_builder_add(command, "--start-no-unused-arguments");
  pollyufc_command_add_header(command);
  if (pollyufc_command_loads_plugin(line)) {
    plugin_add(command, compiler, line);
    if (pollyufc_cache_is_caller())
      dependencies_add(command, program, line);
  }
  g_strv_builder_add(command, "--end-no-unused-arguments");
}

GStrv pollyufc_command_make(const struct pollyufc_compiler *compiler, const char *program,
                            const struct pollyufc_line *line) {
  g_autoptr(GStrvBuilder) command = g_strv_builder_new();
  g_strv_builder_add(command, program);
  if (!compiler->is_flang && line->reads_source)
    clang_options_add(command, compiler, program, line);
  else if (pollyufc_command_loads_plugin(line))
    plugin_add(command, compiler, line);
  g_strv_builder_addv(command, (const char **)line->arguments);
  if (line_links_runtime(line))
    runtime_add(command, line);
  if (line_links_runtime(line) && line->has_lto)
    link_plugin_add(command, program, line);
  return g_strv_builder_end(command);
}
