/* Profiles fitted to trees that are shaped as the kernel's. */
#include "check.h"

#include "../measure/tree.h"
#include "model/roofline/roofline.h"

static void cpu_write(unsigned cpu, const char *folder, const char *file, const char *format,
                      unsigned a, unsigned b, unsigned c, unsigned d) {
  g_autofree char *path = g_strdup_printf("devices/system/cpu/cpu%u/%s", cpu, folder);
  g_autofree char *text = g_strdup_printf(format, a, b, c, d);
  tree_write(path, file, text);
}

static void cache_write(unsigned index, const char *const values[5]) {
  static const char *const files[] = {"type", "level", "size", "ways_of_associativity",
                                      "shared_cpu_list"};
  g_autofree char *folder = g_strdup_printf("devices/system/cpu/cpu0/cache/index%u", index);
  for (unsigned i = 0; i < G_N_ELEMENTS(files); i++)
    tree_write(folder, files[i], values[i]);
  tree_write(folder, "coherency_line_size", "64\n");
}

/* Two sockets of 10 cores. The second threads of all cores come after the first ones. */
static void two_sockets_write(void) {
  tree_write("devices/system/cpu", "online", "0-39\n");
  for (unsigned cpu = 0; cpu < 40; cpu++) {
    unsigned core = cpu % 20, first = core / 10 * 10;
    cpu_write(cpu, "topology", "physical_package_id", "%u\n", core / 10, 0, 0, 0);
    cpu_write(cpu, "topology", "thread_siblings_list", "%u,%u\n", core, core + 20, 0, 0);
    cpu_write(cpu, "topology", "core_siblings_list", "%u-%u,%u-%u\n", first, first + 9, first + 20,
              first + 29);
  }
  cache_write(0, (const char *[]){"Data\n", "1\n", "32K\n", "8\n", "0,20\n"});
  cache_write(1, (const char *[]){"Instruction\n", "1\n", "64K\n", "8\n", "0,20\n"});
  cache_write(2, (const char *[]){"Unified\n", "2\n", "1024K\n", "16\n", "0,20\n"});
  cache_write(3, (const char *[]){"Unified\n", "3\n", "14080K\n", "11\n", "0-9,20-29\n"});
}

static void domain_write(const char *name, const char *min, const char *max, const char *initial) {
  g_autofree char *folder = g_strconcat("devices/system/cpu/intel_uncore_frequency/", name, NULL);
  tree_write(folder, "min_freq_khz", min);
  tree_write(folder, "max_freq_khz", max);
  tree_write(folder, "initial_max_freq_khz", initial);
}

static struct pollyufc_machine fitted(struct pollyufc_machine machine) {
  struct pollyufc_hardware hardware = pollyufc_hardware_read(g_getenv("POLLYUFC_SYSFS_ROOT"));
  pollyufc_machine_fit(&machine, &hardware);
  return machine;
}

static struct pollyufc_prediction predict(const struct pollyufc_machine *machine, double flops,
                                          double bytes, double threads) {
  struct pollyufc_work work = pollyufc_work_from_counts(machine, flops, bytes, threads);
  return pollyufc_predict(machine, &work, 1, machine->uncore_max_khz);
}

static void cores_and_caches_are_the_machines(void **state) {
  (void)state;
  two_sockets_write();
  struct pollyufc_machine profile = machine_named("skylake-sp"), machine = fitted(profile);
  assert_int_equal(machine.sockets, 2);
  assert_int_equal(machine.cores, 20);
  const struct pollyufc_cache *levels = machine.hierarchy.levels;
  assert_int_equal(levels[0].bytes, 32 << 10);
  assert_int_equal(levels[1].cores, 1);
  assert_int_equal(levels[2].bytes, 14080 << 10);
  assert_int_equal(levels[2].cores, 10);
  assert_int_equal(levels[2].inclusion, POLLYUFC_INCLUSION_VICTIM);
  assert_near(machine.socket_flops_per_second, profile.socket_flops_per_second / 2);
  assert_int_equal(pollyufc_machine_count_basis(&machine, POLLYUFC_BASIS_MEASURED), 0);

  char *text = pollyufc_machine_format(&machine);
  struct pollyufc_machine again = fitted(machine_parsed(text));
  free(text);
  assert_near(predict(&again, 1e9, 1e9, 20).joules, predict(&machine, 1e9, 1e9, 20).joules);
}

static void two_sockets_take_half_the_time_at_twice_the_power(void **state) {
  (void)state;
  struct pollyufc_machine one = machine_named("skylake-sp"), two = one;
  pollyufc_machine_fit(&two, &(struct pollyufc_hardware){.sockets = 2, .socket_cores = 20});
  for (unsigned streams = 0; streams < 2; streams++) {
    double flops = streams ? 0 : 1e12, bytes = streams ? 1e12 : 0;
    struct pollyufc_prediction alone = predict(&one, flops, bytes, 20);
    assert_near(predict(&two, flops, bytes, 40).seconds, alone.seconds / 2);
    assert_near(predict(&two, flops, bytes, 40).watts, alone.watts * 2);
    assert_near(predict(&two, flops, bytes, 20).seconds, alone.seconds);
  }
}

static void a_calibration_of_both_sockets_is_not_doubled(void **state) {
  (void)state;
  two_sockets_write();
  struct pollyufc_machine calibrated = machine_named("skylake-sp");
  pollyufc_machine_mark(&calibrated, &calibrated.cores, POLLYUFC_BASIS_MEASURED, "");
  struct pollyufc_machine machine = fitted(calibrated);
  assert_near(predict(&machine, 1e12, 1e12, 20).seconds,
              predict(&calibrated, 1e12, 1e12, 20).seconds);
  assert_near(predict(&machine, 1e12, 1e12, 20).watts, predict(&calibrated, 1e12, 1e12, 20).watts);
}

static void assert_range(struct pollyufc_machine machine, uint32_t min_khz, uint32_t max_khz) {
  machine = fitted(machine);
  assert_int_equal(machine.uncore_min_khz, min_khz);
  assert_int_equal(machine.uncore_max_khz, max_khz);
  struct pollyufc_policy policy = pollyufc_policy_default();
  struct pollyufc_work work = pollyufc_work_from_counts(&machine, 1e12, 0, 1);
  assert_in_range(pollyufc_choose_cap_khz(&machine, &policy, &work, 1), min_khz, max_khz);
}

static void the_range_is_the_machines(void **state) {
  (void)state;
  struct pollyufc_machine built_in = machine_named("skylake-sp"), own = built_in;
  own.is_built_in = false;
  domain_write("package_00_die_00", "1100000\n", "1500000\n", "2000000\n"); /* Under a cap. */
  assert_range(built_in, 1100000, 2000000);
  assert_range(own, 1200000, 2000000);
  domain_write("package_00_die_00", "2800000\n", "2800000\n", "2800000\n");
  assert_range(own, 2800000, 2800000);
  domain_write("uncore00", "800000\n", "2500000\n", "2500000\n");
  tree_write("devices/system/cpu/intel_uncore_frequency/uncore00", "agent_types", "io\n");
  domain_write("uncore02", "800000\n", "2200000\n", "2200000\n");
  assert_range(built_in, 800000, 2200000);
}

static void what_the_machine_does_not_tell_stays(void **state) {
  (void)state;
  struct pollyufc_machine profile = machine_named("skylake-sp");
  assert_int_equal(fitted(profile).cores, 20);
  two_sockets_write();
  cache_write(3, (const char *[]){"Unified\n", "3\n", "0K\n", "0\n", "0-9\n"});
  domain_write("package_00_die_00", "0\n", "0\n", "0\n");
  assert_int_equal(fitted(profile).hierarchy.levels[2].bytes, profile.hierarchy.levels[2].bytes);
  assert_range(profile, 1200000, 2400000);
}

static void a_named_profile_is_fitted_only_where_it_caps(void **state) {
  (void)state;
  two_sockets_write();
  struct pollyufc_machine machine = machine_named("skylake-sp");
  machine.cpuid[0] = 0;
  pollyufc_machine_fit_host(&machine);
  assert_int_equal(machine.sockets, 1);
  domain_write("package_00_die_00", "1200000\n", "2000000\n", "2000000\n");
  pollyufc_machine_fit_host(&machine);
  assert_int_equal(machine.sockets, 2);
}

static void savings_count_from_what_the_hardware_chooses(void **state) {
  (void)state;
  struct pollyufc_machine plain = machine_named("skylake-sp"), machine = plain;
  machine.uncapped_khz = 1800000;
  struct pollyufc_work work = pollyufc_work_from_counts(&machine, 0, 1e12, 20);
  assert_near(predict(&machine, 0, 1e12, 20).joules,
              pollyufc_predict(&plain, &work, 1, 1800000).joules);
  struct pollyufc_policy policy = pollyufc_policy_default();
  assert_int_equal(pollyufc_choose_cap_khz(&machine, &policy, &work, 1), machine.uncore_max_khz);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TREE_TEST(cores_and_caches_are_the_machines),
      TREE_TEST(two_sockets_take_half_the_time_at_twice_the_power),
      TREE_TEST(a_calibration_of_both_sockets_is_not_doubled),
      TREE_TEST(the_range_is_the_machines),
      TREE_TEST(what_the_machine_does_not_tell_stays),
      cmocka_unit_test(savings_count_from_what_the_hardware_chooses),
      TREE_TEST(a_named_profile_is_fitted_only_where_it_caps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
