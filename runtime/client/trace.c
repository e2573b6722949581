#include "client/trace.h"

#include "client/estimate.h"
#include "client/process.h"
#include "client/trace_file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  UNMERGED_EVENTS = 256,
  EVENTS_PER_DOUBLING = 2048,
  MOST_DOUBLINGS = 40,
  FIRST_GRAIN_NS = 1000 * 1000,
  LAPSE_NS = 10 * 1000 * 1000, /* A pause after which a request is drawn as gone. */
};

/* The counter of caps, as last drawn. */
struct caps {
  int64_t drawn_ns;
  uint32_t requested_khz;
  uint32_t applied_khz;
  uint32_t cursor; /* Into the link's changes. */
  int64_t requested_until_ns;
};

static struct {
  const struct pollyufc_machine *machine;
  struct pollyufc_error obstacle;
  bool has_header;
  bool is_forked;
  struct caps caps;
} trace;

static _Atomic uint64_t event_count;

/* Events on their way to the file. */
struct batch {
  FILE *out;
  char *text;
  size_t byte_count;
};

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static unsigned character_length(const unsigned char *text) {
  static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
  unsigned length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
  uint32_t code = *text & 0xffU >> length;
  for (unsigned i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  return code < lowest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

static void string_print(FILE *out, const char *text) {
  if (!text) {
    fputs("null", out);
    return;
  }
  fputc('"', out);
  for (const unsigned char *c = (const unsigned char *)text; *c;) {
    unsigned length = character_length(c);
    if (!length || *c < ' ' || *c == '"' || *c == '\\')
      fprintf(out, "\\u%04x", length ? *c : 0xfffd);
    else
      fwrite(c, 1, length, out);
    c += length ? length : 1;
  }
  fputc('"', out);
}

static void text_member_print(FILE *out, const char *key, const char *text) {
  fprintf(out, ",\"%s\":", key);
  string_print(out, text);
}

static void figure_member_print(FILE *out, const char *key, double figure) {
  if (isfinite(figure))
    fprintf(out, ",\"%s\":%.15g", key, figure);
  else
    text_member_print(out, key, NULL);
}

static void flag_member_print(FILE *out, const char *key, bool flag) {
  fprintf(out, ",\"%s\":%s", key, flag ? "true" : "false");
}

/* Leaves the event's object open. */
static void event_start(FILE *out, char kind, const char *name, int thread_id, int64_t time_ns) {
  event_count++;
  fprintf(out, ",\n{\"ph\":\"%c\"", kind);
  text_member_print(out, "name", name ? name : "?");
  fprintf(out, ",\"pid\":%d,\"tid\":%d,\"ts\":%.3f", getpid(), thread_id, time_ns * 1e-3);
}

static void name_print(FILE *out, const char *kind, int thread_id, const char *name) {
  event_start(out, 'M', kind, thread_id, 0);
  fputs(",\"args\":{\"name\":", out);
  string_print(out, name);
  fputs("}}", out);
}

static void header_print(FILE *out) {
  const struct pollyufc_machine *machine = trace.machine;
  const char *obstacle = !machine                  ? "the program entered no region"
                         : *trace.obstacle.message ? trace.obstacle.message
                                                   : NULL;
  event_start(out, 'M', "pollyufc", getpid(), 0);
  fprintf(out, ",\"args\":{\"format\":%d", POLLYUFC_TRACE_FORMAT);
  text_member_print(out, "machine", machine ? machine->name : NULL);
  enum pollyufc_backend_kind backend = pollyufc_link_backend();
  if (backend == POLLYUFC_BACKEND_AUTO)
    backend = pollyufc_process.settings.backend;
  text_member_print(out, "backend", pollyufc_backend_kind_name(backend));
  flag_member_print(out, "simulated", pollyufc_process_is_simulated());
  flag_member_print(out, "capping", !obstacle);
  text_member_print(out, "reason", obstacle);
  figure_member_print(out, "rank", pollyufc_process.settings.rank);
  if (machine) {
    flag_member_print(out, "uncalibrated", machine->uncalibrated);
    figure_member_print(out, "uncore_min_khz", machine->uncore_min_khz);
    figure_member_print(out, "uncore_max_khz", machine->uncore_max_khz);
  }
  if (machine && pollyufc_process_is_simulated())
    figure_member_print(out, "simulated_outside_watts",
                        pollyufc_estimate_effect(machine, NULL, 0, POLLYUFC_NO_CAP).watts);
  fputs("}}", out);
  name_print(out, "process_name", getpid(), program_invocation_short_name);
}

static bool batch_start(struct batch *batch) {
  batch->out = open_memstream(&batch->text, &batch->byte_count);
  if (batch->out && !trace.has_header)
    header_print(batch->out);
  trace.has_header |= batch->out != NULL;
  return batch->out;
}

static void batch_finish(struct batch *batch) {
  bool is_whole = !ferror(batch->out);
  if (fclose(batch->out) == 0 && is_whole)
    pollyufc_trace_file_append(batch->text, batch->byte_count);
  free(batch->text);
}

/* No cap is drawn as the profile's maximum. */
static uint32_t khz_shown(const struct pollyufc_machine *machine, uint32_t khz) {
  return khz && khz != POLLYUFC_NO_CAP ? khz : machine->uncore_max_khz;
}

static void caps_print(FILE *out, int64_t time_ns) {
  trace.caps.drawn_ns = time_ns > trace.caps.drawn_ns ? time_ns : trace.caps.drawn_ns + 1;
  event_start(out, 'C', "cap_khz", getpid(), trace.caps.drawn_ns);
  fprintf(out, ",\"args\":{\"requested\":%u,\"applied\":%u}}",
          khz_shown(trace.machine, trace.caps.requested_khz),
          khz_shown(trace.machine, trace.caps.applied_khz));
}

/* Draws the governor's changes up to a moment. */
static void caps_print_applied(FILE *out, int64_t until_ns) {
  struct pollyufc_link_change change;
  for (uint32_t cursor = trace.caps.cursor;
       pollyufc_link_next_change(&cursor, &change) && change.time_ns <= until_ns;) {
    trace.caps.cursor = cursor;
    trace.caps.applied_khz = change.applied_khz;
    caps_print(out, change.time_ns);
  }
}

static void caps_print_requested(FILE *out, int64_t time_ns, uint32_t khz) {
  caps_print_applied(out, time_ns);
  bool is_new = khz_shown(trace.machine, khz) != khz_shown(trace.machine, trace.caps.requested_khz);
  trace.caps.requested_khz = khz;
  if (is_new || !trace.caps.drawn_ns)
    caps_print(out, time_ns);
}

static void tally_print_caps(FILE *out, const struct pollyufc_tally *tally) {
  int64_t until_ns = trace.caps.requested_until_ns;
  if (tally->start_ns - until_ns > LAPSE_NS)
    caps_print_requested(out, until_ns ? until_ns : tally->start_ns - 1, 0);
  if (!tally->last.request_khz)
    return;
  caps_print_requested(out, tally->start_ns, tally->last.request_khz);
  caps_print_applied(out, tally->last.end_ns);
  if (tally->last.end_ns > until_ns)
    trace.caps.requested_until_ns = tally->last.end_ns;
}

static void place_print(FILE *out, const struct pollyufc_record *record, unsigned phase) {
  fprintf(out, ",\"args\":{\"phase\":%u", phase);
  text_member_print(out, "file", record->file);
  figure_member_print(out, "line", record->phase_lines[phase] ? record->phase_lines[phase] : NAN);
}

static void sizes_print(FILE *out, const struct pollyufc_tally *tally) {
  const struct pollyufc_record *record = tally->record;
  fputs(",\"sizes\":{", out);
  for (unsigned i = 0; record->summary && i < record->size_count; i++) {
    if (i)
      fputc(',', out);
    if (record->size_names[i])
      string_print(out, record->size_names[i]);
    else
      fprintf(out, "\"arg%u\"", i);
    fprintf(out, ":%" PRId64, tally->sizes[i]);
  }
  fputc('}', out);
}

static void tally_print_arguments(FILE *out, const struct pollyufc_tally *tally) {
  const struct pollyufc_leg *last = &tally->last;
  place_print(out, tally->record, tally->phase);
  sizes_print(out, tally);
  figure_member_print(out, "threads", last->threads);
  figure_member_print(out, "flops", round(tally->total.predicted.flops));
  figure_member_print(out, "dram_bytes", round(tally->total.predicted.dram_bytes));
  text_member_print(out, "bound", last->bound);
  figure_member_print(out, "cap_khz", khz_shown(tally->record->machine, last->request_khz));
  figure_member_print(out, "model_cap_khz", last->model_cap_khz ? last->model_cap_khz : NAN);
  figure_member_print(out, "predicted_seconds", tally->total.predicted.seconds);
  figure_member_print(out, "predicted_joules", tally->total.predicted.joules);
  figure_member_print(out, "count", tally->count);
  flag_member_print(out, "warm", last->is_warm);
  flag_member_print(out, "estimated", tally->is_estimated);
  flag_member_print(out, "sizes_vary", tally->sizes_vary);
  if (pollyufc_process_is_simulated()) {
    figure_member_print(out, "simulated_seconds", tally->total.simulated_seconds);
    figure_member_print(out, "simulated_joules", tally->total.simulated_joules);
  }
  fputs("}}", out);
}

/* Merged executions interleave, which a track cannot show; they get their own, end to end. */
static void tally_print(FILE *out, struct pollyufc_tallies *tallies,
                        const struct pollyufc_tally *tally) {
  int track = tallies->thread_id;
  int64_t start_ns = tally->start_ns;
  int64_t duration_ns = llround(tally->total.seconds * 1e9);
  if (tally->count > 1 || tally->last.start_ns == tally->last.end_ns) {
    track += POLLYUFC_MERGED_TRACK;
    if (!tallies->merged_end_ns)
      name_print(out, "thread_name", track, "merged executions");
    start_ns = start_ns > tallies->merged_end_ns ? start_ns : tallies->merged_end_ns;
    tallies->merged_end_ns = start_ns + duration_ns;
  }
  event_start(out, 'X', tally->record->function, track, start_ns);
  fprintf(out, ",\"dur\":%.3f,\"cat\":\"region\"", duration_ns * 1e-3);
  tally_print_arguments(out, tally);
}

void pollyufc_trace_describe(const struct pollyufc_machine *machine, const char *obstacle) {
  if (trace.has_header)
    return;
  trace.machine = machine;
  pollyufc_fail(&trace.obstacle, "%s", obstacle ? obstacle : "");
}

int64_t pollyufc_trace_grain_ns(void) {
  uint64_t count = atomic_load_explicit(&event_count, memory_order_relaxed);
  uint64_t doublings = count / EVENTS_PER_DOUBLING;
  if (count < UNMERGED_EVENTS)
    return 0;
  return (int64_t)FIRST_GRAIN_NS << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);
}

void pollyufc_trace_write_tallies(struct pollyufc_tallies *tallies) {
  struct batch batch;
  if (!tallies->first || !batch_start(&batch))
    return;
  for (const struct pollyufc_tally *tally = tallies->first; tally; tally = tally->next) {
    tally_print_caps(batch.out, tally);
    tally_print(batch.out, tallies, tally);
  }
  batch_finish(&batch);
}

void pollyufc_trace_write_raise(const struct pollyufc_raise *raise) {
  struct batch batch;
  if (!batch_start(&batch))
    return;
  event_start(batch.out, 'i', "guard", gettid(), raise->time_ns);
  fputs(",\"cat\":\"guard\",\"s\":\"p\"", batch.out);
  place_print(batch.out, raise->record, raise->phase);
  text_member_print(batch.out, "function", raise->record->function);
  figure_member_print(batch.out, "from_khz", raise->from_khz);
  figure_member_print(batch.out, "to_khz", raise->verdict.raised_khz);
  figure_member_print(batch.out, "slowdown_percent", raise->verdict.slowdown_percent);
  fputs("}}", batch.out);
  batch_finish(&batch);
}

void pollyufc_trace_after_fork(void) {
  pollyufc_trace_file_after_fork();
  trace.has_header = false;
  trace.is_forked = true;
  trace.caps = (struct caps){0};
  event_count = 0;
}

/* A forked child that entered no region leaves no file. */
void pollyufc_trace_finish(void) {
  struct batch batch;
  if ((trace.is_forked && !trace.has_header) || !batch_start(&batch))
    return;
  if (trace.caps.requested_until_ns) {
    caps_print_requested(batch.out, trace.caps.requested_until_ns, 0);
    caps_print_applied(batch.out, INT64_MAX);
  }
  batch_finish(&batch);
}
