#include "tool/support/terminal.h"

#include <stdbool.h>
#include <string.h>

static bool character_steers(gunichar character) {
  return g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

/* The ASCII controls in `kept` stay. */
static char *text_clean(const char *text, const char *kept) {
  GString *clean = g_string_new(NULL);
  for (const char *next; *text; text = next) {
    gunichar character = g_utf8_get_char_validated(text, -1);
    bool is_valid = g_unichar_validate(character);
    next = is_valid ? g_utf8_next_char(text) : text + 1;
    if (is_valid && (!character_steers(character) || strchr(kept, *text)))
      g_string_append_len(clean, text, next - text);
    else
      g_string_append_c(clean, '?');
  }
  return g_string_free(clean, FALSE);
}

char *pollyufc_printable(const char *text) { return text_clean(text, ""); }

void pollyufc_line_print(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *printable = pollyufc_printable(line);
  puts(g_strchomp(printable));
}

void pollyufc_captured_print(const char *text) {
  g_autofree char *clean = text_clean(text, "\n\t");
  fputs(clean, stderr);
}
