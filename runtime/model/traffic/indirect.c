#include "model/traffic/indirect.h"

#include "model/traffic/locality.h"

#include <math.h>

enum {
  LEAST_STEP_BYTES = 4, /* A stream's step is a whole number, so a shorter one is too coarse. */
  MAX_GATHERS = 256,    /* Further ones stay at one address. */
  WINDOW_HALVINGS = 16,
};

static const double largest_bytes = 0x1p48;

/* Its counts are of one sweep. */
struct gather {
  const struct part *part; /* Of its first reference. */
  unsigned array;
  uint32_t loops;
  const struct loop *outer, *inner;
  bool is_write;
  struct locality locality;
  double iterations;
  double run_lines, runs; /* What one visit touches. */
  double lines;           /* Of one such run, over all visits. */
  double revisits;        /* In lines. */
  double misses;          /* Of the revisits, at the last level that was counted. */
  struct gather *next;
};

/* The loops that change the index, as far as they have a variable of their own. */
static uint32_t changing_loops(const struct part *part, const struct reference *reference) {
  uint32_t loops = 0;
  for (unsigned depth = 0; reference->indirect && depth < part->piece->depth; depth++)
    if (part->piece->members[depth].value.slot < part->piece->variable_count)
      loops |= reference->indirect->index_loops & UINT32_C(1) << depth;
  return loops;
}

static unsigned innermost(uint32_t loops) { return 31 - __builtin_clz(loops); }

/* What the subscripts and the loops inside the index's add to a visit, as j does in x[map[i]][j].
 */
static void measure_visit(const struct sized_nest *nest, const struct reference *reference,
                          struct gather *gather) {
  const struct part *part = gather->part;
  double line_bytes = (double)nest->line_bytes;
  double bytes = (double)reference->bytes;
  gather->runs = 1;
  for (unsigned depth = part->piece->depth; depth-- > gather->inner->depth + 1;) {
    double step = (double)reference_step(reference, &part->piece->members[depth]);
    if (step < bytes + line_bytes)
      bytes += step * (part_trips(part, depth) - 1);
    else
      gather->runs *= part_trips(part, depth);
  }
  double alignment = (double)common_power(nest->line_bytes, (int64_t)fmin(bytes, largest_bytes));
  gather->run_lines = 1 + (bytes - alignment) / line_bytes;
}

/* Without a sample, each iteration of the outer loop is taken to move on by one element, as in a
 * mesh or a band. */
static struct locality guess_locality(const struct sized_nest *nest,
                                      const struct reference *reference,
                                      const struct gather *gather) {
  double line_bytes = (double)nest->line_bytes;
  double step = gather->run_lines >= 2 ? 1 : fmin((double)reference->bytes / line_bytes, 1);
  double cells = part_trips(gather->part, gather->outer->depth) * step;
  return (struct locality){.cell_bytes = line_bytes * (step < 1 ? 1 : gather->run_lines),
                           .cells = cells,
                           .visits = cells / gather->iterations};
}

/* Where a test skips iterations, each of the accesses that would share a visit may still make it.
 */
static double visited_share(const struct sized_nest *nest, const struct gather *gather) {
  const struct part *part = gather->part;
  if (nest->summary->statements[part->piece->statement].condition.depth <= gather->inner->depth)
    return part->share.passing;
  return pollyufc_share_any(part->share, fmax(1 / gather->locality.visits, 1));
}

static void measure_sweep(const struct sized_nest *nest, const struct reference *reference,
                          struct gather *gather) {
  const struct part *part = gather->part;
  gather->iterations = part->instances;
  for (unsigned depth = 0; depth < part->piece->depth; depth++)
    if (!(gather->loops >> depth & 1))
      gather->iterations /= part_trips(part, depth);
  gather->iterations = fmax(gather->iterations, 1);
  unsigned number = reference->indirect->locality;
  int64_t size = number ? nest->execution->sizes[number - 1] : 0;
  gather->locality = size ? pollyufc_locality_read(size, nest->line_bytes)
                          : guess_locality(nest, reference, gather);
  const struct locality *locality = &gather->locality;
  double cell_lines = fmin(gather->run_lines, locality->cell_bytes / (double)nest->line_bytes);
  /* Visits that follow a run share the lines at their ends. */
  double visit_lines = cell_lines + (gather->run_lines - cell_lines) * locality->jump_share;
  double visited =
      locality->visits * gather->iterations * visit_lines * visited_share(nest, gather);
  gather->lines =
      fmin(fmin(locality->cells * cell_lines, visited), largest_bytes / (double)nest->line_bytes);
  gather->revisits = gather->misses = (visited - gather->lines) * gather->runs;
}

static struct gather *find_gather(struct gather *gather, const struct part *part, unsigned array,
                                  uint32_t loops) {
  while (gather && (gather->array != array || gather->loops != loops ||
                    gather->inner != part->loops[innermost(loops)]))
    gather = gather->next;
  return gather;
}

/* The terms have room for one more, and stay in order. */
static void add_term(struct terms *terms, struct term term) {
  unsigned place = 0;
  while (place < terms->count && terms->items[place].index < term.index)
    place++;
  if (place == terms->count || terms->items[place].index != term.index)
    memmove(&terms->items[place + 1], &terms->items[place], (terms->count++ - place) * sizeof term);
  terms->items[place] = term;
}

/* Spreads the gather's lines evenly over the loops that change the index, from the outermost on,
 * while each still takes a fair step. */
static bool place_stream(struct sized_nest *nest, const struct gather *gather,
                         struct reference *reference) {
  const struct part *part = &nest->parts[reference->part];
  struct terms *address = &reference->address;
  struct term *items = pollyufc_arena_take(
      &nest->arena, address->count + __builtin_popcount(gather->loops), sizeof *items);
  if (!items)
    return false;
  address->items = memcpy(items, address->items, address->count * sizeof *items);
  double bytes = gather->lines * (double)nest->line_bytes;
  uint32_t stepping = 0;
  for (uint32_t rest = gather->loops; rest; rest &= rest - 1) {
    double values =
        (double)range_length(part->whole[part->piece->members[__builtin_ctz(rest)].value.slot]);
    if (stepping && bytes / values < LEAST_STEP_BYTES)
      break;
    stepping |= rest & -rest;
    bytes /= values;
  }
  int64_t step = max64(llround(bytes), 1);
  reference->presence = bytes / (double)step;
  reference->indirect_share = gather->locality.jump_share;
  if (gather->run_lines * (double)nest->line_bytes < bytes + (double)nest->line_bytes)
    reference->bytes = max64(reference->bytes, step);
  for (; stepping; stepping &= ~(UINT32_C(1) << innermost(stepping))) {
    unsigned variable = part->piece->members[innermost(stepping)].value.slot;
    struct pollyufc_range range = part->whole[variable];
    if (range.low == range.high ||
        (double)step * (double)max64(-range.low, range.high) > 4 * largest_bytes)
      continue;
    add_term(address, (struct term){step, variable});
    reference->offset -= step * range.low;
    step *= range_length(range);
  }
  return true;
}

bool pollyufc_gathers_place(struct sized_nest *nest, struct gather **gathers) {
  for (unsigned i = 0, count = 0; i < nest->reference_count && count < MAX_GATHERS; i++) {
    struct reference *reference = &nest->references[i];
    const struct part *part = &nest->parts[reference->part];
    uint32_t loops = changing_loops(part, reference);
    if (!loops)
      continue;
    struct gather *gather = find_gather(*gathers, part, reference->array, loops);
    if (!gather) {
      gather = pollyufc_arena_take(&nest->arena, 1, sizeof *gather);
      if (!gather)
        return false;
      *gather = (struct gather){.part = part,
                                .array = reference->array,
                                .loops = loops,
                                .outer = part->loops[__builtin_ctz(loops)],
                                .inner = part->loops[innermost(loops)],
                                .next = *gathers};
      measure_visit(nest, reference, gather);
      measure_sweep(nest, reference, gather);
      *gathers = gather;
      count++;
    }
    gather->is_write |= reference->is_write;
    if (!place_stream(nest, gather, reference))
      return false;
  }
  return true;
}

/* The sweeps of one loop, as an instance of one cache level sees them. */
struct sweep {
  struct gather *gathers; /* Among those of other loops. */
  const struct loop *loop;
  unsigned level;
  double count;
  double stream_lines;
  double instances, sharers, capacity;
};

/* The threads of an instance that revisit the same lines: all where the index is scattered, and
 * each alone in a narrow band. */
static double rivals(const struct sweep *sweep, const struct gather *gather) {
  double live_lines = gather->revisits / gather->iterations *
                      pollyufc_locality_waiting(&gather->locality, INFINITY).mean_time;
  return fmax(sweep->sharers * fmin(live_lines / fmax(gather->lines * gather->runs, 1), 1), 1);
}

/* What a gather's revisits meet in a window, which is a share of a sweep for each thread. */
static struct waiting window_waiting(const struct sweep *sweep, const struct gather *gather,
                                     double window) {
  return pollyufc_locality_waiting(&gather->locality,
                                   rivals(sweep, gather) * window * gather->iterations);
}

static double revisited_lines(const struct sweep *sweep, const struct gather *gather,
                              double window) {
  return fmin(sweep->sharers / rivals(sweep, gather) * gather->revisits / gather->iterations *
                  window_waiting(sweep, gather, window).mean_time,
              gather->lines * gather->runs);
}

static double window_lines(const struct sweep *sweep, double window) {
  double lines = sweep->sharers * window * sweep->stream_lines;
  for (const struct gather *gather = sweep->gathers; gather; gather = gather->next)
    if (gather->outer == sweep->loop)
      lines += revisited_lines(sweep, gather, window);
  return lines;
}

/* The window whose lines fill the cache, up to `longest`. A line that waits longer is evicted. */
static double eviction_window(const struct sweep *sweep, double longest) {
  double low = log2(longest) - 48;
  double high = log2(longest);
  for (unsigned i = 0; i < WINDOW_HALVINGS; i++) {
    double middle = (low + high) / 2;
    *(window_lines(sweep, exp2(middle)) > sweep->capacity ? &high : &low) = middle;
  }
  return exp2(high);
}

/* Each further instance of the cache must load the lines that its threads share with others. */
static void count_level(const struct sized_nest *nest, const struct sweep *sweep,
                        struct pollyufc_work *statements) {
  double longest = 1 / (sweep->instances * sweep->sharers);
  bool fits = window_lines(sweep, longest) <= sweep->capacity;
  double window = fits ? longest : eviction_window(sweep, longest);
  for (struct gather *gather = sweep->gathers; gather; gather = gather->next) {
    if (gather->outer != sweep->loop)
      continue;
    double evicted = fits ? 0 : gather->revisits * window_waiting(sweep, gather, window).share;
    double copied =
        fmin((sweep->instances - 1) * revisited_lines(sweep, gather, window), gather->misses);
    gather->misses = fmin(evicted + copied, gather->misses);
    double scale = nest->weight * sweep->count;
    struct pollyufc_level_traffic *traffic =
        &statements[gather->part->piece->statement].caches[sweep->level];
    traffic->compulsory += scale * copied;
    traffic->capacity += scale * (gather->misses - copied);
    traffic->indirect_misses += scale * gather->misses * gather->locality.jump_share;
    traffic->writebacks += gather->is_write ? scale * gather->misses : 0;
  }
}

static void count_sweeps(const struct sized_nest *nest, struct gather *first,
                         struct pollyufc_work *statements) {
  struct sweep sweep = {.gathers = first, .loop = first->outer, .count = 1};
  for (unsigned depth = 0; depth < sweep.loop->depth; depth++)
    sweep.count *= part_trips(first->part, depth);
  int64_t team = team_size(nest, first->part->parallel);
  /* Threads that divide a loop further out each make sweeps of their own. */
  double sweepers =
      first->part->parallel && first->part->parallel->depth < sweep.loop->depth ? (double)team : 1;
  double held = 0;
  for (; sweep.level < nest->hierarchy->level_count; sweep.level++) {
    const struct pollyufc_cache *cache = &nest->hierarchy->levels[sweep.level];
    double instances = (double)instances_used(cache, team);
    held = instances * (double)cache->bytes / (double)nest->line_bytes +
           (cache->inclusion == POLLYUFC_INCLUSION_VICTIM ? held : 0);
    sweep.instances = sweepers > 1 ? 1 : instances;
    sweep.sharers = (double)team / sweepers / sweep.instances;
    sweep.capacity = held / sweepers / sweep.instances;
    sweep.stream_lines = 0;
    for (unsigned i = sweep.loop->parts.first; i < sweep.loop->parts.end; i++)
      sweep.stream_lines += nest->parts[i].misses[sweep.level] / sweep.count;
    count_level(nest, &sweep, statements);
  }
}

void pollyufc_gathers_count(const struct sized_nest *nest, struct gather *gathers,
                            struct pollyufc_work *statements) {
  for (struct gather *gather = gathers; gather; gather = gather->next) {
    const struct gather *first = gathers;
    while (first->outer != gather->outer)
      first = first->next;
    if (first == gather)
      count_sweeps(nest, gather, statements);
  }
}
