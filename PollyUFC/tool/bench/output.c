#include "tool/bench/output.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { QUOTED_WORD_BYTES = 40, QUOTED_LINE_BYTES = 240 };
static const char separators[] = " \t\r\n,;";

struct word {
  const char *start;
  size_t length; /* 0 at the end of the text. */
};

static struct word word_at(const char *text) {
  text += strspn(text, separators);
  return (struct word){text, strcspn(text, separators)};
}

static struct word word_after(struct word word) { return word_at(word.start + word.length); }

/* NAN unless the whole word is a finite number. */
static double word_number(struct word word) {
  char *end;
  double value = g_ascii_strtod(word.start, &end);
  return word.length && end == word.start + word.length && isfinite(value) ? value : NAN;
}

/* A run of numbers, or one other word. */
struct block {
  const char *end;
  double mean_magnitude;
};

static struct block block_at(struct word word) {
  struct block block = {word.start + word.length, 0};
  for (double count = 1, value; !isnan(value = word_number(word)); word = word_after(word)) {
    block.mean_magnitude += (fabs(value) - block.mean_magnitude) / count++;
    block.end = word.start + word.length;
  }
  return block;
}

static bool words_agree(struct word expected, struct word actual, double scale, double tolerance) {
  if (expected.length == actual.length && memcmp(expected.start, actual.start, actual.length) == 0)
    return true;
  double value = word_number(expected);
  return fabs(word_number(actual) - value) <= tolerance * fmax(fabs(value), scale);
}

static char *word_quote(struct word word) {
  return word.length
             ? g_strdup_printf("'%.*s'", (int)MIN(word.length, QUOTED_WORD_BYTES), word.start)
             : g_strdup("nothing");
}

static bool difference_describe(const char *text, struct word expected, struct word actual,
                                struct pollyufc_error *difference) {
  size_t line = 1;
  for (; text < actual.start; text++)
    line += *text == '\n';
  g_autofree char *found = word_quote(actual);
  g_autofree char *wanted = word_quote(expected);
  return pollyufc_fail(difference, "line %zu has %s where the reference has %s", line, found,
                       wanted);
}

bool pollyufc_outputs_agree(const char *expected, const char *actual, double tolerance,
                            struct pollyufc_error *difference) {
  struct block block = {expected, 0};
  for (struct word wanted = word_at(expected), found = word_at(actual);
       wanted.length || found.length; wanted = word_after(wanted), found = word_after(found)) {
    if (wanted.start >= block.end)
      block = block_at(wanted);
    if (!words_agree(wanted, found, block.mean_magnitude, tolerance))
      return difference_describe(actual, wanted, found, difference);
  }
  return true;
}

double pollyufc_output_figure(const char *text, const char *name) {
  size_t length = strlen(name);
  double figure = NAN;
  for (struct word word = word_at(text); word.length; word = word_after(word))
    if (strncmp(word.start, name, length) == 0 && word.start[length] == '=')
      figure = word_number((struct word){word.start + length + 1, word.length - length - 1});
  return figure;
}

char *pollyufc_output_cause(const char *text) {
  const char *line = strstr(text, "error");
  if (!line)
    line = text + strspn(text, "\r\n");
  while (line > text && line[-1] != '\n')
    line--;
  return g_utf8_make_valid(line, MIN(strcspn(line, "\r\n"), QUOTED_LINE_BYTES));
}
