#include "model/traffic/hierarchy.h"

#include <setjmp.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

static void levels_read_in_any_usual_spelling(void **state) {
  (void)state;
  const char *const texts[] = {"32K:8,1M:16", " 32 kb : 8 , 1MiB:16\r\n", "32768:8,1024k:16"};
  for (unsigned i = 0; i < sizeof texts / sizeof *texts; i++) {
    struct pollyufc_hierarchy hierarchy;
    struct pollyufc_error error;
    assert_true(pollyufc_hierarchy_parse(texts[i], &hierarchy, &error));
    assert_int_equal(hierarchy.level_count, 2);
    assert_int_equal(hierarchy.levels[0].bytes, 32768);
    assert_int_equal(hierarchy.levels[1].bytes, 1048576);
    assert_int_equal(hierarchy.levels[1].ways, 16);
  }
}

static void a_senseless_text_is_refused_with_its_cause(void **state) {
  (void)state;
  const char *const cases[][2] = {
      {"", "L1 of '' is not SIZE:WAYS"},
      {"32K:8,", "L2 of"},
      {"32K", "is not SIZE:WAYS"},
      {"-32K:8", "is not SIZE:WAYS"},
      {"32K:8x", "is not SIZE:WAYS"},
      {"99999999999999999999999G:8", "up to 1 TiB"},
      {"0:8", "has 0 bytes"},
      {"32K:0", "has 0 ways"},
      {"32K:7", "not a whole number of sets"},
      {"1M:16,32K:8", "cannot include"},
      {"1K:1,2K:1,4K:1,8K:1,16K:1", "more than 4"},
  };
  for (unsigned i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct pollyufc_hierarchy hierarchy;
    struct pollyufc_error error;
    assert_false(pollyufc_hierarchy_parse(cases[i][0], &hierarchy, &error));
    assert_non_null(strstr(error.message, cases[i][1]));
  }
}

static void assert_refused(struct pollyufc_hierarchy hierarchy, const char *cause) {
  struct pollyufc_error error;
  assert_false(pollyufc_hierarchy_check(&hierarchy, &error));
  assert_non_null(strstr(error.message, cause));
}

static void a_senseless_shape_is_refused_with_its_cause(void **state) {
  (void)state;
  struct pollyufc_hierarchy good;
  struct pollyufc_error error;
  assert_true(pollyufc_hierarchy_parse("32K:8,1M:16", &good, &error));
  struct pollyufc_hierarchy bad = good;
  bad.line_bytes = 48;
  assert_refused(bad, "power of two");
  bad = good;
  bad.levels[0].inclusion = POLLYUFC_INCLUSION_VICTIM;
  assert_refused(bad, "L1 cannot be a victim");
  bad = good;
  bad.levels[0].cores = 2;
  assert_refused(bad, "fewer than the 2 of L1");
  bad.levels[0].cores = 0;
  assert_refused(bad, "shared by 0 cores");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(levels_read_in_any_usual_spelling),
      cmocka_unit_test(a_senseless_text_is_refused_with_its_cause),
      cmocka_unit_test(a_senseless_shape_is_refused_with_its_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
