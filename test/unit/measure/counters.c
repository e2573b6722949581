#include "measure/counters.h"

#include "model/profile/host.h"
#include "tree.h"

#include <errno.h>
#include <math.h>
#include <perfmon/pfmlib_perf_event.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cmocka.h>

/* What the kernel will answer. An event's code is its unit mask and number, as in the manuals. */
struct answer {
  uint64_t code;
  uint64_t value;
};

static struct {
  const struct answer *answers; /* Ends with code 0. Other events count nothing. */
  uint64_t running_percent;
  int refusal;
  struct pollyufc_host host;
} kernel;

enum { CONTROLLER_TYPE = 99 };

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
int __real_pfm_get_os_event_encoding(const char *name, int levels, pfm_os_t system, void *argument);

int __real_pfm_get_pmu_info(pfm_pmu_t id, pfm_pmu_info_t *pmu);

struct pollyufc_host __wrap_pollyufc_host_get(void) { return kernel.host; }

/* libpfm4 would look for a memory controller, and below for its type, in the real sysfs. */
int __wrap_pfm_get_pmu_info(pfm_pmu_t id, pfm_pmu_info_t *pmu) {
  int status = __real_pfm_get_pmu_info(id, pmu);
  pmu->is_present = status == PFM_SUCCESS && !g_strcmp0(pmu->name, getenv("LIBPFM_FORCE_PMU"));
  return status;
}

int __wrap_pfm_get_os_event_encoding(const char *name, int levels, pfm_os_t system,
                                     pfm_perf_encode_arg_t *argument) {
  if (!strstr(name, "_unc_"))
    return __real_pfm_get_os_event_encoding(name, levels, system, argument);
  uint64_t code = 0;
  pfm_pmu_encode_arg_t raw = {.codes = &code, .count = 1, .size = sizeof raw};
  int status = __real_pfm_get_os_event_encoding(name, levels, PFM_OS_NONE, &raw);
  argument->attr->type = CONTROLLER_TYPE;
  argument->attr->config = code;
  return status;
}

/* perf_event_open: a file that reads as the event would. */
long __wrap_syscall(long number, const struct perf_event_attr *attributes, pid_t process, int cpu) {
  bool follows_child = process == 0 && cpu == -1 && attributes->inherit && attributes->disabled &&
                       attributes->enable_on_exec && attributes->exclude_kernel;
  bool watches_socket = process == -1 && cpu >= 0 && !attributes->disabled &&
                        !attributes->exclude_kernel && !attributes->exclude_hv;
  if (number != __NR_perf_event_open ||
      !(attributes->type == CONTROLLER_TYPE ? watches_socket : follows_child))
    _exit(1);
  errno = kernel.refusal;
  if (kernel.refusal)
    return -1;
  uint64_t sample[] = {0, 100, kernel.running_percent};
  for (const struct answer *answer = kernel.answers; answer->code; answer++)
    if (answer->code == (attributes->config & 0xf0000ffff))
      sample[0] = answer->value;
  int file = memfd_create("event", 0);
  return pwrite(file, sample, sizeof sample, 0) < 0 ? -1 : file;
}
/* NOLINTEND(bugprone-reserved-identifier) */

struct result {
  struct pollyufc_counts counts;
  struct pollyufc_error flops_lack;
};

/* libpfm4 cannot forget a CPU, so each gets a process of its own. */
static struct result result_on(const char *pmu) {
  struct result *shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t child = fork();
  if (child == 0) {
    setenv("LIBPFM_FORCE_PMU", pmu, 1);
    if (!*kernel.host.cpuid)
      setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    struct pollyufc_counters *counters = pollyufc_counters_open(POLLYUFC_COUNTS_ALL);
    const char *lack = pollyufc_counters_lack(counters, POLLYUFC_COUNT_FLOPS);
    shared->counts = pollyufc_counters_read(counters);
    pollyufc_fail(&shared->flops_lack, "%s", lack ? lack : "");
    pollyufc_counters_close(counters);
    _exit(*kernel.host.cpuid && getenv("LIBPFM_ENCODE_INACTIVE"));
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
  struct result result = *shared;
  munmap(shared, sizeof *shared);
  return result;
}

static struct pollyufc_counts counts_on(const char *pmu, const struct answer *answers,
                                        uint64_t running_percent) {
  kernel.answers = answers;
  kernel.running_percent = running_percent;
  kernel.refusal = 0;
  return result_on(pmu).counts;
}

static const struct answer intel[] = {{0x03c7, 1},    {0x04c7, 10},   {0x20c7, 100},
                                      {0x40c7, 1000}, {0x412e, 1000}, {0}};

static void intel_flops_are_weighted_by_lanes(void **state) {
  (void)state;
  struct pollyufc_counts counts = counts_on("skx", intel, 100);
  assert_int_equal(counts.values[POLLYUFC_COUNT_FLOPS], 1 + 20 + 800 + 8000);
  assert_int_equal(counts.values[POLLYUFC_COUNT_DRAM_FILL_BYTES], 64000);
  assert_true(isnan(counts.values[POLLYUFC_COUNT_DRAM_BYTES]));
  assert_int_equal(counts_on("bdw_ep", intel, 100).values[POLLYUFC_COUNT_FLOPS], 1 + 20 + 800);
  assert_true(isnan(counts_on("hsw_ep", intel, 100).values[POLLYUFC_COUNT_FLOPS]));
}

static void intel_servers_have_every_count_of_a_core(void **state) {
  (void)state;
  static const char *const pmus[] = {"bdw_ep", "skx", "clx", "icx", "spr"};
  for (size_t i = 0; i < G_N_ELEMENTS(pmus); i++) {
    struct pollyufc_counts counts = counts_on(pmus[i], intel, 100);
    assert_int_equal(counts.values[POLLYUFC_COUNT_FLOPS], i == 0 ? 821 : 8821);
    assert_int_equal(counts.values[POLLYUFC_COUNT_DRAM_FILL_BYTES], 64000);
    for (unsigned count = POLLYUFC_COUNT_SLOTS; count < POLLYUFC_COUNT_KINDS; count++)
      if (isnan(counts.values[count]))
        fail_msg("%s lacks %s", pmus[i], pollyufc_count_name(count));
  }
}

static void zen_counts_flops_itself(void **state) {
  (void)state;
  static const struct answer zen[] = {{0x0f03, 42}, {0x1f03, 42}, {0}};
  assert_int_equal(counts_on("amd64_fam19h_zen3", zen, 100).values[POLLYUFC_COUNT_FLOPS], 42);
  assert_int_equal(counts_on("amd64_fam19h_zen4", zen, 100).values[POLLYUFC_COUNT_FLOPS], 42);
}

static void a_cpu_that_libpfm_lacks_takes_a_relatives_events(void **state) {
  (void)state;
  static const struct answer zen[] = {{0x1f03, 42}, {0}};
  kernel.host = (struct pollyufc_host){.cpuid = "GenuineIntel-6-CF"};
  assert_int_equal(counts_on("perf", intel, 100).values[POLLYUFC_COUNT_FLOPS], 8821);
  assert_int_equal(counts_on("spr", intel, 100).values[POLLYUFC_COUNT_FLOPS], 8821);
  kernel.host = (struct pollyufc_host){.cpuid = "AuthenticAMD-25-A0"};
  assert_int_equal(counts_on("perf", zen, 100).values[POLLYUFC_COUNT_FLOPS], 42);
  kernel.host = (struct pollyufc_host){.cpuid = "GenuineIntel-6-AF"};
  assert_true(isnan(counts_on("perf", intel, 100).values[POLLYUFC_COUNT_FLOPS]));
  kernel.host.cpuid[0] = 0;
}

static void memory_controllers_are_read_on_each_socket(void **state) {
  (void)state;
  static const struct answer controller[] = {{0x0304, 100}, {0x0c04, 10}, {0}};
  assert_true(isnan(counts_on("skx_unc_imc0", controller, 100).values[POLLYUFC_COUNT_DRAM_BYTES]));
  tree_write("bus/event_source/devices/uncore_imc_0", "cpumask", "0-1,28\n");
  assert_int_equal(counts_on("skx_unc_imc0", controller, 100).values[POLLYUFC_COUNT_DRAM_BYTES],
                   3 * 110 * 64);
}

static void shared_counters_are_scaled(void **state) {
  (void)state;
  struct pollyufc_counts counts = counts_on("skx", intel, 25);
  assert_int_equal(counts.values[POLLYUFC_COUNT_FLOPS], 4 * 8821);
  assert_true(counts.coverage[POLLYUFC_COUNT_FLOPS] == 0.25);
  assert_true(isnan(counts_on("skx", intel, 0).values[POLLYUFC_COUNT_FLOPS]));
}

static void shares_assert(struct pollyufc_counts counts) {
  struct pollyufc_topdown shares = pollyufc_counts_topdown(&counts);
  assert_int_equal(lround(100 * shares.retiring), 40);
  assert_int_equal(lround(100 * shares.frontend_bound), 20);
  assert_int_equal(lround(100 * shares.bad_speculation), 10);
  assert_int_equal(lround(100 * shares.backend_bound), 30);
}

static void topdown_shares_add_up(void **state) {
  (void)state;
  static const struct answer skylake[] = {{0x003c, 300}, {0x02c2, 480}, {0x019c, 240},
                                          {0x010e, 540}, {0x010d, 15},  {0}};
  static const struct answer sapphire[] = {
      {0x01a4, 1200}, {0x02c2, 480}, {0x019c, 240}, {0x02a4, 360}, {0}};
  static const struct answer genoa[] = {{0x0076, 200},      {0x00c1, 480},     {0x1000001a0, 240},
                                        {0x100001ea0, 300}, {0x1000060a0, 60}, {0}};
  shares_assert(counts_on("skx", skylake, 100));
  shares_assert(counts_on("spr", sapphire, 100));
  shares_assert(counts_on("amd64_fam19h_zen4", genoa, 100));
}

static void a_refusal_names_its_cause(void **state) {
  (void)state;
  kernel.refusal = EACCES;
  struct result result = result_on("skx");
  assert_non_null(strstr(result.flops_lack.message, "perf_event_paranoid at 2"));
  assert_true(isnan(result.counts.values[POLLYUFC_COUNT_FLOPS]));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(intel_flops_are_weighted_by_lanes),
      cmocka_unit_test(intel_servers_have_every_count_of_a_core),
      cmocka_unit_test(zen_counts_flops_itself),
      cmocka_unit_test(a_cpu_that_libpfm_lacks_takes_a_relatives_events),
      cmocka_unit_test(shared_counters_are_scaled),
      cmocka_unit_test(topdown_shares_add_up),
      TREE_TEST(memory_controllers_are_read_on_each_socket),
      cmocka_unit_test(a_refusal_names_its_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
