#include "tool/compile/response.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* A response file that is being read, and the one that named it. */
struct inclusion {
  const char *path;
  const struct inclusion *parent;
};

static void argument_expand(GStrvBuilder *out, const char *argument, const struct inclusion *from);

static bool inclusion_has(const struct inclusion *inclusion, const char *path) {
  return inclusion &&
         (g_str_equal(inclusion->path, path) || inclusion_has(inclusion->parent, path));
}

/* Takes the word at `*text`, by GCC's rules and not the shell's: a backslash escapes within either
 * kind of quote, and # starts no comment. The caller frees the result. */
static char *word_take(const char **text) {
  GString *word = g_string_new(NULL);
  const char *at = *text;
  for (char quote = 0; *at && (quote || !g_ascii_isspace(*at)); at++) {
    if (*at == '\\' && at[1])
      g_string_append_c(word, *++at);
    else if (*at == quote)
      quote = 0;
    else if (!quote && (*at == '"' || *at == '\''))
      quote = *at;
    else
      g_string_append_c(word, *at);
  }
  *text = at;
  return g_string_free(word, FALSE);
}

static void text_expand(GStrvBuilder *out, const char *text, const struct inclusion *from) {
  while (*(text += strspn(text, " \t\n\v\f\r"))) {
    g_autofree char *word = word_take(&text);
    if (*word)
      argument_expand(out, word, from);
  }
}

/* The text of a file in UTF-8, without a byte order mark. Like clang, it takes UTF-16 too. */
static char *text_read(const char *path) {
  g_autofree char *bytes = NULL;
  gsize length;
  if (!g_file_get_contents(path, &bytes, &length, NULL))
    return NULL;
  if (g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff"))
    return g_convert(bytes, (gssize)length, "UTF-8", "UTF-16", NULL, NULL, NULL);
  return g_strdup(g_str_has_prefix(bytes, "\xef\xbb\xbf") ? bytes + 3 : bytes);
}

static void argument_expand(GStrvBuilder *out, const char *argument, const struct inclusion *from) {
  g_autofree char *text = NULL;
  if (argument[0] == '@' && !inclusion_has(from, argument + 1))
    text = text_read(argument + 1);
  if (text)
    text_expand(out, text, &(struct inclusion){argument + 1, from});
  else
    g_strv_builder_add(out, argument);
}

GStrv pollyufc_response_expand(char *const *arguments) {
  g_autoptr(GStrvBuilder) out = g_strv_builder_new();
  for (; *arguments; arguments++)
    argument_expand(out, *arguments, NULL);
  return g_strv_builder_end(out);
}

/* The file has no name, so nothing is left to remove however the compiler ends. Its descriptor
 * stays open on purpose. */
char *pollyufc_response_pack(char *const *arguments) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (; *arguments; arguments++) {
    g_autoptr(GString) word = g_string_new(*arguments);
    g_string_replace(word, "\\", "\\\\", 0);
    g_string_replace(word, "\"", "\\\"", 0);
    g_string_append_printf(text, "\"%s\"\n", word->str);
  }
  int file = memfd_create("arguments", 0);
  if (file < 0 || dprintf(file, "%s", text->str) < 0)
    return NULL;
  return g_strdup_printf("@/proc/self/fd/%d", file);
}
