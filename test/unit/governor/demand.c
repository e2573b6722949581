/* What a process is taken to ask for, and what a domain's votes come to. */
#include "governor/demand.h"
#include "governor/arbiter.h"
#include "test.h"

#define HOLD_NS (10 * POLLYUFC_MS)

enum { LOW = 1200000, HIGH = 2000000 };

static void observe(struct pollyufc_demand *demand, uint32_t khz, unsigned count) {
  while (count-- > 0)
    pollyufc_demand_observe(demand, khz, POLLYUFC_SAMPLE_PERIOD_NS, HOLD_NS);
}

static void cap_is_gained_and_lost_in_one_hold(void **state) {
  (void)state;
  struct pollyufc_demand demand = {0};
  observe(&demand, LOW, 4);
  assert_false(demand.is_engaged);
  observe(&demand, LOW, 1);
  assert_true(demand.is_engaged);
  observe(&demand, LOW, 100);
  assert_true(pollyufc_demand_is_settled(&demand, LOW, HOLD_NS));
  observe(&demand, 0, 4);
  assert_true(demand.is_engaged);
  assert_int_equal(demand.khz, LOW);
  assert_false(pollyufc_demand_is_settled(&demand, 0, HOLD_NS));
  observe(&demand, 0, 1);
  assert_false(demand.is_engaged);
  assert_true(pollyufc_demand_is_settled(&demand, 0, HOLD_NS));
}

static void regions_must_fill_most_of_the_time(void **state) {
  (void)state;
  struct pollyufc_demand half = {0}, most = {0};
  for (unsigned i = 0; i < 100; i++) {
    observe(&half, LOW, 2);
    assert_false(half.is_engaged);
    observe(&half, 0, 2);
    observe(&most, LOW, 4);
    observe(&most, 0, 1);
  }
  assert_true(most.is_engaged);
}

static void one_late_sample_gains_no_cap(void **state) {
  (void)state;
  struct pollyufc_demand demand = {0};
  pollyufc_demand_observe(&demand, LOW, POLLYUFC_SECOND, HOLD_NS);
  assert_false(demand.is_engaged);
}

static void rise_takes_two_samples_and_fall_one_hold(void **state) {
  (void)state;
  struct pollyufc_demand demand = {0};
  observe(&demand, LOW, 20);
  observe(&demand, HIGH, 1);
  assert_int_equal(demand.khz, LOW);
  observe(&demand, HIGH, 1);
  assert_int_equal(demand.khz, HIGH);
  observe(&demand, LOW, 4);
  assert_int_equal(demand.khz, HIGH);
  observe(&demand, LOW, 1);
  assert_int_equal(demand.khz, LOW);
}

static void table_gives_the_highest_thread(void **state) {
  (void)state;
  static struct pollyufc_request_table table;
  static struct pollyufc_table_view view;
  table.slot_count = UINT32_MAX;
  table.slots[0].cap_khz = LOW;
  struct pollyufc_slot *last = &table.slots[POLLYUFC_TABLE_SLOTS - 1];
  last->cap_khz = HIGH;
  last->until_ns = 100;
  last->post_count = 1;
  assert_int_equal(pollyufc_request_table_sample(&table, &view, 1), HIGH);
  assert_true(view.has_moved);
  assert_int_equal(pollyufc_request_table_sample(&table, &view, 100), LOW);
  assert_false(view.has_moved);

  last->wait_ns = 50; /* Until then it moves a message. */
  assert_int_equal(pollyufc_request_table_sample(&table, &view, 49), HIGH);
  assert_int_equal(pollyufc_request_table_sample(&table, &view, 50), LOW);
  assert_int_equal(view.waiter_count, 1);
}

static void wait_for(struct pollyufc_waiting *waiting, unsigned waiters, bool moves, unsigned ms) {
  static struct pollyufc_table_view view;
  view.waiter_count = waiters;
  view.has_moved = moves;
  for (unsigned i = 0; i < ms; i += 2)
    pollyufc_waiting_observe(waiting, &view, 0, POLLYUFC_SAMPLE_PERIOD_NS);
}

static void only_one_long_wait_lets_the_limit_go_low(void **state) {
  (void)state;
  struct pollyufc_waiting waiting = {0};
  const struct pollyufc_demand demand = {.is_engaged = true, .khz = HIGH};
  wait_for(&waiting, 1, false, 20);
  assert_false(pollyufc_waiting_abstains(&waiting));
  wait_for(&waiting, 1, false, 20);
  assert_true(pollyufc_waiting_abstains(&waiting));
  assert_int_equal(pollyufc_waiting_khz(&waiting, &demand), HIGH);
  wait_for(&waiting, 1, false, 200);
  assert_int_equal(pollyufc_waiting_khz(&waiting, &demand), 1);
  wait_for(&waiting, 1, true, 1000);
  assert_int_equal(pollyufc_waiting_khz(&waiting, &demand), POLLYUFC_NO_CAP);
  wait_for(&waiting, 0, true, 4);
  assert_false(pollyufc_waiting_abstains(&waiting));
}

static enum pollyufc_verdict decide(struct pollyufc_vote a, struct pollyufc_vote b, bool is_covered,
                                    uint32_t expected_khz) {
  struct pollyufc_vote_sum sum = {0};
  struct pollyufc_limit_request request;
  pollyufc_vote_sum_add(&sum, a);
  pollyufc_vote_sum_add(&sum, b);
  enum pollyufc_verdict verdict = pollyufc_vote_sum_decide(
      &sum, is_covered ? POLLYUFC_VERDICT_GRANTED : POLLYUFC_VERDICT_UNCOVERED, &request);
  assert_int_equal(request.cap_khz, expected_khz);
  return verdict;
}

static void votes_add_up(void **state) {
  (void)state;
  const struct pollyufc_vote asks = {.khz = LOW, .is_asking = true}, accepts = {.khz = HIGH},
                             runs = {.khz = POLLYUFC_NO_CAP}, blocked = {0},
                             waits = {.waiting_khz = HIGH};
  assert_int_equal(decide(asks, waits, true, LOW), POLLYUFC_VERDICT_GRANTED);
  assert_int_equal(decide(blocked, waits, true, HIGH), POLLYUFC_VERDICT_GRANTED);
  assert_int_equal(decide(runs, waits, true, 0), POLLYUFC_VERDICT_IDLE);
  assert_int_equal(decide(asks, blocked, true, LOW), POLLYUFC_VERDICT_GRANTED);
  assert_int_equal(decide(asks, accepts, true, HIGH), POLLYUFC_VERDICT_GRANTED);
  assert_int_equal(decide(asks, runs, true, 0), POLLYUFC_VERDICT_NEEDED);
  assert_int_equal(decide(asks, asks, false, 0), POLLYUFC_VERDICT_UNCOVERED);
  assert_int_equal(decide(accepts, blocked, true, 0), POLLYUFC_VERDICT_IDLE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(cap_is_gained_and_lost_in_one_hold),
      cmocka_unit_test(regions_must_fill_most_of_the_time),
      cmocka_unit_test(one_late_sample_gains_no_cap),
      cmocka_unit_test(rise_takes_two_samples_and_fall_one_hold),
      cmocka_unit_test(table_gives_the_highest_thread),
      cmocka_unit_test(only_one_long_wait_lets_the_limit_go_low),
      cmocka_unit_test(votes_add_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
