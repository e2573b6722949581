/* Random nests and cache shapes, against the exact simulator. With an argument, prints the cases
 * whose error is above that share. */
#include "example.h"
#include "simulator.h"

#include <stdlib.h>
#include <string.h>

enum {
  CASES = 300,
  TEAM_CASES = 100,
  MAX_THREADS = 4,
  DEPTH = 3,
  STATEMENTS = 2,
  ACCESSES = 3,
  PLACEMENTS = 3,
  TEXT_BYTES = 2048
};

static double printed_error = INFINITY;

/* A subscript is `offset` plus the iterators times `steps`. */
struct subscript {
  int steps[DEPTH];
  int offset;
};

struct random_access {
  unsigned array;
  struct subscript row, column;
};

struct random_statement {
  int extents[DEPTH];
  int below; /* The iterator that j must not exceed, or -1. */
  int members[DEPTH][DEPTH];
  int tile;
  struct random_access accesses[ACCESSES]; /* The last one writes. */
};

struct random_nest {
  int row_length;
  unsigned statement_count;
  unsigned shared_loops; /* Around the sequence of the statements. */
  struct random_statement statements[STATEMENTS];
  unsigned set_count, ways, line_bytes;
  unsigned threads; /* If more than one, they divide the first loop. */
  bool shares_cache;
};

static uint64_t seed;

static int draw(int low, int high) {
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return low + (int)((seed >> 33) % (unsigned)(high - low + 1));
}

static struct random_access draw_access(void) {
  struct random_access access = {draw(0, 2), {.offset = draw(0, 2)}, {.offset = draw(0, 2)}};
  int row = draw(0, DEPTH);
  int column = (row + draw(1, DEPTH - 1)) % DEPTH;
  if (row < DEPTH)
    access.row.steps[row] = 1;
  access.column.steps[column] = draw(0, 7) ? 1 : 2;
  return access;
}

/* An interchange, in which one loop may be reversed or skewed. */
static void draw_order(struct random_statement *statement) {
  int first = draw(0, DEPTH - 1);
  int step = draw(1, DEPTH - 1);
  for (int i = 0; i < DEPTH; i++)
    statement->members[i][(first + i * step) % DEPTH] = draw(0, 7) ? 1 : -1;
  if (draw(0, 5) == 0)
    statement->members[1][first] = 1;
  statement->tile = draw(0, 1) ? 0 : 4 * draw(2, 4);
}

static struct random_nest draw_nest(bool has_team) {
  struct random_nest nest = {.threads = 1};
  nest.row_length = draw(0, 4) ? draw(100, 140) : 128;
  nest.statement_count = draw(1, STATEMENTS);
  nest.shared_loops = draw(0, 1);
  nest.line_bytes = 32 << draw(0, 1);
  nest.ways = 2 << draw(0, 3);
  nest.set_count = (2048 << draw(0, 3)) / nest.line_bytes / nest.ways;
  for (unsigned i = 0; i < nest.statement_count; i++) {
    struct random_statement *statement = &nest.statements[i];
    for (int k = 0; k < DEPTH; k++)
      statement->extents[k] = draw(12, 48);
    statement->below = draw(0, 2) ? -1 : 2 * draw(0, 1);
    draw_order(statement);
    for (int k = 0; k < ACCESSES; k++)
      statement->accesses[k] = draw_access();
  }
  if (has_team) {
    nest.shared_loops = 1;
    nest.threads = draw(2, MAX_THREADS);
    nest.shares_cache = draw(0, 1);
  }
  return nest;
}

static int dot(const int *steps, const int *point) {
  return steps[0] * point[0] + steps[1] * point[1] + steps[2] * point[2];
}

static void print_sum(FILE *out, const int *steps) {
  fprintf(out, "(%d*i + %d*j + %d*k)", steps[0], steps[1], steps[2]);
}

/* A tiled statement has its tile loops and then its point loops. */
static void print_member(FILE *out, const struct random_nest *nest, unsigned index, unsigned loop) {
  const struct random_statement *statement = &nest->statements[index];
  bool is_tile = statement->tile && loop < DEPTH;
  fprintf(out, "%c[i,j,k] -> [%s", 'S' + index, is_tile ? "floor(" : "");
  print_sum(out, statement->members[loop % DEPTH]);
  if (statement->tile)
    fprintf(out, is_tile ? "/%d)" : " mod %d", statement->tile);
  fputs("]", out);
}

static unsigned loop_count(const struct random_statement *statement) {
  return statement->tile ? 2 * DEPTH : DEPTH;
}

static void print_schedule(FILE *out, const struct random_nest *nest) {
  fputs("{domain: '{", out);
  for (unsigned i = 0; i < nest->statement_count; i++) {
    const struct random_statement *statement = &nest->statements[i];
    fprintf(out, "%c[i,j,k] : 0 <= i < %d and 0 <= j < %d and 0 <= k < %d and j <= %c;", 'S' + i,
            statement->extents[0], statement->extents[1], statement->extents[2],
            statement->below < 0 ? 'j' : 'i' + statement->below);
  }
  fputs("}', child: {mark: '" POLLYUFC_PARALLEL_MARK "', child: {schedule: '[{", out);
  for (unsigned i = 0; i < nest->statement_count; i++) {
    fputs(i ? ";" : "", out);
    if (nest->shared_loops)
      print_member(out, nest, i, 0);
    else
      fprintf(out, "%c[i,j,k] -> [0]", 'S' + i);
  }
  fputs("}]', child: {sequence: [", out);
  for (unsigned i = 0; i < nest->statement_count; i++) {
    fprintf(out, "%s{filter: '{%c[i,j,k]}', child: {schedule: '[", i ? "," : "", 'S' + i);
    for (unsigned loop = nest->shared_loops; loop < loop_count(&nest->statements[i]); loop++) {
      fputs(loop > nest->shared_loops ? ",{" : "{", out);
      print_member(out, nest, i, loop);
      fputs("}", out);
    }
    fputs("]'}}", out);
  }
  fputs("]}}}}", out);
}

static void print_access(FILE *out, unsigned statement, const struct random_access *access,
                         bool is_write) {
  fprintf(out, "%s%c[i,j,k] -> %c[%d + ", is_write ? "=" : "", 'S' + statement, 'A' + access->array,
          access->row.offset);
  print_sum(out, access->row.steps);
  fprintf(out, ", %d + ", access->column.offset);
  print_sum(out, access->column.steps);
  fputs("]", out);
}

/* The texts lie in `buffer`, one after the other. */
static struct example_text describe(const struct random_nest *nest, char *buffer) {
  struct example_text text = {.schedule = buffer};
  FILE *out = fmemopen(buffer, TEXT_BYTES, "w");
  print_schedule(out, nest);
  for (unsigned i = 0; i < nest->statement_count; i++)
    for (unsigned k = 0; k < ACCESSES; k++) {
      fputc('\0', out);
      text.accesses[i * ACCESSES + k] = buffer + ftell(out);
      print_access(out, i, &nest->statements[i].accesses[k], k == ACCESSES - 1);
    }
  fclose(out);
  return text;
}

struct instance {
  uint64_t time;
  unsigned statement;
  int point[DEPTH];
};

/* A byte for each loop's counter, and one for the place in the sequence. */
static uint64_t time_of(const struct random_nest *nest, unsigned index, const int *point) {
  const struct random_statement *statement = &nest->statements[index];
  uint64_t time = 0;
  for (unsigned loop = 0; loop < 2 * DEPTH; loop++) {
    int value = dot(statement->members[loop % DEPTH], point);
    if (statement->tile && loop < DEPTH)
      value = (int)floor((double)value / statement->tile);
    if (loop == nest->shared_loops)
      time = time << 8 | index;
    time = time << 8 | (unsigned)(value + 128);
  }
  return time;
}

static int compare_times(const void *left, const void *right) {
  const struct instance *a = left;
  const struct instance *b = right;
  return (a->time > b->time) - (a->time < b->time);
}

/* The caller frees the instances, which are in the order of execution. */
static struct instance *list_instances(const struct random_nest *nest, size_t *count) {
  struct instance *instances = malloc(sizeof *instances * STATEMENTS * 48 * 48 * 48);
  assert_non_null(instances);
  *count = 0;
  for (unsigned s = 0; s < nest->statement_count; s++) {
    const int *extents = nest->statements[s].extents;
    int below = nest->statements[s].below;
    for (int i = 0; i < extents[0] * extents[1] * extents[2]; i++) {
      struct instance instance = {
          0, s, {i / extents[2] / extents[1], i / extents[2] % extents[1], i % extents[2]}};
      instance.time = time_of(nest, s, instance.point);
      if (below < 0 || instance.point[1] <= instance.point[below])
        instances[(*count)++] = instance;
    }
  }
  qsort(instances, *count, sizeof *instances, compare_times);
  return instances;
}

/* Fills where each thread's instances start, and where the last one's end. */
static void divide(const struct instance *instances, size_t count, unsigned threads,
                   size_t *starts) {
  const int shift = 8 * 2 * DEPTH;
  uint64_t counter = instances[0].time >> shift;
  uint64_t trips = (instances[count - 1].time >> shift) - counter + 1;
  starts[0] = 0;
  for (unsigned thread = 0; thread < threads; thread++) {
    counter += trips / threads + (thread < trips % threads);
    size_t end = starts[thread];
    while (end < count && instances[end].time >> shift < counter)
      end++;
    starts[thread + 1] = end;
  }
}

static void execute(const struct random_nest *nest, const struct instance *at,
                    const uint64_t *bases, struct simulator *cache) {
  for (unsigned k = 0; k < ACCESSES; k++) {
    const struct random_access *access = &nest->statements[at->statement].accesses[k];
    int element = (access->row.offset + dot(access->row.steps, at->point)) * nest->row_length +
                  access->column.offset + dot(access->column.steps, at->point);
    simulator_access(cache, bases[access->array] + 8 * (uint64_t)element, k == ACCESSES - 1);
  }
}

/* The mean over a few placements of the arrays, which the model does not know. Threads take turns.
 */
static struct pollyufc_work simulate(const struct random_nest *nest) {
  size_t count = 0;
  size_t starts[MAX_THREADS + 1];
  struct instance *instances = list_instances(nest, &count);
  struct pollyufc_work work = {.instances = (double)count};
  divide(instances, count, nest->threads, starts);
  for (unsigned placement = 0; placement < PLACEMENTS; placement++) {
    struct simulator caches[MAX_THREADS];
    for (unsigned thread = 0; thread < nest->threads; thread++)
      caches[thread] = simulator_create(nest->set_count, nest->ways, nest->line_bytes);
    uint64_t bases[EXAMPLE_ARRAYS];
    for (unsigned i = 0; i < EXAMPLE_ARRAYS; i++)
      bases[i] = ((uint64_t)i << 30) + (uint64_t)nest->line_bytes * draw(0, 4095);
    for (size_t turn = 0; turn < count; turn++)
      for (unsigned thread = 0; thread < nest->threads; thread++)
        if (starts[thread] + turn < starts[thread + 1])
          execute(nest, &instances[starts[thread] + turn], bases,
                  &caches[nest->shares_cache ? 0 : thread]);
    for (unsigned thread = 0; thread < nest->threads; thread++) {
      work.caches[0].misses += (double)caches[thread].misses / PLACEMENTS;
      work.caches[0].writebacks += (double)caches[thread].writebacks / PLACEMENTS;
      simulator_destroy(&caches[thread]);
    }
  }
  free(instances);
  return work;
}

static struct pollyufc_work predict(const struct random_nest *nest,
                                    const struct example_text *text) {
  struct pollyufc_cache cache = {.bytes = nest->set_count * nest->ways * nest->line_bytes,
                                 .ways = nest->ways,
                                 .cores = nest->shares_cache ? nest->threads : 1};
  const int64_t sizes[] = {0, 0, nest->row_length};
  struct pollyufc_summary *summary = example_summary(text);
  struct pollyufc_work work = example_estimate(
      summary, (struct pollyufc_execution){.sizes = sizes, .threads = nest->threads},
      (struct pollyufc_hierarchy){nest->line_bytes, 1, {cache}});
  pollyufc_summary_free(summary);
  return work;
}

static void print_case(unsigned number, const struct random_nest *nest,
                       const struct example_text *text, double predicted, double simulated) {
  printf("case %u: %.0f misses for %.0f, with %u sets, %u ways, %u-byte lines and rows of %d\n%s\n",
         number, predicted, simulated, nest->set_count, nest->ways, nest->line_bytes,
         nest->row_length, text->schedule);
  printf("  %u threads, %s cache\n", nest->threads, nest->shares_cache ? "shared" : "private");
  for (unsigned i = 0; text->accesses[i]; i++)
    printf("  %s\n", text->accesses[i]);
}

static int compare_doubles(const void *left, const void *right) {
  const double *a = left;
  const double *b = right;
  return (*a > *b) - (*a < *b);
}

static void check_errors(const char *name, double *errors, unsigned count, double median,
                         double ninth_decile) {
  qsort(errors, count, sizeof *errors, compare_doubles);
  printf("error of %s: median %.1f%%, ninth decile %.1f%%, worst %.1f%%\n", name,
         100 * errors[count / 2], 100 * errors[count * 9 / 10], 100 * errors[count - 1]);
  assert_true(errors[count / 2] <= median);
  assert_true(errors[count * 9 / 10] <= ninth_decile);
}

static void compare(unsigned count, bool has_team, double *misses, double *writebacks) {
  for (unsigned i = 0; i < count; i++) {
    seed = i;
    struct random_nest nest = draw_nest(has_team);
    char buffer[TEXT_BYTES] = {0};
    struct example_text text = describe(&nest, buffer);
    struct pollyufc_work predicted = predict(&nest, &text);
    struct pollyufc_work simulated = simulate(&nest);
    assert_int_equal(predicted.instances, simulated.instances);
    misses[i] = fabs(predicted.caches[0].misses / simulated.caches[0].misses - 1);
    writebacks[i] = fabs(predicted.caches[0].writebacks - simulated.caches[0].writebacks) /
                    simulated.caches[0].misses;
    if (misses[i] > printed_error)
      print_case(i, &nest, &text, predicted.caches[0].misses, simulated.caches[0].misses);
  }
}

static void the_model_follows_the_simulator(void **state) {
  (void)state;
  double misses[CASES];
  double writebacks[CASES];
  compare(CASES, false, misses, writebacks);
  check_errors("write-backs, over the misses", writebacks, CASES, 0.01, 0.1);
  check_errors("misses", misses, CASES, 0.03, 0.2);
  assert_true(misses[CASES - 1] < 1);
}

static void and_so_it_does_for_a_team(void **state) {
  (void)state;
  double misses[TEAM_CASES];
  double writebacks[TEAM_CASES];
  compare(TEAM_CASES, true, misses, writebacks);
  check_errors("write-backs, over the misses", writebacks, TEAM_CASES, 0.03, 0.4);
  check_errors("misses", misses, TEAM_CASES, 0.1, 0.6);
}

int main(int argc, char **argv) {
  if (argc > 1)
    printed_error = strtod(argv[1], NULL);
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_model_follows_the_simulator),
                                     cmocka_unit_test(and_so_it_does_for_a_team)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
