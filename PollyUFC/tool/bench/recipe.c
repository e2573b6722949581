/* No shell sees these commands: a word stays one word whatever a path holds. */
#include "tool/bench/recipe.h"

#include "support/text.h"
#include "tool/support/compiler.h"
#include "tool/support/prefix.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_DEPTH = 8, MAX_WORDS = 10000 };
static const double default_tolerance = 1e-9;

struct scope {
  const struct pollyufc_recipe_basis *basis;
  const struct pollyufc_section *kernel; /* NULL while preparing, as is the variant. */
  const struct pollyufc_section *variant;
  struct pollyufc_bench_recipe *recipe;
  struct pollyufc_error *error;
  unsigned depth;
};

/* ---- Values of names ---- */

/* Keeps the first reason, and returns a word that stands in for what is missing. */
G_GNUC_PRINTF(2, 3) static char *scope_lack(struct scope *scope, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!scope->recipe->lack)
    scope->recipe->lack = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return g_strdup("");
}

/* The most particular of the sections that has the key, or else [suite]. */
static const struct pollyufc_section *scope_owner(const struct scope *scope, const char *key) {
  if (pollyufc_section_get(scope->kernel, key))
    return scope->kernel;
  return pollyufc_section_get(scope->variant, key) ? scope->variant : scope->basis->suite->common;
}

static const struct pollyufc_setting *scope_get(const struct scope *scope, const char *key) {
  return pollyufc_section_get(scope_owner(scope, key), key);
}

char *pollyufc_bench_tool_find(const char *name, const char *program, struct pollyufc_error *lack) {
  g_autofree char *upper = g_strdelimit(g_ascii_strup(name, -1), "-.", '_');
  g_autofree char *variable = g_strconcat("POLLYUFC_BENCH_", upper, NULL);
  char *path = pollyufc_compiler_find(
      &(struct pollyufc_compiler){.name = program, .variable = variable}, lack);
  if (!path && !(g_getenv(variable) && *g_getenv(variable)))
    pollyufc_fail(lack, "%s is not installed; %s can name it", program, variable);
  return path;
}

/* A program named by a relative path is found from the file that names it. */
static char *tool_path(struct scope *scope, const struct pollyufc_setting *tool) {
  const char *word = tool->words[0];
  g_autofree char *program =
      strchr(word, '/') ? g_canonicalize_filename(word, tool->folder) : g_strdup(word);
  struct pollyufc_error lack;
  char *path = pollyufc_bench_tool_find(tool->key, program, &lack);
  return path ? path : scope_lack(scope, "%s", lack.message);
}

static char *source_path(struct scope *scope, const char *key) {
  const struct pollyufc_setting *source = pollyufc_section_get(scope->kernel, key);
  return source ? g_canonicalize_filename(source->words[0], source->folder)
                : scope_lack(scope, "the kernel has no %s", key);
}

static char *source_folder(struct scope *scope) {
  g_autofree char *source = source_path(scope, "source");
  return g_path_get_dirname(source);
}

static char *plugin_path(struct scope *scope) {
  g_autofree char *path = pollyufc_prefix_path("lib/libPollyUFC.so");
  return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path)
                                               : scope_lack(scope, "the plugin is not installed");
}

/* The value of a name that stands for a path, or NULL. The caller frees the result. */
static char *name_path(struct scope *scope, const struct pollyufc_setting *user, const char *name) {
  const struct pollyufc_setting *tool = pollyufc_section_get(scope->basis->suite->tools, name);
  if (tool)
    return tool_path(scope, tool);
  if (g_str_equal(name, "source") || g_str_has_prefix(name, "source."))
    return source_path(scope, name);
  if (g_str_equal(name, "source_folder"))
    return source_folder(scope);
  if (g_str_equal(name, "object"))
    return g_build_filename(scope->recipe->folder, "kernel.o", NULL);
  if (g_str_equal(name, "program"))
    return g_build_filename(scope->recipe->folder, "program", NULL);
  if (g_str_equal(name, "shared"))
    return g_build_filename(scope->basis->folder, "shared", NULL);
  if (g_str_equal(name, "here"))
    return g_strdup(user->folder);
  if (g_str_equal(name, "plugin"))
    return plugin_path(scope);
  return g_str_equal(name, "lib") ? pollyufc_prefix_path("lib") : NULL;
}

static bool setting_expand(struct scope *scope, const struct pollyufc_setting *setting,
                           GPtrArray *words);

static void words_add(GPtrArray *words, char **more) {
  for (; *more; more++)
    g_ptr_array_add(words, g_strdup(*more));
}

/* Appends the words that `name` stands for in the setting `user`. */
static bool name_expand(struct scope *scope, const struct pollyufc_setting *user, const char *name,
                        GPtrArray *words) {
  const struct pollyufc_recipe_basis *basis = scope->basis;
  const struct pollyufc_setting *variable = pollyufc_section_get(basis->suite->variables, name);
  if (variable)
    return setting_expand(scope, variable, words);
  if (g_str_equal(name, "flags")) {
    words_add(words, basis->flags);
    return true;
  }
  if (g_str_equal(name, "libraries"))
    return setting_expand(scope, pollyufc_section_get(scope->kernel, name), words) &&
           setting_expand(scope, pollyufc_section_get(scope->variant, name), words);
  if (g_str_equal(name, "defines") || g_str_equal(name, "arguments")) {
    bool expanded = setting_expand(scope, pollyufc_section_get(scope->kernel, name), words);
    words_add(words, g_str_equal(name, "defines") ? basis->defines : basis->arguments);
    return expanded;
  }
  char *path = name_path(scope, user, name);
  if (!path)
    return pollyufc_setting_fail(user, scope->error,
                                 "{%s} is no tool or variable, nor one of source, source_folder, "
                                 "object, program, flags, defines, arguments, libraries, here, "
                                 "shared, plugin and lib",
                                 name);
  g_ptr_array_add(words, path);
  return true;
}

/* ---- Expansion ---- */

/* The length of the {name} that `text` starts with, or 0. Other braces, as in MLIR's pass options,
 * are plain text. */
static size_t reference_length(const char *text) {
  if (text[0] != '{' || !g_ascii_isalpha(text[1]))
    return 0;
  size_t length = 1 + strspn(text + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-");
  return text[length] == '}' ? length + 1 : 0;
}

static bool reference_expand(struct scope *scope, const struct pollyufc_setting *user,
                             const char *reference, GPtrArray *words) {
  g_autofree char *name = g_ascii_strdown(reference + 1, reference_length(reference) - 2);
  if (scope->depth == MAX_DEPTH || words->len > MAX_WORDS)
    return pollyufc_setting_fail(user, scope->error,
                                 "{%s} refers to itself, or makes a command of over %d words", name,
                                 MAX_WORDS);
  scope->depth++;
  bool expanded = name_expand(scope, user, name, words);
  scope->depth--;
  return expanded;
}

/* Inside a longer word, the words of a name are joined by spaces. */
static bool reference_append(struct scope *scope, const struct pollyufc_setting *user,
                             const char *reference, GString *text) {
  g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
  if (!reference_expand(scope, user, reference, parts))
    return false;
  for (unsigned i = 0; i < parts->len; i++)
    g_string_append_printf(text, "%s%s", i ? " " : "", (char *)parts->pdata[i]);
  return true;
}

/* "{{" is a plain brace. */
static bool word_expand(struct scope *scope, const struct pollyufc_setting *user, const char *word,
                        GPtrArray *words) {
  if (*word && reference_length(word) == strlen(word))
    return reference_expand(scope, user, word, words);
  g_autoptr(GString) text = g_string_new("");
  while (*word) {
    size_t length = reference_length(word);
    if (length == 0) {
      g_string_append_c(text, *word);
      length = g_str_has_prefix(word, "{{") ? 2 : 1;
    } else if (!reference_append(scope, user, word, text)) {
      return false;
    }
    word += length;
  }
  g_ptr_array_add(words, g_strdup(text->str));
  return true;
}

/* An absent setting has no words. */
static bool setting_expand(struct scope *scope, const struct pollyufc_setting *setting,
                           GPtrArray *words) {
  for (char **word = setting ? setting->words : NULL; word && *word; word++)
    if (!word_expand(scope, setting, *word, words))
      return false;
  return true;
}

/* Leaves `*list` NULL if the setting has no words. */
static bool list_make(struct scope *scope, const struct pollyufc_setting *setting, GStrv *list) {
  g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
  if (!setting_expand(scope, setting, words))
    return false;
  if (words->len) {
    g_ptr_array_add(words, NULL);
    *list = (GStrv)g_ptr_array_steal(words, NULL);
  }
  return true;
}

/* A program that is named outright, and not through [tools], may be missing too. */
static void program_require(struct scope *scope, const char *program) {
  g_autofree char *path = g_find_program_in_path(program);
  if (!path && !strchr(program, '/'))
    g_free(scope_lack(scope, "%s is not installed", program));
}

static bool command_make(struct scope *scope, const struct pollyufc_setting *setting,
                         GStrv *command) {
  if (!list_make(scope, setting, command))
    return false;
  if (*command)
    program_require(scope, **command);
  return true;
}

/* The word "&&" separates the steps. */
static bool steps_make(struct scope *scope, const char *key) {
  g_auto(GStrv) words = NULL;
  if (!list_make(scope, scope_get(scope, key), &words))
    return false;
  for (char **word = words; word && *word; word += *word != NULL) {
    if (g_str_equal(*word, "&&"))
      continue;
    program_require(scope, *word);
    g_autoptr(GStrvBuilder) step = g_strv_builder_new();
    for (; *word && !g_str_equal(*word, "&&"); word++)
      g_strv_builder_add(step, *word);
    g_ptr_array_add(scope->recipe->compile, g_strv_builder_end(step));
  }
  return true;
}

/* ---- Recipes ---- */

static bool program_commands_make(struct scope *scope) {
  struct pollyufc_bench_recipe *recipe = scope->recipe;
  if (!steps_make(scope, "compile") ||
      !command_make(scope, scope_get(scope, "link"), &recipe->link) ||
      !command_make(scope, scope_get(scope, "run"), &recipe->run) ||
      !command_make(scope, scope_get(scope, "dump"), &recipe->dump) ||
      !command_make(scope, scope_get(scope, "skip"), &recipe->skip) ||
      !list_make(scope, scope_get(scope, "environment"), &recipe->environment))
    return false;
  return recipe->run || pollyufc_fail(scope->error, "neither [kernel %s] nor [suite] has a 'run'",
                                      scope->kernel->name);
}

bool pollyufc_bench_recipe_make(struct pollyufc_bench_recipe *recipe,
                                const struct pollyufc_recipe_basis *basis,
                                const struct pollyufc_section *kernel,
                                const struct pollyufc_section *variant,
                                struct pollyufc_error *error) {
  struct scope scope = {basis, kernel, variant, recipe, error, 0};
  const char *tolerance = pollyufc_section_word(scope_owner(&scope, "tolerance"), "tolerance");
  *recipe = (struct pollyufc_bench_recipe){
      .folder = kernel ? g_build_filename(basis->folder, "build", kernel->name, variant->name, NULL)
                       : g_build_filename(basis->folder, "shared", NULL),
      .compile = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
      .tolerance = tolerance ? g_ascii_strtod(tolerance, NULL) : default_tolerance,
  };
  if (!kernel)
    return steps_make(&scope, "prepare");
  const char *sizes = pollyufc_section_word(variant, "sizes");
  if (basis->runtime_sizes && sizes && pollyufc_name_is(sizes, "constant"))
    recipe->lack = g_strdup("it takes constant sizes only");
  return program_commands_make(&scope);
}

void pollyufc_bench_recipe_clear(struct pollyufc_bench_recipe *recipe) {
  g_free(recipe->folder);
  g_free(recipe->lack);
  g_clear_pointer(&recipe->compile, g_ptr_array_unref);
  g_strfreev(recipe->link);
  g_strfreev(recipe->run);
  g_strfreev(recipe->dump);
  g_strfreev(recipe->skip);
  g_strfreev(recipe->environment);
  *recipe = (struct pollyufc_bench_recipe){0};
}

/* A path may follow an option, as in -fpass-plugin=/path. */
static void list_hash(char **words, const char *folder, GChecksum *checksum) {
  g_autofree char *inside = g_strconcat(folder, "/", NULL);
  for (; words && *words; words++) {
    g_checksum_update(checksum, (const guchar *)*words, strlen(*words) + 1);
    const char *path = strchr(*words, '/');
    struct stat file;
    if (!path || g_str_has_prefix(path, inside) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
      continue;
    gint64 stamp[] = {file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
    g_checksum_update(checksum, (const guchar *)stamp, sizeof stamp);
  }
  g_checksum_update(checksum, (const guchar *)"\n", 1);
}

void pollyufc_bench_recipe_hash(const struct pollyufc_bench_recipe *recipe, const char *folder,
                                GChecksum *checksum) {
  for (unsigned i = 0; i < recipe->compile->len; i++)
    list_hash(recipe->compile->pdata[i], folder, checksum);
  char **lists[] = {recipe->link, recipe->run, recipe->dump, recipe->skip, recipe->environment};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    list_hash(lists[i], folder, checksum);
  list_hash((char *[]){recipe->folder, recipe->lack, NULL}, folder, checksum);
  g_checksum_update(checksum, (const guchar *)&recipe->tolerance, sizeof recipe->tolerance);
}
