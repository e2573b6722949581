/* A line is evicted when as many other lines reach its set as the set has ways.
 *
 * In a modulo-indexed cache the lines of its own array are counted. Another array starts at an
 * unknown line or, if the two are aligned, on an unknown page. It adds the load of a set drawn at
 * random from those that this allows. In a hashed cache every line falls on a set drawn at random.
 * The lines of other threads spread evenly. */
#include "model/traffic/eviction.h"

#include "model/traffic/sets.h"

#include <math.h>

/* With more ways than this, a load is taken to be normally distributed. */
enum { MAX_EXACT_WAYS = 32 };

/* A window of this many times the cache need not be placed row by row. */
enum { FLOOD = 4 };

/* One instance of a cache level, as one pair sees it. */
struct cache_view {
  struct sized_nest *nest;
  const struct pair *pair;
  const struct window *window;
  const struct pollyufc_cache *cache;
  const struct loop *parallel;
  int64_t set_count;
  double kept_share; /* Of the lines that pass, those that the levels above do not hold instead. */
  double position;
  double lines, fill;     /* Of the window, as this instance sees it. */
  double neighbour_lines; /* Those of them that other threads bring. */
};

/* The distribution of a set's load. `below` leaves out loads that evict the line. */
struct load {
  unsigned ways, top; /* Entries from `top` on are 0. */
  double below[MAX_EXACT_WAYS];
  double mean, variance;
};

/* The threads of the pair's parallel loop that use one instance. */
static double sharers(const struct cache_view *view) {
  int64_t team = team_size(view->nest, view->parallel);
  return (double)team / (double)instances_used(view->cache, team);
}

/* The share of a reference's lines that reach one instance. Where the window holds a whole parallel
 * loop, other instances take theirs. */
static double instance_share(const struct cache_view *view, const struct reference *owner) {
  double share = view->kept_share * owner->presence;
  if (!owner->is_divided || view->parallel)
    return share;
  int64_t team = team_size(view->nest, view->nest->parts[owner->part].parallel);
  return share / (double)instances_used(view->cache, team);
}

/* Inside a parallel loop, each neighbour touches as many divided lines as the pair's thread does,
 * as far as the array has so many. */
static void count_lines(struct cache_view *view) {
  double neighbours = sharers(view) - 1;
  for (uint64_t arrays = view->window->arrays; arrays; arrays &= arrays - 1) {
    unsigned array = __builtin_ctzll(arrays);
    const struct footprint *footprint = &view->window->footprints[array];
    double divided = 0;
    for (unsigned i = 0; i < footprint->count; i++) {
      double lines = box_lines(footprint, &footprint->boxes[i]);
      view->lines += lines * instance_share(view, footprint->boxes[i].owner);
      divided +=
          footprint->boxes[i].owner->is_divided ? lines * footprint->boxes[i].owner->presence : 0;
    }
    double left = fmax(view->nest->array_lines[array] - footprint->lines, 0);
    view->neighbour_lines += view->kept_share * fmin(neighbours * divided, left);
    view->nest->effort += footprint->count / 2;
  }
  view->lines += view->neighbour_lines;
}

static double normal_tail(double mean, double variance, double threshold) {
  if (variance < 1e-9)
    return fmin(fmax(mean - threshold + 1, 0), 1);
  return erfc((threshold - 0.5 - mean) / sqrt(2 * variance)) / 2;
}

/* The chance that `ways` of the other lines fall on one set. */
static double hashed_eviction(double others, double set_count, unsigned ways) {
  double chance = 1 / set_count;
  double mean = others * chance;
  if (others < ways)
    return 0;
  if (ways > MAX_EXACT_WAYS || set_count == 1)
    return normal_tail(mean, mean * (1 - chance), ways);
  double term = exp(others * log1p(-chance));
  double survival = 0;
  for (unsigned load = 0; load < ways; load++) {
    survival += term;
    term *= (others - load) / ((load + 1) * (set_count - 1));
  }
  return 1 - survival;
}

/* Adds a load that is equally likely to be each of `loads`. A fraction stands for a mixture of the
 * two nearest whole numbers. */
static void add_load(struct load *load, const double *loads, unsigned count) {
  double chances[MAX_EXACT_WAYS + 2] = {0};
  double sum = 0;
  double squares = 0;
  unsigned exact_ways = load->ways <= MAX_EXACT_WAYS ? load->ways : 0;
  for (unsigned i = 0; i < count; i++) {
    sum += loads[i];
    squares += loads[i] * loads[i];
    double value = loads[i] < 0 ? 0 : loads[i] < exact_ways ? loads[i] : exact_ways;
    unsigned whole = (unsigned)value;
    chances[whole] += 1 - (value - whole);
    chances[whole + 1] += value - whole;
  }
  load->mean += sum / count;
  load->variance += squares / count - sum * sum / count / count;
  for (unsigned total = exact_ways; total-- > 0;) {
    double chance = 0;
    for (unsigned before = 0; before <= total && before < load->top; before++)
      chance += load->below[before] * chances[total - before];
    load->below[total] = chance / count;
  }
  load->top = exact_ways;
}

/* The chance of an eviction from a set that gets `known` lines besides. */
static double load_eviction(const struct load *load, double known) {
  if (load->ways > MAX_EXACT_WAYS)
    return normal_tail(load->mean + known, load->variance, load->ways);
  double room = load->ways - known;
  double survival = 0;
  for (unsigned i = 0; i < load->top && i < room; i++)
    survival += load->below[i] * (room - i < 1 ? room - i : 1);
  return 1 - survival;
}

/* The footprints' loads in `count` equally spaced sets, from that of `origin` on. */
static void count_loads(const struct cache_view *view, const struct footprint *footprints,
                        uint64_t chosen, int64_t origin, unsigned count, double *loads) {
  struct watched_sets sets;
  pollyufc_sets_start(&sets, view->set_count * view->nest->line_bytes, origin, count);
  sets.spreads_rows = view->fill > FLOOD;
  for (; chosen; chosen &= chosen - 1) {
    const struct footprint *footprint = &footprints[__builtin_ctzll(chosen)];
    for (unsigned i = 0; i < footprint->count; i++)
      pollyufc_sets_add(&sets, footprint, &footprint->boxes[i],
                        instance_share(view, footprint->boxes[i].owner));
  }
  pollyufc_sets_loads(&sets, loads);
  view->nest->effort += 4 + count / 4;
}

static bool surely_survives(const struct cache_view *view) {
  double most = ceil(view->neighbour_lines / (double)view->set_count);
  for (uint64_t arrays = view->window->arrays; arrays; arrays &= arrays - 1)
    most += pollyufc_sets_bound(&view->window->footprints[__builtin_ctzll(arrays)],
                                view->set_count * view->nest->line_bytes);
  return most <= view->cache->ways;
}

static double mean_eviction(const struct load *load, const double *known, const double *weights,
                            unsigned count) {
  double eviction = load_eviction(load, known[0]);
  double sum = 1e-9 * eviction;
  double all = 1e-9;
  for (unsigned i = 0, last = 0; i < count; i++) {
    if (weights[i] < 1e-9)
      continue;
    if (known[i] != known[last])
      eviction = load_eviction(load, known[last = i]);
    sum += weights[i] * eviction;
    all += weights[i];
  }
  return sum / all;
}

/* How many to watch of the sets that lie `spacing` bytes apart. */
static unsigned watched_count(const struct cache_view *view, int64_t spacing) {
  int64_t places = view->set_count * view->nest->line_bytes / spacing;
  return places <= MAX_WATCHED_SETS ? places : common_power(MAX_WATCHED_SETS, places);
}

/* Adds the load of a set drawn from those that lie a multiple of `spacing` bytes from `origin`. */
static void add_drawn_load(const struct cache_view *view, unsigned array, int64_t origin,
                           int64_t spacing, struct load *load) {
  unsigned count = watched_count(view, spacing);
  origin +=
      spacing * pick(view->position, view->set_count * view->nest->line_bytes / spacing / count);
  double loads[MAX_WATCHED_SETS];
  count_loads(view, view->window->footprints, UINT64_C(1) << array, origin, count, loads);
  add_load(load, loads, count);
}

/* The mean over the sets of the pair's peers, which varies far less than the fate of one line.
 * Where a way is longer than a page, the aligned arrays' loads depend on the place in a page, and
 * so the mean keeps to one such place. */
static double modulo_eviction(const struct cache_view *view) {
  if (view->fill < 1 && surely_survives(view))
    return 0;
  const struct window *window = view->window;
  int64_t line = view->pair->line;
  int64_t line_bytes = view->nest->line_bytes;
  int64_t page_bytes = common_power(POLLYUFC_PAGE_BYTES, view->set_count * line_bytes);
  uint64_t own = UINT64_C(1) << view->pair->array;
  uint64_t aligned = window->arrays & aligned_arrays(view->nest, view->pair->array);
  uint64_t placed = page_bytes == view->set_count * line_bytes ? aligned : own;
  unsigned count = watched_count(view, placed == aligned ? line_bytes : page_bytes);
  double known[MAX_WATCHED_SETS];
  count_loads(view, window->footprints, placed, line, count, known);
  double itself = instance_share(view, view->pair->first.reference);
  double of_neighbours = view->neighbour_lines / (double)view->set_count;
  double least = INFINITY;
  for (unsigned i = 0; i < count; i++) {
    known[i] = of_neighbours + (known[i] > itself ? known[i] - itself : 0);
    least = known[i] < least ? known[i] : least;
  }
  struct load load = {.ways = view->cache->ways, .top = 1, .below = {1}};
  uint64_t others = window->arrays & ~placed;
  for (; others && load_eviction(&load, least) < 1; others &= others - 1) {
    bool is_aligned = others & -others & aligned;
    add_drawn_load(view, __builtin_ctzll(others), is_aligned ? line : 0,
                   is_aligned ? page_bytes : line_bytes, &load);
  }
  if (load_eviction(&load, least) == 1)
    return 1;
  double weights[MAX_WATCHED_SETS];
  count_loads(view, &window->peers, 1, line, count, weights);
  return mean_eviction(&load, known, weights, count);
}

/* Where in its parallel loop an access is, from 0 to 1. */
static double thread_position(const struct loop *parallel, const struct moment *moment) {
  return (double)(moment->counters[parallel->depth] - parallel->range.low) /
         ((double)range_length(parallel->range) - 1 + (double)parallel->step);
}

/* The chance that the two accesses use different instances of the cache. */
static double separation(const struct cache_view *view, int64_t trips) {
  const struct sized_nest *nest = view->nest;
  const struct pair *pair = view->pair;
  const struct loop *first = nest->parts[pair->first.reference->part].parallel;
  const struct loop *second = nest->parts[pair->second.reference->part].parallel;
  int64_t team = max64(team_size(nest, first), team_size(nest, second));
  if (view->parallel) {
    unsigned depth = view->parallel->depth;
    if (!pair->later.is_in_loop || pair->later.depth != depth)
      return 0;
    double lag = (double)(pair->second.counters[depth] - pair->first.counters[depth]) /
                 (double)view->parallel->step;
    double cuts = (double)instances_used(view->cache, min64(team, trips)) - 1;
    return fmin(lag * cuts / (double)(trips - 1), 1);
  }
  double instances = (double)instances_used(view->cache, team);
  if (instances == 1 || (first && !pair->first.reference->is_divided))
    return 0;
  double apart = 1 - 1 / instances;
  if (!first)
    return pair->second.reference->is_divided ? apart : 0;
  if (!pair->second.reference->is_divided)
    return apart;
  double distance = thread_position(first, &pair->first) - thread_position(second, &pair->second);
  return fmin(fabs(distance) * instances, 1);
}

/* Threads with equal iterations advance in step, so one of them fetches what they all read. */
static bool is_read_in_step(const struct sized_nest *nest, const struct reference *reference) {
  return !reference->is_divided && nest->parts[reference->part].piece->domain_sum_count == 0;
}

void pollyufc_pair_judge(struct sized_nest *nest, const struct pair *pair,
                         const struct window *window, const struct loop *parallel, int64_t trips,
                         double position, struct outcome *outcomes) {
  const struct pollyufc_hierarchy *hierarchy = nest->hierarchy;
  int64_t team = team_size(nest, nest->parts[pair->second.reference->part].parallel);
  double held_above = 0; /* By all instances of the level above, with those that it adds to. */
  double reaching = 1;
  for (unsigned level = 0; level < hierarchy->level_count; level++) {
    const struct pollyufc_cache *cache = &hierarchy->levels[level];
    double capacity = (double)cache->bytes / (double)nest->line_bytes;
    double held = capacity * (double)instances_used(cache, team);
    double held_in_all = held + (cache->inclusion == POLLYUFC_INCLUSION_VICTIM ? held_above : 0);
    held_above = held_in_all;
    struct cache_view view = {.nest = nest,
                              .pair = pair,
                              .window = window,
                              .cache = cache,
                              .parallel = parallel,
                              .set_count = (int64_t)capacity / cache->ways,
                              .kept_share = held / held_in_all,
                              .position = position};
    count_lines(&view);
    double lines = view.lines;
    struct outcome *outcome = &outcomes[level];
    view.fill = lines / capacity;
    *outcome = (struct outcome){.fill = view.fill};
    nest->effort += 4;
    if (reaching == 0)
      continue;
    double evicted = cache->indexing == POLLYUFC_INDEXING_HASHED
                         ? hashed_eviction(lines - 1, (double)view.set_count, cache->ways)
                         : modulo_eviction(&view);
    if (is_read_in_step(nest, pair->second.reference))
      evicted /= sharers(&view);
    outcome->compulsory = fmin(separation(&view, trips), reaching);
    evicted = evicted < 1e-9 ? 0 : evicted * (1 - outcome->compulsory);
    *(lines > capacity ? &outcome->capacity : &outcome->conflict) =
        fmin(evicted, reaching - outcome->compulsory);
    reaching = outcome_misses(outcome);
  }
}
