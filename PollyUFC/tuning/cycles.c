#include "tuning/cycles.h"

#include <math.h>
#include <stdlib.h>

/* A core of the last ten years, in round figures. */
static const double ISSUES_PER_CYCLE = 4;
static const double LOADS_PER_CYCLE = 2;
static const double ARITHMETIC_PER_CYCLE = 2;
static const double ARITHMETIC_LATENCY = 4;
static const double DIVIDE_LATENCY = 14;
static const double DIVIDE_CYCLES = 4.5;
static const double CALL_CYCLES = 16;
static const double LOOP_ENTRY_CYCLES = 10;
/* Instructions over which the core can overlap chains of dependences. */
static const double WINDOW_INSTRUCTIONS = 128;
/* What streaming from beyond L1 adds to a vector access, and to each line that a stride skips to.
 * What is updated in place is mostly still in L1 from the last run of the loop. */
static const double READ_STREAM_CYCLES = 0.6;
static const double WRITE_STREAM_CYCLES = 0.4;
static const double STRIDED_LINE_CYCLES = 1.5;
/* In a large array, a long stride misses the TLB at each step, and no prefetcher follows it, so
 * each line is waited for once. */
static const double FAR_STEP_CYCLES = 4;
static const double FAR_LINE_CYCLES = 24;
static const double FAR_STEP_BYTES = 1024;

enum { MAX_USES = 320 };

/* One access of the unrolled body. */
struct use {
  const struct pollyufc_reference *family; /* The first reference that it stays parallel to. */
  double offset;
  double step;
  unsigned order;
  bool is_write;
};

/* The distinct addresses of an iteration, by how they move. */
struct tally {
  double still;        /* Kept in registers, */
  double accumulators; /* and those of them that are written. */
  double loads, stores;
  double strided_loads, strided_stores;
  double strided_lines;
  double far_cycles;
  double writes_per_address; /* The most. */
  double window_loads; /* Strided by a few elements: a vector takes wide loads and shuffles. */
};

static int compare_uses(const void *left, const void *right) {
  const struct use *a = left, *b = right;
  if (a->family != b->family)
    return (uintptr_t)a->family < (uintptr_t)b->family ? -1 : 1;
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
    if (pollyufc_reference_is_parallel(earlier[u].family, reference))
      use.family = earlier[u].family;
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
      uses[u].offset += pollyufc_reference_step(uses[u].family, loop->jams[j].step);
      uses[u].order = u;
    }
  return count;
}

/* Counts one address, which `first` is the first to use and which is written `writes` times. */
static void tally_address(struct tally *tally, const struct use *first, unsigned writes,
                          bool opens_line, double line_bytes) {
  double elements = fabs(first->step) / first->family->bytes;
  tally->writes_per_address = fmax(tally->writes_per_address, writes);
  if (elements == 0) {
    tally->still++;
    tally->accumulators += writes > 0;
  } else if (elements == 1) {
    tally->loads += !first->is_write;
    tally->stores += writes > 0;
  } else if (elements <= 4 && !writes) {
    tally->window_loads++;
  } else {
    tally->strided_loads += !first->is_write;
    tally->strided_stores += writes > 0;
    tally->strided_lines += opens_line * fmin(fabs(first->step) / line_bytes, 1);
    if (first->family->outgrows_l2 && fabs(first->step) >= FAR_STEP_BYTES)
      tally->far_cycles +=
          opens_line * FAR_STEP_CYCLES + FAR_LINE_CYCLES * first->family->bytes / line_bytes;
  }
}

static struct tally tally_uses(struct use *uses, unsigned count, double line_bytes) {
  struct tally tally = {0};
  qsort(uses, count, sizeof *uses, compare_uses);
  for (unsigned first = 0, end = 0, line = 0; first < count; first = end) {
    unsigned writes = 0;
    for (; end < count && uses[end].family == uses[first].family &&
           uses[end].offset == uses[first].offset;
         end++)
      writes += uses[end].is_write;
    if (uses[line].family != uses[first].family ||
        uses[first].offset - uses[line].offset >= line_bytes)
      line = first;
    tally_address(&tally, &uses[first], writes, line == first, line_bytes);
  }
  return tally;
}

/* What one copy of the body computes. */
struct arithmetic {
  double instructions;
  double divides;
  double calls;
  double latency; /* From reading what the loop writes to writing it again. */
  unsigned widest_bytes;
  bool branches;
  bool is_free_sum; /* All that it writes stays in place, and may be summed in any order. */
};

static double path_latency(const struct pollyufc_operations *path) {
  return path->simple + (path->floating + path->fused) * ARITHMETIC_LATENCY +
         path->divides * DIVIDE_LATENCY + path->calls * 2 * CALL_CYCLES;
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
      sum.latency = fmax(sum.latency, path_latency(&reference->access->path));
      sum.is_free_sum &= stmt->source->may_reassociate && !(moves && reference->access->is_write);
    }
  }
  return sum;
}

/* Values that stay put but find no register. A few registers go to the values that stream by. */
static double count_spills(const struct pollyufc_scop *scop, const struct tally *tally) {
  double streams = tally->loads + tally->strided_loads + tally->window_loads;
  double temporaries = fmin(streams / 2, 4) + (scop->input->target.has_fma ? 1 : 2);
  return fmax(tally->still + temporaries - scop->input->target.registers, 0);
}

/* One iteration of the unrolled body, with each value `lanes` wide. */
static double iteration_cycles(const struct pollyufc_scop *scop,
                               const struct pollyufc_inner_loop *loop, const struct tally *tally,
                               const struct arithmetic *body, unsigned lanes) {
  double copies = count_copies(loop), spills = count_spills(scop, tally);
  double spilt_sums = fmax(spills - (tally->still - tally->accumulators), 0);
  double shuffles = (lanes - 1) * (tally->strided_loads + tally->strided_stores) +
                    (lanes > 1) * 2 * tally->window_loads;
  double loads = tally->loads + spills + lanes * tally->strided_loads +
                 (lanes > 1 ? 2 : 1) * tally->window_loads;
  double stores = tally->stores + spilt_sums + lanes * tally->strided_stores;
  double arithmetic = copies * body->instructions + shuffles;
  double instructions = arithmetic + copies * body->divides + loads + stores + 1;

  bool recurs = loop->carries && lanes == 1;
  double chained = instructions * (recurs ? loop->trips : 1);
  double chain =
      body->latency * tally->writes_per_address * chained / (chained + WINDOW_INSTRUCTIONS);
  double cycles = fmax(instructions / ISSUES_PER_CYCLE, arithmetic / ARITHMETIC_PER_CYCLE);
  cycles = fmax(cycles, fmax(loads / LOADS_PER_CYCLE, fmax(stores, shuffles)));
  cycles = fmax(cycles, fmax(chain, copies * body->divides * DIVIDE_CYCLES));
  double read_streams = fmax(tally->loads - tally->stores, 0) + tally->window_loads;
  double streaming = read_streams * READ_STREAM_CYCLES + tally->stores * WRITE_STREAM_CYCLES;
  double vector_bytes = fmax(scop->input->target.vector_bytes, body->widest_bytes);
  return cycles + copies * lanes * body->calls * CALL_CYCLES +
         streaming * lanes * body->widest_bytes / vector_bytes +
         lanes * (tally->strided_lines * STRIDED_LINE_CYCLES + tally->far_cycles);
}

/* One run of the loop. The trips that fill no vector run one by one. */
static double run_cycles(const struct pollyufc_scop *scop, const struct pollyufc_inner_loop *loop,
                         const struct tally *tally, const struct arithmetic *body, unsigned lanes) {
  double left = loop->has_fixed_trips ? fmod(loop->trips, lanes) : (lanes - 1) / 2.0;
  left = fmin(left, loop->trips);
  return LOOP_ENTRY_CYCLES + tally->still + tally->accumulators * (lanes > 1 ? 8 : 1) +
         (loop->trips - left) / lanes * iteration_cycles(scop, loop, tally, body, lanes) +
         left * iteration_cycles(scop, loop, tally, body, 1);
}

struct pollyufc_estimate pollyufc_inner_loop_estimate(const struct pollyufc_scop *scop,
                                                      const struct pollyufc_inner_loop *loop) {
  struct use uses[MAX_USES];
  unsigned count = list_uses(scop, loop, uses);
  if (count > MAX_USES)
    return (struct pollyufc_estimate){INFINITY, 1};
  struct tally tally = tally_uses(uses, count, scop->input->machine->hierarchy.line_bytes);
  struct arithmetic body = sum_arithmetic(scop, loop);
  struct pollyufc_estimate best = {run_cycles(scop, loop, &tally, &body, 1), 1};
  bool vectorises = (!loop->carries || body.is_free_sum) && body.calls == 0;
  unsigned widest = vectorises ? scop->input->target.vector_bytes / body.widest_bytes : 1;
  for (unsigned lanes = widest; lanes > 1 && lanes * 4 > widest; lanes /= 2) {
    double cycles = run_cycles(scop, loop, &tally, &body, lanes) * (body.branches ? 2 : 1);
    if (cycles < best.cycles)
      best = (struct pollyufc_estimate){cycles, lanes};
  }
  best.cycles /= loop->trips * count_copies(loop);
  return best;
}
