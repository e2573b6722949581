#include "measure/energy.h"

#include "tree.h"

#include <errno.h>
#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

static void zone_write(const char *zone, const char *name, const char *text) {
  g_autofree char *folder = g_strconcat("class/powercap/intel-rapl", zone, NULL);
  tree_write(folder, name, text);
}

static void zone_set(const char *zone, int joules) {
  g_autofree char *text = g_strdup_printf("%d000000\n", joules);
  zone_write(zone, "energy_uj", text);
}

static void zone_add(const char *zone, const char *name, int joules) {
  zone_write(zone, "name", name);
  zone_write(zone, "max_energy_range_uj", "1000000000\n");
  zone_set(zone, joules);
}

static struct pollyufc_energy *meter_open(void) {
  struct pollyufc_error error;
  struct pollyufc_energy *energy = pollyufc_energy_open(&error);
  assert_non_null(energy);
  return energy;
}

static void overlapping_zones_count_once(void **state) {
  (void)state;
  static const char *const zones[][2] = {
      {":0", "psys\n"},     {":0:0", "dram\n"}, {":a", "package-0\n"}, {":a:0", "core\n"},
      {":a:1", "uncore\n"}, {":a:2", "dram\n"}, {":2", "package-1\n"}, {"-mmio:0", "package-0\n"}};
  for (unsigned i = 0; i < G_N_ELEMENTS(zones); i++)
    zone_add(zones[i][0], zones[i][1], 10);
  struct pollyufc_energy *energy = meter_open();
  for (unsigned i = 0; i < G_N_ELEMENTS(zones); i++)
    zone_set(zones[i][0], 10 + (1 << i));
  struct pollyufc_energy_reading reading = pollyufc_energy_read(energy);
  assert_int_equal(lround(reading.package_joules), 4 + 64);
  assert_int_equal(lround(reading.dram_joules), 32);
  assert_int_equal(lround(pollyufc_energy_total_joules(reading)), 100);
  pollyufc_energy_close(energy);
}

static void dies_that_repeat_a_counter_count_once(void **state) {
  (void)state;
  zone_add(":0", "package-0-die-0", 10);
  zone_add(":1", "package-0-die-1", 10);
  zone_add(":2", "package-1-die-0", 10);
  zone_add(":3", "package-1-die-1", 20);
  struct pollyufc_energy *energy = meter_open();
  zone_set(":0", 11);
  zone_set(":1", 11);
  zone_set(":2", 12);
  zone_set(":3", 24);
  assert_int_equal(lround(pollyufc_energy_read(energy).package_joules), 7);
  pollyufc_energy_close(energy);
}

static void wraps_are_followed(void **state) {
  (void)state;
  zone_add(":0", "package-0", 900);
  struct pollyufc_energy *energy = meter_open();
  for (int step = 1; step <= 10; step++) {
    zone_set(":0", (900 + 700 * step) % 1000);
    assert_int_equal(lround(pollyufc_energy_read(energy).package_joules), 700 * step);
  }
  pollyufc_energy_close(energy);
}

static void a_reset_is_no_wrap(void **state) {
  (void)state;
  zone_add(":0", "package-0", 262000);
  zone_write(":0", "max_energy_range_uj", "262143000000\n");
  struct pollyufc_energy *energy = meter_open();
  zone_set(":0", 57);
  assert_int_equal(lround(pollyufc_energy_read(energy).package_joules), 200);
  zone_set(":0", 2);
  assert_true(isnan(pollyufc_energy_read(energy).package_joules));
  zone_set(":0", 9);
  assert_true(isnan(pollyufc_energy_read(energy).package_joules));
  pollyufc_energy_close(energy);
}

static void what_is_not_measured_is_not_zero(void **state) {
  (void)state;
  struct pollyufc_error error;
  assert_null(pollyufc_energy_open(&error));
  assert_int_equal(errno, ENOENT);

  zone_add(":0", "package-0", 5);
  struct pollyufc_energy *energy = meter_open();
  struct pollyufc_energy_reading before = pollyufc_energy_read(energy);
  assert_true(isnan(before.dram_joules));
  assert_true(isnan(pollyufc_energy_between(before, pollyufc_energy_read(energy)).package_joules));
  zone_write(":0", "energy_uj", "");
  assert_true(isnan(pollyufc_energy_read(energy).package_joules));
  pollyufc_energy_close(energy);
}

static void one_unreadable_package_spoils_the_sum(void **state) {
  (void)state;
  zone_add(":0", "package-0", 5);
  zone_write(":1", "name", "package-1");
  struct pollyufc_error error;
  assert_null(pollyufc_energy_open(&error));
  assert_non_null(strstr(error.message, "intel-rapl:1/energy_uj"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TREE_TEST(overlapping_zones_count_once),
      TREE_TEST(dies_that_repeat_a_counter_count_once),
      TREE_TEST(wraps_are_followed),
      TREE_TEST(a_reset_is_no_wrap),
      TREE_TEST(what_is_not_measured_is_not_zero),
      TREE_TEST(one_unreadable_package_spoils_the_sum),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
