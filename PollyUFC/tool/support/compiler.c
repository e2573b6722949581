#include "tool/support/compiler.h"

#include <glib.h>
#include <stdlib.h>

static const struct pollyufc_compiler compilers[] = {
    {"cc", "clang", "POLLYUFC_CC", false},
    {"c++", "clang++", "POLLYUFC_CXX", false},
    {"fc", "flang", "POLLYUFC_FC", true},
};

const struct pollyufc_compiler *pollyufc_compiler_of(const char *command) {
  for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
    if (g_str_equal(compilers[i].command, command))
      return &compilers[i];
  return NULL;
}

static char *default_find(const char *name) {
  g_autofree char *beside_llvm = g_build_filename(POLLYUFC_LLVM_BIN_DIR, name, NULL);
  g_autofree char *versioned = g_strconcat(name, "-" POLLYUFC_LLVM_MAJOR, NULL);
  const char *candidates[] = {beside_llvm, versioned, name};
  char *path = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(candidates) && !path; i++)
    path = g_find_program_in_path(candidates[i]);
  return path;
}

/* Whether `path` leads back to this program, which would then run itself for ever. */
static bool path_is_wrapper(const char *path) {
  g_autofree char *real = realpath(path, NULL);
  return real && g_str_has_suffix(real, "/pollyufc");
}

char *pollyufc_compiler_find(const struct pollyufc_compiler *compiler,
                             struct pollyufc_error *error) {
  const char *named = getenv(compiler->variable);
  bool is_named = named && *named;
  g_autofree char *path = is_named ? g_find_program_in_path(named) : default_find(compiler->name);
  if (path && !path_is_wrapper(path))
    return g_steal_pointer(&path);
  if (path)
    pollyufc_fail(error, "%s is this wrapper; set %s to %s itself", path, compiler->variable,
                  compiler->name);
  else if (is_named)
    pollyufc_fail(error, "%s names '%s', which is not a program", compiler->variable, named);
  else
    pollyufc_fail(error, "found no %s: install that of LLVM %s, or set %s to it", compiler->name,
                  POLLYUFC_LLVM_MAJOR, compiler->variable);
  return NULL;
}

/* Whether the file itself is named for our release, as LLVM's own install and the distributions'
 * name it. That spares the usual compile a second start of the compiler. */
static bool path_names_release(const char *path) {
  static const char pattern[] = "/(llvm-?" POLLYUFC_LLVM_MAJOR "/bin/(clang|flang)"
                                "|(clang|flang)-" POLLYUFC_LLVM_MAJOR ")$";
  g_autofree char *real = realpath(path, NULL);
  return real && g_regex_match_simple(pattern, real, G_REGEX_RAW, 0);
}

/* The version of LLVM that `path --version` gives, or NULL. A program that fails says why itself.
 * The caller frees the result. */
static char *version_ask(const char *path) {
  const char *command[] = {path, "--version", NULL};
  g_autofree char *text = NULL, *complaint = NULL;
  int status;
  if (!g_spawn_sync(NULL, (char **)command, NULL, 0, NULL, NULL, &text, &complaint, &status, NULL))
    return NULL;
  if (status != 0)
    fputs(complaint, stderr);
  g_autoptr(GRegex) regex = g_regex_new("lang(?:-new)? version ([0-9.]+)", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

bool pollyufc_compiler_check(const struct pollyufc_compiler *compiler, const char *path,
                             struct pollyufc_error *error) {
  if (path_names_release(path))
    return true;
  g_autofree char *version = version_ask(path);
  if (version && g_str_has_prefix(version, POLLYUFC_LLVM_MAJOR "."))
    return true;
  return pollyufc_fail(error,
                       "%s is %s%s, but the plugin is built for LLVM %s: install %s of that "
                       "release, or set %s to it",
                       path, version ? "of LLVM " : "neither clang nor flang",
                       version ? version : "", POLLYUFC_LLVM_MAJOR, compiler->name,
                       compiler->variable);
}

char *pollyufc_compiler_library_dir(void) {
  return g_canonicalize_filename(POLLYUFC_LLVM_BIN_DIR "/../lib", "/");
}
