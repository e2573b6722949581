#include "support/text.h"

#include "support/hash.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_space(char character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}

/* The next character of a name that counts, in lower case; 0 at its end. */
static char name_next(const char **text) {
  while (is_space(**text) || **text == '-' || **text == '_')
    ++*text;
  char character = **text;
  *text += character != 0;
  return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

bool pollyufc_name_is(const char *text, const char *name) {
  for (char character = 1; character;) {
    character = name_next(&text);
    if (character != name_next(&name))
      return false;
  }
  return true;
}

uint64_t pollyufc_name_hash(uint64_t hash, const char *name) {
  for (char character = 1; character;) {
    character = name_next(&name);
    hash = pollyufc_hash_add(hash, &character, 1);
  }
  return hash;
}

bool pollyufc_text_skip(const char **text, const char *word) {
  if (strncmp(*text, word, strlen(word)) != 0)
    return false;
  *text += strlen(word);
  return true;
}

bool pollyufc_text_scan_number64(const char **text, uint64_t *number) {
  const char *start = *text;
  for (*number = 0; **text >= '0' && **text <= '9'; ++*text)
    if (__builtin_mul_overflow(*number, 10, number) ||
        __builtin_add_overflow(*number, **text - '0', number))
      return false;
  return *text != start;
}

bool pollyufc_text_scan_number(const char **text, uint32_t *number) {
  uint64_t wide;
  if (!pollyufc_text_scan_number64(text, &wide) || wide > UINT32_MAX)
    return false;
  *number = (uint32_t)wide;
  return true;
}

/* libc hands out the C locale from static storage, without a lock. */
const char *pollyufc_text_scan_decimal(const char *text, double *number) {
  text += strspn(text, " \t");
  char *end;
  int host_errno = errno;
  locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  *number = strtod_l(text, &end, c_locale);
  freelocale(c_locale);
  errno = host_errno;
  if (end == text || !isfinite(*number) || (size_t)(end - text) > strspn(text, "0123456789+-.eE"))
    return NULL;
  return end + strspn(end, " \t");
}

char *pollyufc_text_trim(char *text) {
  for (size_t end = strlen(text); end && is_space(text[end - 1]); end--)
    text[end - 1] = 0;
  while (is_space(*text))
    text++;
  return text;
}

bool pollyufc_text_copy(char *copy, size_t capacity, const char *text) {
  size_t length = strnlen(text, capacity - 1);
  memcpy(copy, text, length);
  copy[length] = 0;
  return !text[length];
}
