/* The back ends on mock trees. HSMP's firmware is played by a wrapper around ioctl. */
#include "governor/backend/hsmp.h"
#include "governor/procfs.h"
#include "governor/repair.h"
#include "support/clock.h"
#include "test.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_include(<asm/amd_hsmp.h>)
#include <asm/amd_hsmp.h>
_Static_assert(POLLYUFC_HSMP_IOCTL == HSMP_IOCTL_CMD, "the request differs from Linux's");
_Static_assert(offsetof(struct pollyufc_hsmp_message, socket) ==
                   offsetof(struct hsmp_message, sock_ind),
               "the message differs from Linux's");
#endif

static const struct pollyufc_limits range = {1200000, 2000000};
static struct pollyufc_backend backend;
static struct pollyufc_error error;

static struct firmware {
  uint32_t protocol; /* 0 if HSMP is off. */
  uint32_t ranges[2];
  bool has_query; /* Linux's table has a response for the range message, and the CPU knows it. */
  bool is_fixed;  /* The BIOS keeps the fabric in state 0. */
} firmware;

/* The checks of Linux's hsmp_ioctl and validate_message, and then the firmware's. */
static int firmware_check(int fd, const struct pollyufc_hsmp_message *message) {
  bool is_range = message->id == 0x22;
  unsigned most_responses = is_range ? firmware.has_query : message->id == 0x0F ? 2 : 1;
  if (is_range && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
    return EPERM;
  if (message->argument_count != is_range || message->response_count > most_responses ||
      (!is_range && message->response_count != most_responses))
    return EINVAL;
  if (message->socket > 1)
    return ENODEV;
  if (firmware.protocol == 0)
    return ETIMEDOUT;
  return is_range && (firmware.protocol < 5 || firmware.protocol == 6) ? ENOMSG : 0;
}

int firmware_ioctl(int fd, unsigned long request,
                   struct pollyufc_hsmp_message *message) __asm__("__wrap_ioctl");

int firmware_ioctl(int fd, unsigned long request, struct pollyufc_hsmp_message *message) {
  assert_int_equal(request, POLLYUFC_HSMP_IOCTL);
  errno = firmware_check(fd, message);
  if (errno != 0)
    return -1;
  uint32_t *states = &firmware.ranges[message->socket];
  if (message->id == 0x03)
    message->words[0] = firmware.protocol;
  else if (message->id == 0x0F)
    message->words[0] = 1800 - 200 * (firmware.is_fixed ? 0 : *states & 0xff);
  else if (message->response_count)
    message->words[0] = *states;
  else
    *states = message->words[0];
  return 0;
}

/* CPUs 0 to 5: two dies in package 0, and one in package 1. */
static void topology_write(const char *root) {
  static const char *const packages[] = {"0", "0", "0", "0", "1", "1"};
  static const char *const dies[] = {"0", "0", "1", "1", "2", "2"};
  for (unsigned cpu = 0; cpu < G_N_ELEMENTS(dies); cpu++) {
    g_autofree char *folder = g_strdup_printf("%s/devices/system/cpu/cpu%u/topology", root, cpu);
    scratch_write(folder, "physical_package_id", packages[cpu]);
    scratch_write(folder, "die_id", dies[cpu]);
  }
}

static void assert_domain(unsigned index, const char *name, uint64_t cpus) {
  assert_string_equal(backend.domains[index].name, name);
  assert_int_equal(backend.domains[index].cpus.sets[0].__bits[0], cpus);
  assert_false(backend.domains[index].is_everywhere);
}

static void sysfs_dies_get_their_cpus(void **state) {
  topology_write(*state);
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/package_00_die_01/max_freq_khz", "1");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/package_01_die_00/max_freq_khz", "1");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/power/control", "auto");
  assert_true(pollyufc_backend_open(&backend, POLLYUFC_BACKEND_AUTO, *state, range, &error));
  assert_int_equal(backend.domain_count, 2);
  assert_domain(0, "package_00_die_01", 0x0c);
  assert_domain(1, "package_01_die_00", 0x30);
}

static void sysfs_clusters_get_their_packages_cpus(void **state) {
  topology_write(*state);
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/package_00_die_00/max_freq_khz", "1");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore00/package_id", "0\n");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore01/agent_types", "io \n");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore00/agent_types", "core cache memory\n");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore04/agent_types", "core cache\n");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore100/agent_types", "memory\n");

  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore04/package_id", "1\n");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore100/max_freq_khz", "1");
  assert_true(pollyufc_backend_open(&backend, POLLYUFC_BACKEND_SYSFS, *state, range, &error));
  assert_int_equal(backend.domain_count, 3);
  assert_domain(0, "uncore00", 0x0f);
  assert_domain(1, "uncore04", 0x30);
  assert_domain(2, "uncore100", 0x3f);
}

static void sysfs_clusters_of_unknown_kind_are_left_alone(void **state) {
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore00/max_freq_khz", "1");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore00/domain_id", "2\n");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore01/domain_id", "3\n");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore02/domain_id", "4\n");
  static const struct {
    const char *alias;
    unsigned domain_count;
  } cpus[] = {{"cpu:type:x86,ven0000fam0013mod0001:feature:,00AD\n", 0},
              {"cpu:type:x86,ven0000fam0006mod00AF:feature:,0000\n", 1},
              {"cpu:type:x86,ven0000fam0006mod00AD:feature:,0000\n", 1}};
  for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
    scratch_write(*state, "devices/system/cpu/modalias", cpus[i].alias);
    pollyufc_backend_open(&backend, POLLYUFC_BACKEND_SYSFS, *state, range, &error);
    assert_int_equal(backend.domain_count, cpus[i].domain_count);
    assert_int_equal(pollyufc_backend_has_domain(&backend, "uncore00"), cpus[i].domain_count);
  }
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore01/agent_types", "accelerator\n");
  scratch_write(*state, POLLYUFC_UNCORE_FOLDER "/uncore02/agent_types", "core cache\n");
  assert_true(pollyufc_backend_open(&backend, POLLYUFC_BACKEND_SYSFS, *state, range, &error));
  assert_int_equal(backend.domain_count, 1);
  assert_true(pollyufc_backend_has_domain(&backend, "uncore02"));
}

static void register_write(const char *root, const char *device, uint64_t value) {
  scratch_write(root, device, "");
  g_autofree char *path = g_build_filename(root, device, NULL);
  int fd = open(path, O_WRONLY);
  assert_int_equal(pwrite(fd, &value, sizeof value, 0x620), sizeof value);
  close(fd);
}

static void msr_takes_a_cpu_of_each_die_and_explains_a_lack(void **state) {
  topology_write(*state);
  assert_false(pollyufc_backend_open(&backend, POLLYUFC_BACKEND_MSR, *state, range, &error));
  assert_contains(error.message, "no uncore control");
  scratch_write(*state, "dev/cpu/0/msr", "");
  assert_false(pollyufc_backend_open(&backend, POLLYUFC_BACKEND_MSR, *state, range, &error));
  assert_contains(error.message, "this CPU has no uncore ratio limit");
  register_write(*state, "dev/cpu/0/msr", 0x0c1e);
  register_write(*state, "dev/cpu/2/msr", 0x0c1e);
  register_write(*state, "dev/cpu/4/msr_safe", 0x0818);
  assert_false(pollyufc_backend_open(&backend, POLLYUFC_BACKEND_AUTO, *state, range, &error));
  assert_true(pollyufc_backend_open(&backend, POLLYUFC_BACKEND_MSR, *state, range, &error));
  assert_domain(2, "package_01_die_02", 0x30);
  struct pollyufc_limits limits;
  assert_true(backend.driver->read(&backend, 2, &limits));
  assert_int_equal(limits.min_khz, 800000);
  assert_int_equal(limits.max_khz, 2400000);
}

static void hsmp_explains_what_it_cannot_do(void **state) {
  scratch_write(*state, "dev/hsmp", "");
  static const struct {
    uint32_t protocol;
    const char *reason;
  } cases[] = {{0, "off in the BIOS"}, {4, "not cap it"}, {6, "MI300A"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    firmware.protocol = cases[i].protocol;
    assert_false(pollyufc_backend_open(&backend, POLLYUFC_BACKEND_AUTO, *state, range, &error));
    assert_contains(error.message, cases[i].reason);
  }
}

/* Caps both sockets, and lets a second actuator repair after the first. */
static void hsmp_cap_and_repair(const char *root, enum pollyufc_backend_kind kind) {
  static struct pollyufc_actuator actuator;
  struct pollyufc_config config = pollyufc_config_default();
  struct pollyufc_state_dir dir = {.folder = root, .name = "test", .folder_fd = open(root, O_PATH)};
  topology_write(root);
  scratch_write(root, "dev/hsmp", "");
  pollyufc_actuator_init(&actuator, &dir, &config);
  assert_true(pollyufc_actuator_discover(&actuator, kind, root, range, &error));
  assert_int_equal(actuator.backend.domain_count, 2);
  const struct pollyufc_limit_request requests[] = {{.cap_khz = 1300000}, {.cap_khz = 1200000}};
  pollyufc_actuator_steer(&actuator, requests, 1);
  assert_int_equal(firmware.ranges[0], 0x0201);
  assert_int_equal(firmware.ranges[1], 0x0202);
  close(actuator.domains[0].claim_fd);
  close(actuator.domains[1].claim_fd);
  pollyufc_actuator_init(&actuator, &dir, &config);
  assert_int_equal(pollyufc_actuator_repair(&actuator, &(struct pollyufc_endpoint){0}),
                   POLLYUFC_REPAIR_DONE);
  close(dir.folder_fd);
}

static void hsmp_restores_the_range_that_it_found(void **state) {
  firmware = (struct firmware){7, {0x0200, 0x0201}, .has_query = true};
  hsmp_cap_and_repair(*state, POLLYUFC_BACKEND_AUTO);
  assert_int_equal(firmware.ranges[0], 0x0200);
  assert_int_equal(firmware.ranges[1], 0x0201);
}

static void hsmp_that_cannot_be_read_restores_the_whole_range(void **state) {
  for (uint32_t protocol = 5; protocol <= 7; protocol += 2) {
    firmware = (struct firmware){.protocol = protocol, .ranges = {0x0200, 0x0200}};
    hsmp_cap_and_repair(*state, POLLYUFC_BACKEND_AUTO);
    assert_int_equal(firmware.ranges[0], 0x0200);
    assert_int_equal(firmware.ranges[1], 0x0200);
  }
}

static void hsmp_cap_without_effect_is_withdrawn(void **state) {
  static struct pollyufc_actuator actuator;
  struct pollyufc_config config = pollyufc_config_default();
  struct pollyufc_state_dir dir = {
      .folder = *state, .name = "test", .folder_fd = open(*state, O_PATH)};
  const struct pollyufc_limit_request request = {.cap_khz = 1200000};
  scratch_write(*state, "dev/hsmp", "");
  for (unsigned is_fixed = 0; is_fixed < 2; is_fixed++) {
    firmware = (struct firmware){.protocol = 5, .ranges = {0x0200}, .is_fixed = is_fixed};
    pollyufc_actuator_init(&actuator, &dir, &config);
    assert_true(
        pollyufc_actuator_discover(&actuator, POLLYUFC_BACKEND_AUTO, *state, range, &error));
    for (int64_t second = 1; second < 5; second++)
      pollyufc_actuator_steer(&actuator, &request, second * POLLYUFC_SECOND);
    assert_int_equal(firmware.ranges[0], is_fixed ? 0x0200 : 0x0202);
    assert_int_equal(strstr(actuator.domains[0].problem, "BIOS") != NULL, is_fixed);
    assert_true(pollyufc_actuator_restore(&actuator));
  }
  close(dir.folder_fd);
}

/* Of a child that sleeps. */
static bool groups_are_frozen(const char *root, const char *lines) {
  scratch_write(root, "proc/self/cgroup", lines);
  pid_t child = fork();
  if (child == 0)
    pause();
  while (pollyufc_procfs_is_runnable(child))
    usleep(1000);
  bool is_frozen = pollyufc_procfs_is_stopped(child, root);
  kill(child, SIGKILL);
  waitpid(child, NULL, 0);
  return is_frozen;
}

static void frozen_groups_are_seen_under_both_versions(void **state) {
  scratch_write(*state, "fs/cgroup/job_7/cgroup.events", "populated 1\nfrozen 1\n");
  scratch_write(*state, "fs/cgroup/job_8/cgroup.events", "populated 1\nfrozen 0\n");
  scratch_write(*state, "fs/cgroup/freezer/job_7/freezer.state", "THAWED\n");
  scratch_write(*state, "fs/cgroup/freezer/job_8/freezer.state", "FROZEN\n");
  assert_true(groups_are_frozen(*state, "0::/job_7"));
  assert_true(groups_are_frozen(*state, "7:cpuset:/job_7\n6:freezer:/job_8\n0::/"));
  assert_false(groups_are_frozen(*state, "7:cpuset:/job_8\n6:freezer:/job_7\n0::/job_8"));
  assert_false(groups_are_frozen(*state, "0::/job_8/../job_7\n\nnonsense"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(sysfs_dies_get_their_cpus),
      SCRATCH_TEST(sysfs_clusters_get_their_packages_cpus),
      SCRATCH_TEST(sysfs_clusters_of_unknown_kind_are_left_alone),
      SCRATCH_TEST(msr_takes_a_cpu_of_each_die_and_explains_a_lack),
      SCRATCH_TEST(hsmp_explains_what_it_cannot_do),
      SCRATCH_TEST(hsmp_restores_the_range_that_it_found),
      SCRATCH_TEST(hsmp_that_cannot_be_read_restores_the_whole_range),
      SCRATCH_TEST(hsmp_cap_without_effect_is_withdrawn),
      SCRATCH_TEST(frozen_groups_are_seen_under_both_versions),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
