#include "fakes.h"

#include "client/link.h"
#include "client/thread.h"
#include "model/traffic/traffic.h"
#include "support/memory.h"

#include <math.h>
#include <string.h>
#include <time.h>

struct fake fake = {.now_ns = INT64_C(1) << 40};

enum { KEPT_CHANGES = 256, RISE_NS = 3000000, FALL_NS = 11000000 };

static struct {
  uint32_t wanted_khz;
  int64_t wanted_ns;
  uint32_t change_count;
  struct pollyufc_link_change changes[KEPT_CHANGES];
} governor;

int64_t fake_governor_step(void) {
  uint32_t khz = fake.now_ns < fake.until_ns ? fake.request_khz : 0;
  khz = khz && khz < fake.floor_khz ? fake.floor_khz : khz;
  if (khz != governor.wanted_khz)
    governor.wanted_ns = fake.now_ns;
  governor.wanted_khz = khz;
  bool rises = fake.applied_khz && khz > fake.applied_khz;
  khz = khz == POLLYUFC_NO_CAP ? 0 : khz;
  int64_t due_ns = governor.wanted_ns + (rises ? RISE_NS : FALL_NS);
  if (khz != fake.applied_khz && fake.now_ns >= due_ns) {
    fake.applied_khz = khz;
    governor.changes[governor.change_count++ % KEPT_CHANGES] =
        (struct pollyufc_link_change){fake.now_ns, khz};
  }
  int64_t next_ns = governor.wanted_khz ? fake.until_ns : INT64_MAX;
  return (khz != fake.applied_khz && due_ns < next_ns ? due_ns : next_ns) - fake.now_ns;
}

void fake_thread_reset(void) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  fake.request_khz = fake.applied_khz = fake.neighbour_threads = 0;
  fake.floor_khz = governor.change_count = 0;
  if (!thread->mix.outside)
    return;
  const struct pollyufc_cost_curve *outside = thread->mix.outside;
  memset(&thread->mix, 0, sizeof thread->mix);
  pollyufc_mix_init(&thread->mix, thread->mix_machine, outside);
  thread->window = (struct pollyufc_window){0};
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  int64_t now_ns = fake.now_ns - (clock == CLOCK_PROCESS_CPUTIME_ID ? fake.stolen_ns : 0) +
                   (clock == CLOCK_THREAD_CPUTIME_ID ? fake.hidden_ns : 0);
  fake.clock_reads++;
  if (clock == CLOCK_PROCESS_CPUTIME_ID && fake.stall_ns) {
    fake.now_ns += fake.stall_ns;
    fake.stolen_ns += fake.stall_ns;
  }
  *time = (struct timespec){now_ns / 1000000000, now_ns % 1000000000};
  return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

struct pollyufc_summary {
  char phases[POLLYUFC_MAX_PHASES + 1];
};

struct pollyufc_summary *pollyufc_summary_read(const uint8_t *bytes, size_t byte_count,
                                               struct pollyufc_error *error) {
  (void)error;
  return memcpy(pollyufc_allocate(sizeof(struct pollyufc_summary)), bytes, byte_count);
}

void pollyufc_summary_free(struct pollyufc_summary *summary) { pollyufc_free(summary); }

unsigned pollyufc_summary_size_count(const struct pollyufc_summary *summary) {
  (void)summary;
  return FAKE_SIZES;
}

unsigned pollyufc_summary_phase_count(const struct pollyufc_summary *summary) {
  return strlen(summary->phases);
}

unsigned pollyufc_summary_statement_count(const struct pollyufc_summary *summary) {
  return strlen(summary->phases);
}

unsigned pollyufc_summary_statement_phase(const struct pollyufc_summary *summary,
                                          unsigned statement) {
  (void)summary;
  return statement;
}

bool pollyufc_summary_statement_starts_phase(const struct pollyufc_summary *summary,
                                             unsigned statement) {
  (void)summary;
  (void)statement;
  return false;
}

static double operations(const int64_t *sizes) {
  return fmax(0, (double)sizes[1] - (double)sizes[0]);
}

double pollyufc_traffic_bound_operations(const struct pollyufc_summary *summary,
                                         const int64_t *sizes) {
  fake.bounds++;
  return operations(sizes) * strlen(summary->phases);
}

struct pollyufc_bound_trends pollyufc_traffic_bound_trends(const struct pollyufc_summary *summary) {
  (void)summary;
  return (struct pollyufc_bound_trends){.rising = 2, .falling = 1};
}

bool pollyufc_traffic_estimate(const struct pollyufc_summary *summary,
                               const struct pollyufc_execution *execution,
                               const struct pollyufc_hierarchy *hierarchy,
                               struct pollyufc_work *statements) {
  fake.evaluations++;
  fake.warm_arrays = execution->warm_arrays;
  if (fake.hides_evaluations)
    fake.hidden_ns += FAKE_EVALUATION_NS;
  else
    fake.now_ns += FAKE_EVALUATION_NS;
  double count = operations(execution->sizes);
  for (unsigned i = 0; summary->phases[i]; i++) {
    statements[i] =
        (struct pollyufc_work){.instances = count, .flops = count, .threads = execution->threads};
    for (unsigned level = 0; summary->phases[i] == 'b' && level < hierarchy->level_count; level++)
      statements[i].caches[level].misses = count / 8;
  }
  return true;
}

bool pollyufc_link_is_possible(enum pollyufc_backend_kind kind, struct pollyufc_error *error) {
  (void)error;
  (void)kind;
  return true;
}

bool pollyufc_link_open(enum pollyufc_backend_kind kind, uint32_t min_khz, uint32_t max_khz,
                        struct pollyufc_error *error) {
  (void)kind;
  (void)error;
  return min_khz < max_khz;
}

bool pollyufc_link_blames_folder(enum pollyufc_backend_kind kind, struct pollyufc_error *error) {
  (void)kind;
  (void)error;
  return false;
}

bool pollyufc_link_request(uint32_t cap_khz, int64_t until_ns) {
  fake.until_ns = until_ns;
  fake.request_hash = 31 * fake.request_hash + cap_khz;
  fake.requests++;
  fake.request_khz = cap_khz;
  if (!fake.is_slow)
    fake.applied_khz = cap_khz == POLLYUFC_NO_CAP ? 0 : cap_khz;
  return false;
}

bool pollyufc_link_release(void) {
  fake.request_khz = 0;
  return false;
}

bool pollyufc_link_wait(int thread_id, int64_t from_ns) {
  fake.wait_ns = from_ns;
  return !thread_id;
}

bool pollyufc_link_end_wait(int64_t waited_ns) {
  fake.wait_ns = 0;
  fake.until_ns += waited_ns;
  return false;
}

void pollyufc_link_note_team(uint32_t threads) { (void)threads; }

void pollyufc_link_describe(uint32_t job_khz, bool is_rank) {
  (void)job_khz;
  (void)is_rank;
}

bool pollyufc_link_past_change(uint32_t age, struct pollyufc_link_change *change) {
  *change = fake.is_slow ? governor.changes[(governor.change_count - 1 - age) % KEPT_CHANGES]
                         : (struct pollyufc_link_change){0, fake.applied_khz};
  return fake.is_slow ? age < governor.change_count && age < KEPT_CHANGES : age == 0;
}

uint32_t pollyufc_link_neighbour_threads(void) { return fake.neighbour_threads; }
bool pollyufc_link_is_due(void) { return false; }
bool pollyufc_link_end_thread(void) { return pollyufc_link_release(); }
bool pollyufc_link_tend(struct pollyufc_error *error) { return error; }
void pollyufc_link_after_fork(void) {}
enum pollyufc_verdict pollyufc_link_verdict(void) { return POLLYUFC_VERDICT_IDLE; }

uint32_t pollyufc_link_applied_khz(void) { return fake.applied_khz; }

bool pollyufc_link_next_change(uint32_t *cursor, struct pollyufc_link_change *change) {
  (void)cursor;
  (void)change;
  return false;
}

enum pollyufc_backend_kind pollyufc_link_backend(void) { return POLLYUFC_BACKEND_AUTO; }

void pollyufc_link_close(void) {}
