/* The actuator and its journal, on a mock tree whose writes can be made to fail or to be the last.
 */
#include "governor/repair.h"
#include "support/clock.h"
#include "test.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MIN_KHZ = 800000, MAX_KHZ = 2400000, DOMAIN_COUNT = 3 };

static struct pollyufc_state_dir dir;
static const struct pollyufc_endpoint endpoint;
static struct pollyufc_config config;
static struct pollyufc_actuator actuator;
static struct pollyufc_driver driver;
static int64_t now_ns;

static struct faults {
  int cause;          /* Of the failure of writes to the domains below. */
  unsigned domains;   /* A bit for each. */
  uint32_t clamp_khz; /* The device takes nothing lower. */
  int writes_left;    /* Before the crash; negative for none. */
} faults;
static jmp_buf crash;

static bool faulty_write(struct pollyufc_backend *backend, unsigned domain,
                         struct pollyufc_limits from, struct pollyufc_limits to) {
  if (faults.writes_left-- == 0)
    longjmp(crash, 1);
  errno = faults.cause;
  to.max_khz = MAX(to.max_khz, faults.clamp_khz);
  return !(faults.domains >> domain & 1) && pollyufc_sysfs_driver.write(backend, domain, from, to);
}

static void actuator_start(const char *folder) {
  struct pollyufc_error error;
  pollyufc_actuator_init(&actuator, &dir, &config);
  assert_true(pollyufc_actuator_discover(&actuator, POLLYUFC_BACKEND_SYSFS, folder,
                                         (struct pollyufc_limits){0}, &error));
  driver = pollyufc_sysfs_driver;
  driver.write = faulty_write;
  actuator.backend.driver = &driver;
}

static int rig_make(void **state) {
  if (scratch_make(state) != 0)
    return 1;
  for (unsigned i = 0; i < DOMAIN_COUNT; i++) {
    g_autofree char *folder =
        g_strdup_printf("%s/" POLLYUFC_UNCORE_FOLDER "/uncore%02u", (char *)*state, i);
    scratch_write(folder, "min_freq_khz", "800000\n");
    scratch_write(folder, "max_freq_khz", "2400000\n");
  }
  dir = (struct pollyufc_state_dir){
      .folder = *state, .name = "test", .folder_fd = open(*state, O_PATH | O_DIRECTORY)};
  config = pollyufc_config_default();
  faults = (struct faults){.writes_left = -1};
  now_ns = POLLYUFC_SECOND;
  actuator_start(*state);
  return 0;
}

/* As the kernel does for a process that dies. */
static void claims_close(void) {
  for (unsigned i = 0; i < DOMAIN_COUNT; i++)
    if (actuator.domains[i].claim_fd >= 0)
      close(actuator.domains[i].claim_fd);
  pollyufc_actuator_init(&actuator, &dir, &config);
}

static int rig_remove(void **state) {
  claims_close();
  close(dir.folder_fd);
  return scratch_remove(state);
}

static void steer(uint32_t khz, bool is_pinned, int64_t elapsed_ms) {
  struct pollyufc_limit_request request = {khz, is_pinned},
                                requests[DOMAIN_COUNT] = {request, request, request};
  now_ns += elapsed_ms * POLLYUFC_MS;
  pollyufc_actuator_steer(&actuator, requests, now_ns);
}

static struct pollyufc_limits limits(unsigned domain) {
  struct pollyufc_limits now;
  assert_true(pollyufc_sysfs_driver.read(&actuator.backend, domain, &now));
  return now;
}

static bool journal_exists(void) { return faccessat(dir.folder_fd, "test.journal", F_OK, 0) == 0; }

static void refused_write_names_its_cause_and_spares_the_others(void **state) {
  (void)state;
  const struct {
    int cause;
    const char *name;
  } cases[] = {{EPERM, "EPERM"}, {EROFS, "EROFS"}, {EINVAL, "EINVAL"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    faults = (struct faults){.cause = cases[i].cause, .domains = 1, .writes_left = -1};
    steer(1200000, false, 2000);
    assert_contains(actuator.domains[0].problem, cases[i].name);
    assert_int_equal(limits(0).max_khz, MAX_KHZ);
    assert_int_equal(limits(1).max_khz, 1200000);
    steer(0, false, 1);
    assert_false(journal_exists());
  }
}

static void failed_restore_stays_in_the_journal_and_is_tried_again(void **state) {
  (void)state;
  steer(1200000, false, 1);
  faults = (struct faults){.cause = EPERM, .domains = 1, .writes_left = -1};
  steer(0, false, 1);
  assert_contains(actuator.domains[0].problem, "cannot restore");
  assert_int_equal(limits(2).max_khz, MAX_KHZ);
  assert_true(journal_exists());
  faults.domains = 0;
  steer(0, false, 1000);
  assert_int_equal(limits(0).max_khz, MAX_KHZ);
  assert_string_equal(actuator.domains[0].problem, "");
  assert_false(journal_exists());
}

static void without_a_journal_there_is_no_cap(void **state) {
  scratch_write(*state, "test.draft/in-the-way", "");
  steer(1200000, false, 1);
  assert_contains(actuator.domains[0].problem, "cannot write the journal");
  assert_int_equal(limits(0).max_khz, MAX_KHZ);
}

static void value_that_the_device_adjusts_is_still_ours(void **state) {
  (void)state;
  faults.clamp_khz = 1500000;
  steer(1200000, false, 1);
  steer(1200000, false, 200);
  steer(0, false, 200);
  assert_int_equal(limits(0).max_khz, MAX_KHZ);
}

static void write_that_is_ignored_is_no_cap(void **state) {
  (void)state;
  faults.clamp_khz = MAX_KHZ;
  steer(1200000, false, 1);
  assert_contains(actuator.domains[0].problem, "does not keep the value");
  assert_int_equal(actuator.domains[0].current.max_khz, MAX_KHZ);
  assert_false(journal_exists());
}

static void crash_before_any_write_is_repaired(void **state) {
  for (volatile int count = 0; count <= 4 * DOMAIN_COUNT; count++) {
    faults.writes_left = count;
    if (setjmp(crash) == 0) {
      steer(1200000, false, 100);
      steer(1900000, true, 100);
      steer(900000, true, 100);
      steer(0, false, 100);
    }
    claims_close();
    assert_int_equal(pollyufc_actuator_repair(&actuator, &endpoint),
                     count < 4 * DOMAIN_COUNT ? POLLYUFC_REPAIR_DONE : POLLYUFC_REPAIR_NEEDLESS);
    actuator_start(*state);
    for (unsigned i = 0; i < DOMAIN_COUNT; i++) {
      assert_int_equal(limits(i).min_khz, MIN_KHZ);
      assert_int_equal(limits(i).max_khz, MAX_KHZ);
    }
    assert_false(journal_exists());
  }
}

/* Whatever is requested, no second has more changes than the rate, and no request waits for a rise.
 */
static void rate_holds_and_rises_never_wait(void **state) {
  (void)state;
  struct pollyufc_error error;
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  for (unsigned rate = 2; rate <= 200; rate *= 10) {
    config.max_changes_per_second = rate;
    assert_true(pollyufc_actuator_discover(&actuator, POLLYUFC_BACKEND_SIMULATE, "",
                                           (struct pollyufc_limits){MIN_KHZ, MAX_KHZ}, &error));
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof now_ns);
    const uint32_t *khz = &actuator.backend.domains[0].last_written.max_khz;
    now_ns += 2 * POLLYUFC_SECOND;
    for (unsigned i = 0; i < 20000; i++) {
      uint32_t before_khz = *khz, request_khz = g_rand_int_range(random, 8, 25) * 100000;
      steer(request_khz, false, g_rand_int_range(random, 0, 4));
      assert_in_range(*khz, request_khz, MAX_KHZ);
      if (*khz != before_khz)
        g_array_append_val(times, now_ns);
    }
    assert_true(times->len > 10 * rate);
    for (unsigned i = rate; i < times->len; i++)
      assert_true(g_array_index(times, int64_t, i) - g_array_index(times, int64_t, i - rate) >=
                  POLLYUFC_SECOND);
  }
}

static void journal_of_an_earlier_boot_is_discarded(void **state) {
  (void)state;
  g_strlcpy(actuator.journal.boot_id, "earlier", sizeof actuator.journal.boot_id);
  steer(1200000, false, 1);
  claims_close();
  assert_int_equal(pollyufc_actuator_repair(&actuator, &endpoint), POLLYUFC_REPAIR_NEEDLESS);
  assert_false(journal_exists());
}

/* Journals that users have on disk must open in every later release. */
static void journal_of_version_1_reads_and_no_part_of_it_does(void **state) {
  (void)state;
  static const char text[] =
      "pollyufc-journal 1\nboot b\nbackend msr\nrange 1 2\nroot /a b\n"
      "domain package_00_die_00 found 800000 2400000 before 3 4 after 5 6\nend 05424091a3847204\n";
  static struct pollyufc_journal journal;
  struct pollyufc_error error;
  for (size_t length = 0; length < strlen(text); length++)
    assert_int_equal(pollyufc_journal_parse(text, length, &journal, &error),
                     POLLYUFC_JOURNAL_DAMAGED);
  assert_int_equal(pollyufc_journal_parse(text, strlen(text), &journal, &error),
                   POLLYUFC_JOURNAL_SOUND);
  assert_string_equal(journal.root, "/a b");
  assert_int_equal(journal.backend, POLLYUFC_BACKEND_MSR);
  assert_int_equal(journal.entries[0].found.max_khz, MAX_KHZ);
  assert_int_equal(journal.entries[0].after.min_khz, 5);
}

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_make, rig_remove)

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(refused_write_names_its_cause_and_spares_the_others),
      RIG_TEST(failed_restore_stays_in_the_journal_and_is_tried_again),
      RIG_TEST(without_a_journal_there_is_no_cap),
      RIG_TEST(value_that_the_device_adjusts_is_still_ours),
      RIG_TEST(write_that_is_ignored_is_no_cap),
      RIG_TEST(crash_before_any_write_is_repaired),
      RIG_TEST(rate_holds_and_rises_never_wait),
      RIG_TEST(journal_of_an_earlier_boot_is_discarded),
      cmocka_unit_test(journal_of_version_1_reads_and_no_part_of_it_does),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
