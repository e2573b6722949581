#include "support/ini.h"
#include "../roofline/check.h"
#include "support/file.h"

#include <errno.h>
#include <unistd.h>

enum { LOG_BYTES = 8192 };

static bool entry_log(void *user, const struct pollyufc_ini_entry *entry,
                      struct pollyufc_error *error) {
  char *end = (char *)user + strlen(user);
  snprintf(end, LOG_BYTES - strlen(user), "%u[%s]%s=%s|", entry->line, entry->section, entry->key,
           entry->value);
  return strcmp(entry->key, "bad") != 0 || pollyufc_fail(error, "no good");
}

static void assert_entries(const char *text, const char *expected) {
  char log[LOG_BYTES] = "";
  struct pollyufc_error error;
  if (!pollyufc_ini_parse(text, "f.ini", entry_log, log, &error))
    fail_msg("%s", error.message);
  assert_string_equal(log, expected);
}

static void assert_refused(const char *text, const char *words) {
  char log[LOG_BYTES] = "";
  struct pollyufc_error error;
  assert_false(pollyufc_ini_parse(text, "f.ini", entry_log, log, &error));
  assert_mentions(&error, words);
}

static void files_read_however_they_were_saved(void **state) {
  (void)state;
  static const char *const texts[] = {
      "[s]\na = 1\n\nb = x y\n",
      "\xEF\xBB\xBF[s]\r\na = 1\r\n\r\nb = x y",
      "[s]\n\302\240a =\302\2401\n\nb = x y\n",
      "[s]\ra=1\r\rb=x y\r",
      "  [ s ] ; note\n\ta : 1 # note\n  # note\n    b = x y  \n",
  };
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
    assert_entries(texts[i], "2[s]a=1|4[s]b=x y|");
}

static void long_lines_are_whole_or_refused(void **state) {
  (void)state;
  char text[LOG_BYTES], expected[LOG_BYTES];
  snprintf(text, sizeof text, "#%03000d\na = %03000d\n", 1, 2);
  snprintf(expected, sizeof expected, "2[]a=%03000d|", 2);
  assert_entries(text, expected);
  snprintf(text, sizeof text, "\na = %05000d\n", 1);
  assert_refused(text, "f.ini:2: the line is longer than the limit of 4000 bytes");
}

static void nothing_after_a_heading_is_dropped(void **state) {
  (void)state;
  assert_entries("[s] a = 1 ; note\n[t];note\nb = 2", "1[s]a=1|3[t]b=2|");
  assert_refused("[s] words\n", "f.ini:1: expected 'key = value' or '[section]', found 'words'");
  assert_refused("[s]]\n", "found ']'");
  char log[LOG_BYTES] = "";
  struct pollyufc_error error;
  assert_true(pollyufc_ini_parse_headings("[s]\n\n[t] a = 1", "f.ini", entry_log, log, &error));
  assert_string_equal(log, "1[s]=|3[t]=|");
}

static void the_limits_themselves_are_allowed(void **state) {
  (void)state;
  static char text[POLLYUFC_INI_MAX_BYTES], expected[LOG_BYTES];
  snprintf(text, sizeof text, "  a = %03996d  ; note\r\n", 2);
  snprintf(expected, sizeof expected, "1[]a=%03996d|", 2);
  assert_entries(text, expected);
  snprintf(text, sizeof text, "a = %03997d\n", 2);
  assert_refused(text, "limit of 4000 bytes");
  size_t length = 0;
  for (int key = 0; key <= POLLYUFC_INI_MAX_ENTRIES; key++)
    length += (size_t)snprintf(text + length, sizeof text - length, "k%d = 1\n", key);
  assert_refused(text, "f.ini:4097: more than the limit of 4096 entries");
}

static void faults_have_their_line(void **state) {
  (void)state;
  assert_refused("[s]\r\n\r\nbad = 1\r\nbad2", "f.ini:3: no good");
  assert_refused("[s]\nwords\nbad = 1", "f.ini:2: expected 'key = value'");
  assert_refused("= 1", "f.ini:1: expected");
  assert_refused("a\033[2J\302\233b", "found 'a?[2J??b'");
  assert_refused("[s\n", "f.ini:1: the heading lacks its ']'");
  assert_refused("[s]\na_b = 1\n[t]\na_b = 1\n[S]\nA-B = 2",
                 "f.ini:6: 'A-B' was already set on line 2");
}

static void unreadable_files_name_the_cause(void **state) {
  (void)state;
  struct pollyufc_error error;
  char path[] = "/tmp/pollyufc-ini-XXXXXX";
  struct pollyufc_file text;
  int file = mkstemp(path);
  assert_int_equal(write(file, "\xFF\xFE[\0s\0]\0", 8), 8);
  assert_false(pollyufc_file_read(path, POLLYUFC_INI_MAX_BYTES, &text, &error));
  assert_mentions(&error, "save it as UTF-8");
  assert_int_equal(lseek(file, 0, SEEK_SET), 0);
  assert_true(dprintf(file, "%*d", POLLYUFC_INI_MAX_BYTES + 1, 0) > 0);
  assert_false(pollyufc_file_read(path, POLLYUFC_INI_MAX_BYTES, &text, &error));
  assert_mentions(&error, "larger than the limit of 256 KiB");
  close(file);
  unlink(path);
  assert_false(pollyufc_file_read(path, POLLYUFC_INI_MAX_BYTES, &text, &error));
  assert_int_equal(errno, ENOENT);
}

static void values_are_checked(void **state) {
  (void)state;
  struct pollyufc_error error;
  double number;
  bool flag = false;
  assert_true(pollyufc_ini_parse_number("n", " +1.5e1 ", 0, 20, &number, &error));
  assert_near(number, 15);
  assert_false(pollyufc_ini_parse_number("n", "21", 0, 20, &number, &error));
  assert_mentions(&error, "n is '21', but must be a number from 0 to 20");
  assert_false(pollyufc_ini_parse_number("n", "1,5", 0, 20, &number, &error));
  assert_mentions(&error, "write a decimal point");
  assert_true(pollyufc_ini_parse_flag("f", "YES", &flag, &error) && flag);
  assert_false(pollyufc_ini_parse_flag("f", "-1", &flag, &error));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(files_read_however_they_were_saved),
      cmocka_unit_test(long_lines_are_whole_or_refused),
      cmocka_unit_test(nothing_after_a_heading_is_dropped),
      cmocka_unit_test(the_limits_themselves_are_allowed),
      cmocka_unit_test(faults_have_their_line),
      cmocka_unit_test(unreadable_files_name_the_cause),
      cmocka_unit_test(values_are_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
