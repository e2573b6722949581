/* Which CPUs a job has, on trees of control groups as Linux and Slurm make them. */
#include "governor/cover.h"
#include "governor/procfs.h"
#include "support/clock.h"
#include "test.h"

#include <sys/wait.h>
#include <unistd.h>

#define SLURM "system.slice/slurmstepd.scope"

static struct pollyufc_backend backend;
static struct pollyufc_job job;

/* Under version 2 a group that inherits has an empty cpuset.cpus. */
static void group_write(const char *root, const char *group, const char *set,
                        const char *effective) {
  g_autofree char *folder = g_build_filename(root, "fs/cgroup", group, NULL);
  scratch_write(folder, "cpuset.cpus", set);
  scratch_write(
      folder, g_str_has_prefix(group, "cpuset") ? "cpuset.effective_cpus" : "cpuset.cpus.effective",
      effective);
}

/* NULL stands for the process's affinity. */
static void assert_job(const char *root, const char *lines, const char *list, bool is_batch) {
  g_strlcpy(backend.root, root, sizeof backend.root);
  scratch_write(root, "proc/self/cgroup", lines);
  pollyufc_job_read(&job, getpid(), &backend);
  struct pollyufc_cpus expected = job.affinity;
  assert_true(!list || pollyufc_cpus_parse(list, &expected));
  assert_memory_equal(&job.cpus, &expected, sizeof expected);
  assert_int_equal(job.has_batch_cpuset, is_batch);
}

static void inherited_cpuset_owns_nothing(void **state) {
  group_write(*state, "", "", "0-4095\n");
  group_write(*state, "user.slice", "\n", "0-4095\n");
  group_write(*state, "machine.slice", "0-2047\n", "0-2047\n");
  group_write(*state, "machine.slice/a.scope", "\n", "0-2047\n");
  group_write(*state, SLURM "/job_7", "\n", "0-4095\n");
  group_write(*state, "cpuset", "0-4095\n", "0-4095\n");
  group_write(*state, "cpuset/docker", "0-4095\n", "0-4095\n");
  static const char *const groups[] = {"0::/\n",
                                       "0::/user.slice\n",
                                       "0::/user.slice/user-7.slice/session-1.scope\n",
                                       "0::/machine.slice/a.scope\n",
                                       "0::/user.slice/../machine.slice\n",
                                       "3:cpuset:/\n0::/machine.slice\n",
                                       "3:cpuset:/docker\n"};
  for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
    assert_job(*state, groups[i], NULL, false);
  assert_job(*state, "0::/" SLURM "/job_7/step_0/user/task_0\n", NULL, false);
}

static void container_has_its_cpuset_but_not_alone(void **state) {
  group_write(*state, "a.scope", "8-99\n", "8-63\n");
  group_write(*state, "cpuset/docker", "0-63\n", "0-63\n");
  group_write(*state, "cpuset/docker/b", "4-7\n", "4-7\n");
  group_write(*state, "user.slice/job_1", "0-63\n", "0-63\n");
  assert_job(*state, "0::/a.scope\n", "8-63", false);
  assert_job(*state, "0::/user.slice/job_1\n", "0-63", false);
  assert_job(*state, "4:cpu,cpuset,cpuacct:/docker/b\n0::/a.scope\n", "4-7", false);
}

static void task_has_its_jobs_cpus_and_the_reserved_ones(void **state) {
  group_write(*state, SLURM "/job_7", "0-29\n", "0-29\n");
  group_write(*state, SLURM "/job_7/step_0/user", "0-3\n", "0-3\n");
  group_write(*state, SLURM "/sEKNKTV3WPV500", "2-29\n", "2-29\n");
  static const char task[] = "0::/" SLURM "/job_7/step_0/user/task_1\n";
  assert_job(*state, task, "0-29", true);
  assert_job(*state, "0::/" SLURM "/sEKNKTV3WPV500/step_batch/user/task_0\n", "2-29", true);
  group_write(*state, "system.slice/slurmd.service", "30-31\n", "30-31\n");
  assert_job(*state, task, "0-31", true);
  group_write(*state, "system.slice/slurmd.service", "0-61\n", "0-61\n"); /* SlurmdOffSpec */
  assert_job(*state, task, "0-29", true);
  group_write(*state, "cpuset/slurm/uid_1007/job_8", "1-15\n", "1-15\n");
  group_write(*state, "cpuset/slurm/system", "0\n", "0\n");
  assert_job(*state, "6:freezer:/\n3:cpuset:/slurm/uid_1007/job_8/step_2\n0::/\n", "0-15", true);
  group_write(*state, "cpuset/pod/slurm_n1/uid_0/job_9", "2-7\n", "2-7\n");
  group_write(*state, "cpuset/pod/slurm_n1/system", "1\n", "1\n");
  assert_job(*state, "3:cpuset:/pod/slurm_n1/uid_0/job_9/step_batch\n", "1-7", true);
}

/* Two sockets of eight CPUs, with a NUMA node each. */
static struct pollyufc_census census_take(const char *root) {
  struct pollyufc_census census = {0};
  backend.domain_count = 2;
  pollyufc_cpus_parse("0-7", &backend.domains[0].cpus);
  pollyufc_cpus_parse("8-15", &backend.domains[1].cpus);
  scratch_write(root, "devices/system/node/node0/cpulist", "0-7\n");
  scratch_write(root, "devices/system/node/node1/cpulist", "8-15\n");
  pollyufc_census_take(&census, &job.parent, &backend, 1);
  return census;
}

static bool job_is_exclusive(const char *root) {
  struct pollyufc_census census = census_take(root);
  return pollyufc_census_is_exclusive(&census, &job);
}

static void oversubscribed_job_is_not_exclusive(void **state) {
  group_write(*state, SLURM "/job_7", "0-7\n", "0-7\n");
  group_write(*state, SLURM "/job_8", "8-15\n", "8-15\n");
  group_write(*state, SLURM "/job_9", "12-15\n", "12-15\n");
  group_write(*state, SLURM "/system", "\n", "0-15\n");
  assert_job(*state, "0::/" SLURM "/job_7/step_0/user/task_0\n", "0-7", true);
  assert_true(job_is_exclusive(*state));
  group_write(*state, SLURM "/sEKNKTV3WPV500", "7\n", "7\n");
  assert_false(job_is_exclusive(*state));

  group_write(*state, "cpuset/slurm/uid_1007/job_7", "0-7\n", "0-7\n");
  group_write(*state, "cpuset/slurm/uid_1007", "0-15\n", "0-15\n");
  group_write(*state, "cpuset/slurm/system", "0-15\n", "0-15\n");
  assert_job(*state, "3:cpuset:/slurm/uid_1007/job_7/step_0\n", "0-7", true);
  assert_true(job_is_exclusive(*state));
  group_write(*state, "cpuset/slurm/uid_1008/job_8", "0-1\n", "0-1\n");
  assert_false(job_is_exclusive(*state));
}

static void memory_of_a_job_on_the_other_socket_is_found(void **state) {
  static const struct {
    const char *text;
    uint64_t domains;
  } cases[] = {{"anon N0=2000000000 N1=6000000000\nfile N0=0 N1=0\n", 1},
               {"anon N0=200000000 N1=6000000000\nfile N0=9000000000 N1=0\n", 0},
               {"anon N0=800000 N1=4096\nfile N0=0 N1=0\n", 0}};
  group_write(*state, SLURM "/job_7", "0-7\n", "0-7\n");
  group_write(*state, SLURM "/job_8", "8-15\n", "8-15\n");
  assert_job(*state, "0::/" SLURM "/job_7/step_0/user/task_0\n", "0-7", true);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    scratch_write(*state, "fs/cgroup/" SLURM "/job_8/memory.numa_stat", cases[i].text);
    assert_int_equal(census_take(*state).remote_domains, cases[i].domains);
  }
  group_write(*state, "cpuset/slurm/uid_1007/job_7", "0-7\n", "0-7\n");
  scratch_write(*state, "fs/cgroup/memory/slurm/uid_1007/job_7/memory.numa_stat",
                "anon=0 N0=0 N1=0\nhierarchical_anon=90000 N0=50000 N1=40000\n");
  assert_job(*state, "3:cpuset:/slurm/uid_1007/job_7/step_0\n", "0-7", true);
  assert_int_equal(census_take(*state).remote_domains, 2);
}

/* A quarter of a second each, with the errors of whole ticks, which cancel. Returns when it
 * changed. */
static unsigned readings_until_change(struct pollyufc_neighbours *neighbours, unsigned cpu_count,
                                      double busy_cpus) {
  bool before = neighbours->are_idle;
  int64_t period_ns = 250 * POLLYUFC_MS, error_ns = (cpu_count > 2 ? 80 : 20) * POLLYUFC_MS;
  for (unsigned i = 1; i <= 100; i++) {
    pollyufc_neighbours_observe(
        neighbours, cpu_count,
        (int64_t)(busy_cpus * (double)period_ns) + (i % 2 ? error_ns : -error_ns), period_ns);
    if (neighbours->are_idle != before)
      return i;
  }
  return 0;
}

static void one_busy_neighbour_is_noticed_and_a_systems_noise_is_not(void **state) {
  (void)state;
  for (unsigned cpu_count = 2; cpu_count <= 128; cpu_count *= 64) {
    struct pollyufc_neighbours neighbours = {0};
    assert_int_equal(readings_until_change(&neighbours, cpu_count, 1), 0);
    assert_in_range(readings_until_change(&neighbours, cpu_count, 0.1), 1, 4);
    assert_int_equal(readings_until_change(&neighbours, cpu_count, 0.2), 0);
    assert_in_range(readings_until_change(&neighbours, cpu_count, 1), 1, 4);
  }
}

static bool is_that_one(const void *apart, pid_t pid) { return *(const pid_t *)apart == pid; }

/* A sweep's program is its child, and no neighbour. */
static void descendants_time_is_the_tenants(void **state) {
  (void)state;
  g_autofree char *children = g_strdup_printf("/proc/self/task/%d/children", getpid());
  if (access(children, R_OK) != 0)
    skip();
  pid_t nobody = 0, child = fork();
  if (child == 0) {
    /* Reading this clock lets the scheduler switch between ticks, which then miss the process. */
    while (pollyufc_clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) < 100 * POLLYUFC_MS)
      for (volatile int work = 0; work < 10000000; work++)
        ;
    _exit(0);
  }
  siginfo_t ending;
  assert_int_equal(waitid(P_PID, child, &ending, WEXITED | WNOWAIT), 0);
  int64_t own_ns = pollyufc_procfs_family_ns(getpid(), is_that_one, &child);
  for (unsigned is_reaped = 0; is_reaped < 2; is_reaped++) {
    assert_in_range(pollyufc_procfs_family_ns(getpid(), is_that_one, &nobody) - own_ns,
                    70 * POLLYUFC_MS, 170 * POLLYUFC_MS);
    waitpid(child, NULL, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(inherited_cpuset_owns_nothing),
      SCRATCH_TEST(container_has_its_cpuset_but_not_alone),
      SCRATCH_TEST(task_has_its_jobs_cpus_and_the_reserved_ones),
      SCRATCH_TEST(oversubscribed_job_is_not_exclusive),
      SCRATCH_TEST(memory_of_a_job_on_the_other_socket_is_found),
      cmocka_unit_test(descendants_time_is_the_tenants),
      cmocka_unit_test(one_busy_neighbour_is_noticed_and_a_systems_noise_is_not),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
