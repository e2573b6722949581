/* What the launchers' variables say of the node. */
#include "client/settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void slurm_lists_the_tasks_of_every_node(void **state) {
  (void)state;
  static const struct {
    const char *list, *node;
    unsigned ranks;
  } cases[] = {{"4", "0", 4},        {"8(x3),2", "2", 8},   {"8(x3),2", "3", 2},
               {"1,6(x2),3", "", 1}, {"1,6(x2),3", "2", 6}, {"1,6(x2),3", "3", 3},
               {"8(x3)", "3", 1},    {"many", "0", 1}};
  static struct pollyufc_settings settings;
  struct pollyufc_error error;
  clearenv();
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    setenv("SLURM_STEP_TASKS_PER_NODE", cases[i].list, 1);
    setenv("SLURM_NODEID", cases[i].node, 1);
    assert_true(pollyufc_settings_read(&settings, &error));
    assert_int_equal(settings.node_ranks, cases[i].ranks);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(slurm_lists_the_tasks_of_every_node)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
