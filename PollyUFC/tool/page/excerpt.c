#include "tool/page/excerpt.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 10, MOST_COLUMNS = 160 };

GHashTable *pollyufc_excerpt_cache_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
}

/* The text of `file` if it lies under `folder`, or NULL. The caller frees the result. */
static char *text_read(const char *folder, const char *file) {
  g_autofree char *root = realpath(folder, NULL);
  g_autofree char *named = root ? g_canonicalize_filename(file, root) : NULL;
  g_autofree char *path = named ? realpath(named, NULL) : NULL;
  g_autofree char *prefix = root ? g_build_filename(root, "/", NULL) : NULL;
  char *text = NULL;
  if (path && g_str_has_prefix(path, prefix) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
    g_file_get_contents(path, &text, NULL, NULL);
  return text;
}

static GPtrArray *lines_get(GHashTable *cache, const char *folder, const char *file) {
  GPtrArray *lines = g_hash_table_lookup(cache, file);
  if (lines)
    return lines;
  lines = g_ptr_array_new_with_free_func(g_free);
  g_autofree char *text = text_read(folder, file);
  for (char *rest = text; rest;)
    g_ptr_array_add(lines, g_strchomp(g_strndup(strsep(&rest, "\n"), MOST_COLUMNS)));
  g_hash_table_insert(cache, g_strdup(file), lines);
  return lines;
}

static size_t indent_of(const char *line) { return strspn(line, " \t"); }

/* The nest is taken to go on while lines are indented further than its first. */
char *pollyufc_excerpt(GHashTable *cache, const char *folder, const char *file, double line) {
  const GPtrArray *lines = lines_get(cache, folder, file);
  if (!(line >= 1 && line <= lines->len))
    return NULL;
  unsigned first = (unsigned)line - 1;
  size_t indent = indent_of(lines->pdata[first]);
  GString *excerpt = g_string_new(NULL);
  for (unsigned i = first; i < MIN(lines->len, first + MOST_LINES); i++) {
    const char *text = lines->pdata[i];
    if (i > first && !*text)
      continue;
    if (i > first && indent_of(text) <= indent && !g_str_equal(text + indent_of(text), "{"))
      break;
    g_string_append_printf(excerpt, "%4u  %s\n", i + 1, text + MIN(indent, indent_of(text)));
  }
  return g_string_free(excerpt, FALSE);
}
