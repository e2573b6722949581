/* A region's estimates are a list that threads search without a lock. None is ever freed: the slow
 * path overwrites the least recently used one that has no user.
 *
 * Evaluations are paid from two accounts: 0.15% of the CPU time where a region has no near
 * estimate, and 0.05% where it has. Each is kept as the moment at which all earlier ones will have
 * been paid for. The more an estimate is needed, the further ahead of the clock that moment may be.
 */
#include "client/estimates.h"

#include "client/guest.h"
#include "client/size_range.h"
#include "support/assert.h"
#include "support/clock.h"
#include "support/memory.h"

#include <math.h>

enum { KEPT_ESTIMATES = 32, OVERWRITING = 1 << 30 };

/* The time that pays for a unit of evaluation time, without and with a near estimate. */
static const int64_t PRICES[2] = {667, 2000};

enum { PLAIN_ESTIMATES = 8, RESTLESS_PRICE = 10 };

/* Evaluation time that may be spent in advance: for a long and for a short execution, each without
 * and with a near estimate. The trace wants figures for short ones too. */
static const int64_t ADVANCE_MS[POLLYUFC_PURPOSES][2][2] = {
    [POLLYUFC_FOR_CHOICE] = {{50, 10}, {2, 0}}, [POLLYUFC_FOR_TRACE] = {{50, 10}, {2, 2}}};

/* Faster than a core runs, so that an execution is not thought longer than it is. */
static const double LEAST_NS_PER_OPERATION = 0.05;

static struct account {
  _Atomic int64_t paid_ns;
  int64_t seen_ns, seen_cpu_ns; /* The two clocks, when the slow path last looked. */
} accounts[POLLYUFC_PURPOSES][2];
static _Atomic uint64_t use_count;

struct query {
  struct pollyufc_match *match;
  struct pollyufc_region_info *region;
  const struct pollyufc_region_key *key;
  enum pollyufc_purpose purpose;
  int64_t now_ns;
};

struct pollyufc_match pollyufc_match_copy(const struct pollyufc_match *match) {
  if (match->estimate)
    match->estimate->users++;
  return *match;
}

void pollyufc_match_release(struct pollyufc_match *match) {
  struct pollyufc_region_estimate *estimate = match->estimate;
  *match = (struct pollyufc_match){0};
  atomic_signal_fence(memory_order_seq_cst);
  if (estimate)
    estimate->users--;
}

static double ratio_distance(double a, double b) {
  return a < b ? (b + 1) / (a + 1) : (a + 1) / (b + 1);
}

/* 0 for the estimate of this very key, up to 2 for a near one, and more for a far one. */
static double estimate_distance(const struct pollyufc_region_estimate *estimate,
                                const struct query *query) {
  if (!estimate)
    return INFINITY;
  const struct pollyufc_region_key *a = &estimate->key, *b = query->key;
  bool alike =
      a->threads == b->threads && a->copies == b->copies && a->warm_arrays == b->warm_arrays;
  if (alike && !memcmp(a->sizes, b->sizes, query->region->size_count * sizeof *a->sizes))
    return 0;
  double distance = ratio_distance(a->operations, b->operations);
  /* Marked regions of one length may differ in intensity, which decides their cap. */
  for (unsigned i = 0; query->region->source == POLLYUFC_SOURCE_MARKED && i < POLLYUFC_MARK_SIZES;
       i++)
    distance = fmax(distance, ratio_distance(pollyufc_mark_figure(a->sizes, i),
                                             pollyufc_mark_figure(b->sizes, i)));
  return alike ? distance : distance + 2;
}

/* Sets the fit and the scale. */
static void query_measure(const struct query *query) {
  struct pollyufc_match *match = query->match;
  double distance = estimate_distance(match->estimate, query);
  match->fit = distance == 0   ? POLLYUFC_FIT_EXACT
               : distance <= 2 ? POLLYUFC_FIT_NEAR
                               : POLLYUFC_FIT_FAR;
  match->scale = match->estimate && distance > 0
                     ? query->key->operations / fmax(match->estimate->key.operations, 1)
                     : 1;
}

/* Takes over the caller's use of `estimate`. */
static void query_adopt(const struct query *query, struct pollyufc_region_estimate *estimate) {
  pollyufc_match_release(query->match);
  query->match->estimate = estimate;
}

static void query_search(const struct query *query) {
  double least = estimate_distance(query->match->estimate, query);
  for (struct pollyufc_region_estimate *estimate = query->region->estimates[query->purpose];
       estimate && least > 0; estimate = estimate->next) {
    double distance =
        estimate->users++ < OVERWRITING ? estimate_distance(estimate, query) : INFINITY;
    if (distance < least) {
      least = distance;
      query_adopt(query, estimate);
    } else {
      estimate->users--;
    }
  }
  query_measure(query);
  if (query->match->estimate)
    query->match->estimate->last_use = ++use_count;
}

static bool query_is_near(const struct query *query) {
  return query->match->fit == POLLYUFC_FIT_NEAR;
}

static bool execution_repays(const struct query *query) {
  return query->key->operations >= POLLYUFC_SHORT_OPERATIONS &&
         query->key->operations / query->key->threads * LEAST_NS_PER_OPERATION >=
             (double)query->region->evaluation_ns[query->purpose] * (double)PRICES[0];
}

/* A trace gives figures for every region, so there the first estimate is always afforded. */
static bool evaluation_is_due(const struct query *query) {
  if (query->match->fit == POLLYUFC_FIT_EXACT)
    return false;
  bool is_short = query->key->operations < POLLYUFC_SHORT_OPERATIONS;
  bool is_near = query_is_near(query);
  return accounts[query->purpose][is_near].paid_ns - query->now_ns <=
             ADVANCE_MS[query->purpose][is_short][is_near] * POLLYUFC_MS * PRICES[is_near] ||
         execution_repays(query) ||
         (!query->match->estimate && query->purpose == POLLYUFC_FOR_TRACE);
}

/* The estimate to overwrite, with all users kept out; NULL if the list should grow instead. */
static struct pollyufc_region_estimate *oldest_claim(struct pollyufc_region_estimate *estimate) {
  struct pollyufc_region_estimate *oldest = NULL;
  unsigned count = 0;
  for (; estimate; estimate = estimate->next, count++)
    if (!estimate->users && (!oldest || estimate->last_use < oldest->last_use))
      oldest = estimate;
  bool is_claimed = oldest && count >= KEPT_ESTIMATES &&
                    atomic_compare_exchange_strong(&oldest->users, &(unsigned){0}, OVERWRITING);
  return is_claimed ? oldest : NULL;
}

/* A new estimate with one user; NULL without memory. */
static struct pollyufc_region_estimate *estimate_make(const struct query *query) {
  struct pollyufc_region_estimate *_Atomic *list = &query->region->estimates[query->purpose];
  struct pollyufc_region_estimate *estimate = oldest_claim(*list);
  if (estimate) {
    bool is_made = pollyufc_curve_evaluate(estimate, query->region, query->key, query->purpose);
    estimate->users -= OVERWRITING - is_made;
    return is_made ? estimate : NULL;
  }
  estimate =
      pollyufc_allocate(sizeof *estimate + query->region->phase_count * sizeof *estimate->phases);
  if (!estimate || !pollyufc_curve_evaluate(estimate, query->region, query->key, query->purpose)) {
    pollyufc_free(estimate);
    return NULL;
  }
  estimate->users = 1;
  estimate->next = *list;
  return *list = estimate;
}

/* A short region whose sizes keep changing would spend the whole budget for ever, and gain little.
 */
static int64_t evaluation_price(const struct query *query) {
  unsigned count = 0;
  for (const struct pollyufc_region_estimate *estimate = query->region->estimates[query->purpose];
       estimate; estimate = estimate->next)
    count++;
  bool is_restless = count > PLAIN_ESTIMATES &&
                     query->key->operations < POLLYUFC_SHORT_OPERATIONS &&
                     query->purpose == POLLYUFC_FOR_CHOICE;
  return PRICES[query_is_near(query)] * (is_restless && query_is_near(query) ? RESTLESS_PRICE : 1);
}

/* Time without a CPU pays for nothing. The CPU clock is a system call, so only the slow path finds
 * that out. */
static void account_discount_idle(struct account *account, int64_t now_ns) {
  int64_t cpu_ns = pollyufc_clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
  int64_t owed_ns = account->paid_ns - account->seen_ns;
  int64_t earned_ns = cpu_ns > account->seen_cpu_ns ? cpu_ns - account->seen_cpu_ns : 0;
  if (owed_ns > earned_ns && now_ns - account->seen_ns > earned_ns)
    account->paid_ns = now_ns + owed_ns - earned_ns;
  account->seen_ns = now_ns;
  account->seen_cpu_ns = cpu_ns;
}

/* Searches again first: another thread may have evaluated while this one waited. */
static void query_evaluate(void *data) {
  const struct query *query = data;
  query_search(query);
  struct account *account = &accounts[query->purpose][query_is_near(query)];
  account_discount_idle(account, query->now_ns);
  if (!evaluation_is_due(query))
    return;
  int64_t start_ns = pollyufc_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  struct pollyufc_region_estimate *estimate = estimate_make(query);
  int64_t spent_ns = pollyufc_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
  query->region->evaluation_ns[query->purpose] = spent_ns;
  _Atomic int64_t *paid = &account->paid_ns;
  if (!execution_repays(query))
    *paid = (*paid > query->now_ns ? *paid : query->now_ns) + spent_ns * evaluation_price(query);
  if (!estimate)
    return;
  estimate->last_use = ++use_count;
  query_adopt(query, estimate);
  query_measure(query);
  POLLYUFC_ASSERT(query->match->fit == POLLYUFC_FIT_EXACT);
}

/* A short execution with a near estimate in hand does not even search. */
void pollyufc_match_update(struct pollyufc_match *match, struct pollyufc_region_info *region,
                           const struct pollyufc_region_key *key, enum pollyufc_purpose purpose,
                           int64_t now_ns) {
  struct query query = {match, region, key, purpose, now_ns};
  query_measure(&query);
  if (match->fit == POLLYUFC_FIT_EXACT ||
      (match->fit == POLLYUFC_FIT_NEAR && key->operations < POLLYUFC_SHORT_OPERATIONS &&
       !evaluation_is_due(&query)))
    return;
  query_search(&query);
  if (evaluation_is_due(&query))
    pollyufc_slow_path(query_evaluate, &query);
}
