/* The encoded table is a run of little-endian 16-bit words:
 *
 *   format, family count, row count
 *   for each family:   its number, issue width, window
 *   for each row:      statement, instructions, gathers, entry_instructions, max_iterations,
 *                      version count
 *     for each version:  span, slowdown
 *     for each family:   cycles, chain_cycles
 *
 * A figure is the upper half of an IEEE single. */
#include "model/core/table.h"

#include <math.h>
#include <string.h>

enum { FORMAT = 1 };

struct writer {
  uint8_t *bytes;
  size_t count;
};

static void put_word(struct writer *writer, unsigned word) {
  if (word > UINT16_MAX)
    word = UINT16_MAX;
  if (writer->bytes) {
    writer->bytes[writer->count] = word & 0xff;
    writer->bytes[writer->count + 1] = word >> 8;
  }
  writer->count += 2;
}

static void put_figure(struct writer *writer, float figure) {
  uint32_t bits;
  figure = figure > 0 ? fminf(figure, 1e30F) : 0;
  memcpy(&bits, &figure, sizeof bits);
  put_word(writer, (bits + 0x8000) >> 16);
}

static void put_shape(struct writer *writer, const struct pollyufc_core_shape *shape) {
  put_figure(writer, shape->instructions);
  put_figure(writer, shape->gathers);
  put_figure(writer, shape->entry_instructions);
  put_word(writer, shape->max_iterations);
  put_word(writer, shape->version_count);
  for (unsigned i = 0; i < shape->version_count; i++) {
    put_word(writer, shape->versions[i].span);
    put_figure(writer, shape->versions[i].slowdown);
  }
}

static void put_row(struct writer *writer, const struct pollyufc_core_cpu *cpus,
                    const struct pollyufc_core_row *row) {
  put_word(writer, row->statement);
  put_shape(writer, &row->shape);
  for (unsigned family = 0; family < POLLYUFC_CORE_FAMILIES; family++) {
    if (!cpus[family].issue_width)
      continue;
    put_figure(writer, row->speeds[family].cycles);
    put_figure(writer, row->speeds[family].chain_cycles);
  }
}

size_t pollyufc_core_table_encode(const struct pollyufc_core_cpu *cpus,
                                  const struct pollyufc_core_row *rows, unsigned row_count,
                                  uint8_t *bytes) {
  struct writer writer = {bytes, 0};
  unsigned family_count = 0;
  for (unsigned family = 0; family < POLLYUFC_CORE_FAMILIES; family++)
    family_count += cpus[family].issue_width != 0;
  put_word(&writer, FORMAT);
  put_word(&writer, family_count);
  put_word(&writer, row_count);
  for (unsigned family = 0; family < POLLYUFC_CORE_FAMILIES; family++) {
    if (!cpus[family].issue_width)
      continue;
    put_word(&writer, family);
    put_word(&writer, cpus[family].issue_width);
    put_word(&writer, cpus[family].window);
  }
  for (unsigned i = 0; i < row_count; i++)
    put_row(&writer, cpus, &rows[i]);
  return writer.count;
}

/* Reads the figures of one family. Once it has failed, it reads only zeros. */
struct reader {
  struct pollyufc_core_table rest;
  bool failed;
  unsigned family_count;
  unsigned row_count;
  unsigned column; /* The family's place among those of the table. */
  const char *name;
  struct pollyufc_core_cpu cpu;
  struct pollyufc_core_limits limits;
};

static unsigned get_word(struct reader *reader) {
  reader->failed |= reader->rest.byte_count < 2;
  if (reader->failed)
    return 0;
  unsigned word = reader->rest.bytes[0] | reader->rest.bytes[1] << 8;
  reader->rest.bytes += 2;
  reader->rest.byte_count -= 2;
  return word;
}

static float get_figure(struct reader *reader) {
  uint32_t bits = (uint32_t)get_word(reader) << 16;
  float figure;
  reader->failed |= bits >= 0x7f800000; /* Negative, infinite or not a number. */
  memcpy(&figure, &bits, sizeof figure);
  return figure;
}

static bool get_header(struct reader *reader, int family) {
  if (get_word(reader) != FORMAT)
    return false;
  reader->family_count = get_word(reader);
  reader->row_count = get_word(reader);
  for (unsigned i = 0; i < reader->family_count && !reader->failed; i++) {
    int number = (int)get_word(reader);
    unsigned issue_width = get_word(reader);
    unsigned window = get_word(reader);
    if (number == family) {
      reader->column = i;
      reader->cpu = (struct pollyufc_core_cpu){issue_width, window};
    }
  }
  return !reader->failed && reader->cpu.issue_width > 0;
}

static void get_shape(struct reader *reader, struct pollyufc_core_shape *shape) {
  shape->instructions = get_figure(reader);
  shape->gathers = get_figure(reader);
  shape->entry_instructions = get_figure(reader);
  shape->max_iterations = get_word(reader);
  shape->version_count = get_word(reader);
  reader->failed |= shape->version_count == 0 || shape->version_count > POLLYUFC_CORE_MAX_VERSIONS;
  for (unsigned i = 0; i < shape->version_count && !reader->failed; i++) {
    shape->versions[i].span = get_word(reader);
    shape->versions[i].slowdown = get_figure(reader);
    reader->failed |= shape->versions[i].span == 0;
  }
}

static void get_speed(struct reader *reader, struct pollyufc_core_speed *speed) {
  for (unsigned i = 0; i < reader->family_count && !reader->failed; i++) {
    float cycles = get_figure(reader);
    float chain_cycles = get_figure(reader);
    if (i == reader->column)
      *speed = (struct pollyufc_core_speed){cycles, chain_cycles};
  }
}

/* Checks every row, and applies them too unless `statements` is NULL. */
static bool get_rows(struct reader reader, struct pollyufc_work *statements,
                     unsigned statement_count) {
  for (unsigned row = 0; row < reader.row_count; row++) {
    struct pollyufc_core_cost cost = {.cpu = reader.cpu, .limits = reader.limits};
    unsigned statement = get_word(&reader);
    get_shape(&reader, &cost.shape);
    get_speed(&reader, &cost.speed);
    if (reader.failed || statement >= statement_count)
      return false;
    if (statements) {
      struct pollyufc_work *work = &statements[statement];
      cost.speed = pollyufc_core_speed_scale(reader.name, reader.limits, cost.speed);
      work->core_cycles = pollyufc_core_cost_cycles(&cost, work->instances, work->loop_entries);
    }
  }
  return reader.rest.byte_count == 0;
}

bool pollyufc_core_table_apply(struct pollyufc_core_table table, const char *cpu,
                               struct pollyufc_core_limits limits, struct pollyufc_work *statements,
                               unsigned statement_count) {
  struct reader reader = {.rest = table, .name = cpu, .limits = limits};
  return table.bytes && get_header(&reader, pollyufc_core_family_find(cpu)) &&
         get_rows(reader, NULL, statement_count) && get_rows(reader, statements, statement_count);
}
