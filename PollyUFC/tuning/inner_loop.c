#include "tuning/inner_loop.h"

#include "model/roofline/roofline.h"

#include <math.h>
#include <stdlib.h>

enum {
  MAX_USES = 320,
  /* Around a loop: its bounds and tests, the address of each value that stays in a register, and
   * the sum across each accumulator's lanes. */
  ENTRY_INSTRUCTIONS = 48,
  INVARIANT_INSTRUCTIONS = 4,
  REDUCTION_INSTRUCTIONS = 32,
  /* In a large array, a step of this part of a page or more is followed by no prefetcher. */
  FAR_STEP_BYTES = POLLYUFC_PAGE_BYTES / 4,
};

/* Of what is updated in place, the rest is still in L1 from the last run of the loop. */
static const double UPDATE_MISS_SHARE = 2.0 / 3;

/* Chains that run side by side now and then want the same port. */
static const double CHAIN_DELAY = 1.25;

/* One access of the unrolled body. */
struct use {
  const struct pollyufc_reference *base; /* The first reference that it stays parallel to. */
  double offset;
  double step;
  unsigned order;
  bool is_write;
};

/* The distinct addresses of an iteration, by how they move. */
struct addresses {
  double still;        /* Kept in registers, */
  double accumulators; /* and those of them that are written. */
  double loads, stores;
  double strided_loads, strided_stores;
  double strided_lines;
  double far_steps;
  double far_lines[POLLYUFC_MAX_LEVELS]; /* Those of their lines that miss in each cache. */
  double writes_per_address;             /* The most. */
  double window_loads; /* Strided by a few elements: a vector takes wide loads and shuffles. */
};

static int compare_uses(const void *left, const void *right) {
  const struct use *a = left, *b = right;
  if (a->base != b->base)
    return (uintptr_t)a->base < (uintptr_t)b->base ? -1 : 1;
  if (a->offset != b->offset)
    return a->offset < b->offset ? -1 : 1;
  return (int)a->order - (int)b->order;
}

static unsigned count_copies(const struct pollyufc_inner_loop *loop) {
  double copies = 1;
  for (unsigned j = 0; j < loop->jam_count; j++)
    copies *= loop->jams[j].factor;
  return fmin(copies, MAX_USES + 1);
}

static struct use make_use(const struct pollyufc_inner_loop *loop,
                           const struct pollyufc_reference *reference, const struct use *earlier,
                           unsigned earlier_count) {
  struct use use = {reference, reference->offset, pollyufc_reference_step(reference, loop->step),
                    earlier_count, reference->access->is_write};
  for (unsigned u = earlier_count; u-- > 0;)
    if (pollyufc_reference_is_parallel(earlier[u].base, reference))
      use.base = earlier[u].base;
  return use;
}

/* Lists the accesses of all copies in the order of execution. Returns more than MAX_USES if they
 * do not fit. */
static unsigned list_uses(const struct pollyufc_scop *scop, const struct pollyufc_inner_loop *loop,
                          struct use uses[MAX_USES]) {
  unsigned count = 0;
  for (pollyufc_stmt_set rest = loop->set; rest; rest = pollyufc_stmts_rest(rest)) {
    const struct pollyufc_stmt *stmt = &scop->stmts[pollyufc_stmts_first(rest)];
    if (count + stmt->source->access_count > MAX_USES)
      return MAX_USES + 1;
    for (unsigned o = 0; o < stmt->source->access_count; o++, count++) {
      uses[count] = make_use(loop, &stmt->references[o], uses, count);
      if (o < 32 && (loop->packed_accesses >> o & 1))
        uses[count].step = stmt->references[o].bytes;
    }
  }
  if (count * count_copies(loop) > MAX_USES)
    return MAX_USES + 1;
  for (unsigned j = loop->jam_count; j-- > 0; count *= loop->jams[j].factor)
    for (unsigned u = count; u < count * loop->jams[j].factor; u++) {
      uses[u] = uses[u - count];
      uses[u].offset += pollyufc_reference_step(uses[u].base, loop->jams[j].step);
      uses[u].order = u;
    }
  return count;
}

/* Counts one address, which `first` is the first to use and which is written `writes` times. */
static void count_address(struct addresses *addresses, const struct use *first, unsigned writes,
                          bool opens_line, double line_bytes) {
  double elements = fabs(first->step) / first->base->bytes;
  addresses->writes_per_address = fmax(addresses->writes_per_address, writes);
  if (elements == 0) {
    addresses->still++;
    addresses->accumulators += writes > 0;
  } else if (elements == 1) {
    addresses->loads += !first->is_write;
    addresses->stores += writes > 0;
  } else if (elements <= 4 && !writes) {
    addresses->window_loads++;
  } else {
    addresses->strided_loads += !first->is_write;
    addresses->strided_stores += writes > 0;
    addresses->strided_lines += opens_line * fmin(fabs(first->step) / line_bytes, 1);
    if (first->base->outgrown_levels > 1 && fabs(first->step) >= FAR_STEP_BYTES) {
      addresses->far_steps += opens_line;
      for (unsigned level = 0; level < first->base->outgrown_levels; level++)
        addresses->far_lines[level] += first->base->bytes / line_bytes;
    }
  }
}

static struct addresses count_addresses(struct use *uses, unsigned count, double line_bytes) {
  struct addresses addresses = {0};
  qsort(uses, count, sizeof *uses, compare_uses);
  for (unsigned first = 0, end = 0, line = 0; first < count; first = end) {
    unsigned writes = 0;
    for (; end < count && uses[end].base == uses[first].base &&
           uses[end].offset == uses[first].offset;
         end++)
      writes += uses[end].is_write;
    if (uses[line].base != uses[first].base || uses[first].offset - uses[line].offset >= line_bytes)
      line = first;
    count_address(&addresses, &uses[first], writes, line == first, line_bytes);
  }
  return addresses;
}

/* What one copy of the body computes. */
struct arithmetic {
  double instructions;
  double divides;
  double calls;
  double latency;    /* From reading what the loop writes to writing it again. */
  double recurrence; /* The same, without the elements that each iteration has to itself. */
  unsigned widest_bytes;
  bool branches;
  bool is_free_sum; /* All that it writes stays in place, and may be summed in any order. */
};

static bool is_updated_in_place(const struct pollyufc_stmt *stmt,
                                const struct pollyufc_reference *read) {
  for (unsigned o = 0; o < stmt->source->access_count; o++) {
    const struct pollyufc_reference *other = &stmt->references[o];
    if (other->access->is_write && other->offset == read->offset &&
        pollyufc_reference_is_parallel(other, read))
      return true;
  }
  return false;
}

static struct arithmetic sum_arithmetic(const struct pollyufc_scop *scop,
                                        const struct pollyufc_inner_loop *loop) {
  struct arithmetic sum = {.widest_bytes = 1, .is_free_sum = true};
  for (pollyufc_stmt_set rest = loop->set; rest; rest = pollyufc_stmts_rest(rest)) {
    const struct pollyufc_stmt *stmt = &scop->stmts[pollyufc_stmts_first(rest)];
    const struct pollyufc_operations *operations = &stmt->source->operations;
    sum.instructions += operations->simple + operations->floating +
                        operations->fused * (scop->input->target.has_fma ? 1 : 2);
    sum.divides += operations->divides;
    sum.calls += operations->calls;
    sum.branches |= stmt->source->branches;
    for (unsigned o = 0; o < stmt->source->access_count; o++) {
      const struct pollyufc_reference *reference = &stmt->references[o];
      bool moves = pollyufc_reference_step(reference, loop->step) != 0;
      if (moves)
        sum.widest_bytes = fmax(sum.widest_bytes, reference->bytes);
      if (!pollyufc_stmts_writes(scop, loop->set, reference->access->array))
        continue;
      double latency = pollyufc_core_latency(&scop->core, &reference->access->path);
      sum.latency = fmax(sum.latency, latency);
      if (!moves || !is_updated_in_place(stmt, reference))
        sum.recurrence = fmax(sum.recurrence, latency);
      sum.is_free_sum &= stmt->source->may_reassociate && !(moves && reference->access->is_write);
    }
  }
  return sum;
}

/* Values that stay put but find no register. A few registers go to the values that stream by. */
static double count_spills(const struct pollyufc_scop *scop, const struct addresses *addresses) {
  double streams = addresses->loads + addresses->strided_loads + addresses->window_loads;
  double temporaries = fmin(streams / 2, 4) + (scop->input->target.has_fma ? 1 : 2);
  return fmax(addresses->still + temporaries - scop->input->target.registers, 0);
}

/* One trip through the unrolled body, with each value `lanes` wide. */
static struct pollyufc_core_trip describe_trip(const struct pollyufc_scop *scop,
                                               const struct pollyufc_inner_loop *loop,
                                               const struct addresses *addresses,
                                               const struct arithmetic *body, unsigned lanes) {
  double copies = count_copies(loop), spills = count_spills(scop, addresses);
  double spilt_sums = fmax(spills - (addresses->still - addresses->accumulators), 0);
  double links = addresses->writes_per_address * (copies > 1 ? CHAIN_DELAY : 1);
  /* Under a test, a vector computes both ways and takes masks. */
  double ways = lanes > 1 && body->branches ? 2 : 1;
  return (struct pollyufc_core_trip){
      .span = lanes,
      .vector_bytes = lanes * body->widest_bytes,
      .loads = ways * (addresses->loads + spills + lanes * addresses->strided_loads +
                       (lanes > 1 ? 2 : 1) * addresses->window_loads),
      .stores = ways * (addresses->stores + spilt_sums + lanes * addresses->strided_stores),
      .arithmetic = ways * copies * body->instructions,
      .shuffles = ways * ((lanes - 1) * (addresses->strided_loads + addresses->strided_stores) +
                          (lanes > 1) * 2 * addresses->window_loads),
      .divides = ways * copies * body->divides,
      .calls = copies * body->calls,
      .latency = body->latency * links,
      .recurrence = loop->carries && lanes == 1 ? body->recurrence * links : 0};
}

/* One iteration, in the core. Where their number is not fixed, it varies about its mean. */
static double core_cycles(const struct pollyufc_scop *scop, const struct pollyufc_inner_loop *loop,
                          const struct addresses *addresses, const struct arithmetic *body,
                          unsigned lanes) {
  struct pollyufc_core_trip vector = describe_trip(scop, loop, addresses, body, lanes);
  struct pollyufc_core_trip scalar = describe_trip(scop, loop, addresses, body, 1);
  double entry =
      ENTRY_INSTRUCTIONS + INVARIANT_INSTRUCTIONS * addresses->still +
      (lanes > 1 ? REDUCTION_INSTRUCTIONS : INVARIANT_INSTRUCTIONS) * addresses->accumulators;
  struct pollyufc_core_cost cost = pollyufc_core_estimate(&scop->core, &vector, &scalar, entry);
  double trips = loop->has_fixed_trips ? round(loop->trips) : floor(loop->trips) + 0.5;
  return pollyufc_core_cost_cycles(&cost, trips, 1) / trips;
}

/* The same under the roofline, where L2 serves the streams and the short strides. */
static double add_traffic(const struct pollyufc_machine *machine, const struct addresses *addresses,
                          const struct arithmetic *body, double cycles) {
  struct pollyufc_work work = {
      .threads = 1, .core_cycles = cycles, .page_misses = addresses->far_steps};
  for (unsigned level = 0; level < machine->hierarchy.level_count; level++)
    work.caches[level].misses = work.caches[level].strided_misses = addresses->far_lines[level];
  double streams = fmax(addresses->loads - addresses->stores, 0) + addresses->window_loads +
                   UPDATE_MISS_SHARE * addresses->stores;
  work.caches[0].strided_misses = fmax(addresses->strided_lines, addresses->far_lines[0]);
  work.caches[0].misses =
      work.caches[0].strided_misses + streams * body->widest_bytes / machine->hierarchy.line_bytes;
  return pollyufc_predict(machine, &work, 1, machine->uncore_max_khz).seconds * machine->clock_hz;
}

struct pollyufc_loop_cost pollyufc_inner_loop_cost(const struct pollyufc_scop *scop,
                                                   const struct pollyufc_inner_loop *loop) {
  struct use uses[MAX_USES];
  unsigned count = list_uses(scop, loop, uses);
  if (count > MAX_USES)
    return (struct pollyufc_loop_cost){INFINITY, INFINITY, 1};
  const struct pollyufc_machine *machine = scop->input->machine;
  struct addresses addresses = count_addresses(uses, count, machine->hierarchy.line_bytes);
  struct arithmetic body = sum_arithmetic(scop, loop);
  double least = core_cycles(scop, loop, &addresses, &body, 1), copies = count_copies(loop);
  bool vectorises = (!loop->carries || body.is_free_sum) && body.calls == 0;
  unsigned widest = vectorises ? scop->input->target.vector_bytes / body.widest_bytes : 1, best = 1;
  for (unsigned lanes = widest; lanes > 1 && lanes * 4 > widest; lanes /= 2) {
    double cycles = core_cycles(scop, loop, &addresses, &body, lanes);
    best = cycles < least ? lanes : best;
    least = fmin(cycles, least);
  }
  return (struct pollyufc_loop_cost){least / copies,
                                     add_traffic(machine, &addresses, &body, least) / copies, best};
}
