#include "tool/compile/response.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static const char spaces[] = " \t\r\n";

struct expansion {
  GStrvBuilder *out;
  /* Takes the word at `*text`, or gives NULL for one that counts as none. */
  char *(*word_take)(const char **text);
};

/* A response file that is being read, and the one that named it. */
struct inclusion {
  const char *path;
  const struct inclusion *parent;
};

static void argument_expand(const struct expansion *expansion, const char *argument,
                            const struct inclusion *from);

static bool inclusion_has(const struct inclusion *inclusion, const char *path) {
  return inclusion &&
         (g_str_equal(inclusion->path, path) || inclusion_has(inclusion->parent, path));
}

/* GCC's rules are not the shell's: a backslash escapes within either kind of quote, and # starts
 * no comment. */
static char *gnu_word_take(const char **text) {
  GString *word = g_string_new(NULL);
  const char *at = *text;
  for (char quote = 0; *at && (quote || !strchr(spaces, *at)); at++) {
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
  return g_string_free(word, word->len == 0);
}

/* Backslashes escape only before a double quote, and within quotes "" stands for one. */
static char *windows_word_take(const char **text) {
  GString *word = g_string_new(NULL);
  const char *at = *text;
  for (bool is_quoted = false; *at && (is_quoted || !strchr(spaces, *at)); at++) {
    size_t backslashes = strspn(at, "\\");
    if (at[backslashes] != '"') {
      g_string_append_len(word, at, (gssize)MAX(backslashes, 1));
      at += MAX(backslashes, 1) - 1;
      continue;
    }
    g_string_append_len(word, at, (gssize)(backslashes / 2));
    at += backslashes;
    if (backslashes % 2)
      g_string_append_c(word, '"');
    else if (is_quoted && at[1] == '"')
      g_string_append_c(word, *++at);
    else
      is_quoted = !is_quoted;
  }
  *text = at;
  return g_string_free(word, FALSE);
}

static void text_expand(const struct expansion *expansion, const char *text,
                        const struct inclusion *from) {
  while (*(text += strspn(text, spaces))) {
    g_autofree char *word = expansion->word_take(&text);
    if (word)
      argument_expand(expansion, word, from);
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

static void argument_expand(const struct expansion *expansion, const char *argument,
                            const struct inclusion *from) {
  g_autofree char *text = NULL;
  if (argument[0] == '@' && !inclusion_has(from, argument + 1))
    text = text_read(argument + 1);
  if (text)
    text_expand(expansion, text, &(struct inclusion){argument + 1, from});
  else
    g_strv_builder_add(expansion->out, argument);
}

GStrv pollyufc_response_expand(char *const *arguments) {
  g_autoptr(GStrvBuilder) out = g_strv_builder_new();
  struct expansion expansion = {out, gnu_word_take};
  for (char *const *word = arguments; *word; word++)
    if (g_str_equal(*word, "--rsp-quoting=windows"))
      expansion.word_take = windows_word_take;
    else if (g_str_equal(*word, "--rsp-quoting=posix"))
      expansion.word_take = gnu_word_take;
  for (; *arguments; arguments++)
    argument_expand(&expansion, *arguments, NULL);
  return g_strv_builder_end(out);
}

GStrv pollyufc_response_read_config(const char *path) {
  g_autoptr(GStrvBuilder) out = g_strv_builder_new();
  g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? text_read(path) : NULL;
  g_autoptr(GRegex) unread =
      g_regex_new("^[ \\t]*#.*|\\\\\\r?\\n", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *words = g_regex_replace_literal(unread, text ? text : "", -1, 0, "", 0, NULL);
  text_expand(&(struct expansion){out, gnu_word_take}, words, NULL);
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
