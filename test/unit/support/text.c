#include "support/text.h"
#include "../roofline/check.h"
#include "support/cpus.h"
#include "support/file.h"
#include "support/hash.h"

#include <signal.h>
#include <sys/wait.h>

#undef POLLYUFC_ASSERTIONS
#define POLLYUFC_ASSERTIONS 1
#include "support/assert.h"

static void names_follow_one_rule(void **state) {
  (void)state;
  assert_true(pollyufc_name_is(" Observe-Only\r\n", "observe_only"));
  assert_false(pollyufc_name_is("observe", "observe_only"));
  assert_int_equal(pollyufc_name_hash(1, "A b"), pollyufc_name_hash(1, "a_b"));
  assert_int_not_equal(pollyufc_name_hash(pollyufc_name_hash(1, "a"), "bc"),
                       pollyufc_name_hash(pollyufc_name_hash(1, "ab"), "c"));
}

/* From the test vectors of FNV's authors. */
static void the_hash_is_fnv_1a(void **state) {
  (void)state;
  assert_int_equal(pollyufc_hash("foobar", 6), UINT64_C(0x85944171f73967e8));
}

static void a_number_that_does_not_fit_fails(void **state) {
  (void)state;
  uint32_t number;
  uint64_t wide;
  const char *texts[] = {"4294967295,", "4294967296", "-1", "18446744073709551616"};
  assert_true(pollyufc_text_scan_number(&texts[0], &number) && number == UINT32_MAX);
  assert_string_equal(texts[0], ",");
  assert_false(pollyufc_text_scan_number(&texts[1], &number));
  assert_false(pollyufc_text_scan_number(&texts[2], &number));
  assert_false(pollyufc_text_scan_number64(&texts[3], &wide));
}

static void lists_of_cpus_are_read(void **state) {
  (void)state;
  struct pollyufc_cpus cpus, part;
  assert_true(pollyufc_cpus_parse("2-3,1023-1024,8191\n", &cpus));
  assert_int_equal(pollyufc_cpus_count(&cpus), 5);
  assert_int_equal(pollyufc_cpus_next(&cpus, 1024), 8191);
  assert_true(pollyufc_cpus_parse("4,1024", &part));
  assert_true(pollyufc_cpus_meet(&cpus, &part) && !pollyufc_cpus_cover(&cpus, &part));
  static const char *const bad[] = {"", "3-2", "1,", "1-", "8192", "1 2"};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
    assert_false(pollyufc_cpus_parse(bad[i], &cpus));
}

static void a_large_file_reads_whole_without_its_mark(void **state) {
  (void)state;
  char path[] = "/tmp/pollyufc-text-XXXXXX";
  int fd = mkstemp(path);
  assert_true(dprintf(fd, POLLYUFC_BYTE_ORDER_MARK "a%*s", 200000, "z") > 0);
  POLLYUFC_AUTO_FILE file = {0};
  struct pollyufc_error error;
  assert_true(pollyufc_file_read(path, 200004, &file, &error));
  assert_int_equal(file.length, 200001);
  assert_int_equal(file.text[0], 'a');
  assert_string_equal(file.text + 199999, " z");
  close(fd);
  unlink(path);
}

static void a_false_assertion_aborts_whatever_ndebug_says(void **state) {
  int ends[2], status;
  assert_int_equal(pipe(ends), 0);
  pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    POLLYUFC_ASSERT(state != NULL);
    POLLYUFC_ASSERT(state == NULL);
    _exit(0);
  }
  close(ends[1]);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
  struct pollyufc_error said = {0};
  assert_true(read(ends[0], said.message, sizeof said.message - 1) > 0);
  assert_mentions(&said, ": assertion failed: state == NULL\n");
  close(ends[0]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_follow_one_rule),
      cmocka_unit_test(the_hash_is_fnv_1a),
      cmocka_unit_test(a_number_that_does_not_fit_fails),
      cmocka_unit_test(lists_of_cpus_are_read),
      cmocka_unit_test(a_large_file_reads_whole_without_its_mark),
      cmocka_unit_test(a_false_assertion_aborts_whatever_ndebug_says),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
