#include "client/trace_event.h"

#include "client/link.h"
#include "client/shares.h"
#include "client/state.h"
#include "client/trace_file.h"
#include "client/trace_path.h"
#include "support/assert.h"
#include "support/clock.h"
#include "support/memory.h"
#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LAPSE_NS = 10 * POLLYUFC_MS }; /* A pause after which a request is drawn as gone. */

/* The counter of caps, as last drawn. */
static struct caps {
  uint32_t top_khz; /* Stands for no cap. */
  int64_t drawn_ns;
  uint32_t requested_khz;
  uint32_t applied_khz;
  uint32_t cursor; /* Into the link's changes. */
  int64_t requested_until_ns;
} caps;

static struct {
  char *bytes;
  size_t length;
  size_t capacity;
} pending;

static _Atomic uint64_t event_count;
static pid_t process_id;
static bool has_process_name;

static bool text_reserve(size_t byte_count) {
  size_t capacity = 2 * (pending.length + byte_count);
  char *bytes = pollyufc_allocate(capacity);
  if (!bytes) {
    pollyufc_trace_file_stop("out of memory");
    return false;
  }
  if (pending.bytes)
    memcpy(bytes, pending.bytes, pending.length);
  pollyufc_free(pending.bytes);
  pending.bytes = bytes;
  pending.capacity = capacity;
  return true;
}

/* Each piece is short: names go in character by character. */
__attribute__((format(printf, 1, 2))) static void text_print(const char *format, ...) {
  enum { LONGEST_PIECE = 512 };
  if (pending.capacity - pending.length < LONGEST_PIECE && !text_reserve(LONGEST_PIECE))
    return;
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(pending.bytes + pending.length, LONGEST_PIECE, format, arguments);
  va_end(arguments);
  POLLYUFC_ASSERT(length >= 0 && length < LONGEST_PIECE);
  pending.length += length;
}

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

static void string_print(const char *text) {
  if (!text) {
    text_print("null");
    return;
  }
  text_print("\"");
  for (const unsigned char *c = (const unsigned char *)text; *c;) {
    unsigned length = character_length(c);
    if (!length || *c < ' ' || *c == '"' || *c == '\\')
      text_print("\\u%04x", length ? *c : 0xfffd);
    else
      text_print("%.*s", length, (const char *)c);
    c += length ? length : 1;
  }
  text_print("\"");
}

static void text_member_print(const char *key, const char *text) {
  text_print(",\"%s\":", key);
  string_print(text);
}

static void figure_member_print(const char *key, double figure) {
  if (isfinite(figure))
    text_print(",\"%s\":%.15g", key, figure);
  else
    text_member_print(key, NULL);
}

static void flag_member_print(const char *key, bool flag) {
  text_print(",\"%s\":%s", key, flag ? "true" : "false");
}

/* Leaves the event's object open. */
static void event_open(char kind, const char *name, int thread_id, int64_t time_ns) {
  text_print("{\"ph\":\"%c\"", kind);
  text_member_print("name", name ? name : "?");
  text_print(",\"pid\":%d,\"tid\":%d,\"ts\":%.3f", process_id, thread_id, time_ns * 1e-3);
}

static void event_start(char kind, const char *name, int thread_id, int64_t time_ns) {
  event_count++;
  text_print(",\n");
  event_open(kind, name, thread_id, time_ns);
}

static void name_print(const char *kind, int thread_id, const char *name) {
  event_start('M', kind, thread_id, 0);
  text_print(",\"args\":{\"name\":");
  string_print(name);
  text_print("}}");
}

static double share_of(const struct pollyufc_shares *shares, double seconds) {
  return shares->seconds > 0 ? fmin(1, seconds / shares->seconds) : 0;
}

static void shares_print(const struct pollyufc_shares *shares) {
  double outside_seconds = fmax(0, shares->seconds - shares->modelled_seconds -
                                       shares->learned_seconds - shares->waiting_seconds);
  figure_member_print("seconds", shares->seconds);
  text_print(",\"shares\":{\"modelled\":%.6f,\"learned\":%.6f,\"waiting\":%.6f,\"outside\":%.6f,"
             "\"cap_asked\":%.6f,\"cap_in_force\":%.6f}",
             share_of(shares, shares->modelled_seconds), share_of(shares, shares->learned_seconds),
             share_of(shares, shares->waiting_seconds), share_of(shares, outside_seconds),
             share_of(shares, shares->asked_seconds), share_of(shares, shares->in_force_seconds));
}

static void effect_print(const struct pollyufc_shares *shares) {
  bool is_simulated = pollyufc_state_is_simulated();
  figure_member_print(is_simulated ? "simulated_outside_watts" : "predicted_outside_watts",
                      shares->outside_watts);
  figure_member_print(is_simulated ? "simulated_seconds" : "predicted_seconds",
                      shares->effect.seconds);
  figure_member_print(is_simulated ? "simulated_joules" : "predicted_joules",
                      shares->effect.joules);
  figure_member_print("uncapped_seconds", shares->effect.uncapped_seconds);
  figure_member_print("uncapped_joules", shares->effect.uncapped_joules);
}

static void roofs_print(const struct pollyufc_machine *machine, unsigned threads) {
  figure_member_print("threads", threads);
  figure_member_print("peak_flops_per_second", pollyufc_roof_flops_per_second(machine, threads));
  figure_member_print("roof_bytes_per_second",
                      pollyufc_roof_bytes_per_second(machine, threads, machine->uncore_max_khz));
}

static void header_print(const struct pollyufc_trace_header *header, const char *obstacle) {
  const struct pollyufc_machine *machine = header->machine;
  struct pollyufc_shares shares = pollyufc_shares_read();
  event_open('M', "pollyufc", process_id, shares.start_ns);
  text_print(",\"args\":{\"format\":%d", POLLYUFC_TRACE_FORMAT);
  text_member_print("machine", machine ? machine->name : NULL);
  enum pollyufc_backend_kind backend = pollyufc_link_backend();
  if (backend == POLLYUFC_BACKEND_AUTO)
    backend = pollyufc_state.settings.backend;
  text_member_print("backend", pollyufc_backend_kind_name(backend));
  flag_member_print("simulated", pollyufc_state_is_simulated());
  flag_member_print("capping", !obstacle);
  text_member_print("reason", obstacle);
  figure_member_print("rank", pollyufc_state.settings.rank);
  if (machine) {
    flag_member_print("uncalibrated", machine->uncalibrated);
    figure_member_print("uncore_min_khz", machine->uncore_min_khz);
    figure_member_print("uncore_max_khz", machine->uncore_max_khz);
  }
  shares_print(&shares);
  if (machine && shares.outside_watts > 0) {
    effect_print(&shares);
    roofs_print(machine, shares.threads);
  }
  flag_member_print("complete", header->is_complete);
  text_print("}}");
}

/* No cap is drawn as the profile's maximum. */
static uint32_t khz_shown(uint32_t khz, uint32_t top_khz) {
  return khz && khz != POLLYUFC_NO_CAP ? khz : top_khz;
}

static void caps_print(int64_t time_ns) {
  caps.drawn_ns = time_ns > caps.drawn_ns ? time_ns : caps.drawn_ns + 1;
  event_start('C', "cap_khz", process_id, caps.drawn_ns);
  text_print(",\"args\":{\"requested\":%u,\"applied\":%u}}",
             khz_shown(caps.requested_khz, caps.top_khz),
             khz_shown(caps.applied_khz, caps.top_khz));
}

/* Draws the governor's changes up to a moment. */
static void caps_print_applied(int64_t until_ns) {
  struct pollyufc_link_change change;
  for (uint32_t cursor = caps.cursor;
       pollyufc_link_next_change(&cursor, &change) && change.time_ns <= until_ns;) {
    caps.cursor = cursor;
    caps.applied_khz = change.applied_khz;
    caps_print(change.time_ns);
  }
}

static void caps_print_requested(int64_t time_ns, uint32_t khz) {
  caps_print_applied(time_ns);
  bool is_new = khz_shown(khz, caps.top_khz) != khz_shown(caps.requested_khz, caps.top_khz);
  caps.requested_khz = khz;
  if (is_new || !caps.drawn_ns)
    caps_print(time_ns);
}

static void aggregate_print_caps(const struct pollyufc_aggregate *aggregate) {
  if (!caps.top_khz)
    caps.top_khz = aggregate->region->machine->uncore_max_khz;
  int64_t until_ns = caps.requested_until_ns;
  if (aggregate->start_ns - until_ns > LAPSE_NS && !(until_ns && pollyufc_state.settings.holds_cap))
    caps_print_requested(until_ns ? until_ns : aggregate->start_ns - 1, 0);
  if (!aggregate->last.request_khz)
    return;
  caps_print_requested(aggregate->start_ns, aggregate->last.request_khz);
  caps_print_applied(aggregate->last.end_ns);
  if (aggregate->last.request_end_ns > until_ns)
    caps.requested_until_ns = aggregate->last.request_end_ns;
}

static void place_print(const struct pollyufc_region_info *region, unsigned phase) {
  text_print(",\"args\":{\"phase\":%u", phase);
  text_member_print("file", region->files[phase]);
  figure_member_print("line", region->phase_lines[phase] ? region->phase_lines[phase] : NAN);
}

static void source_print(const struct pollyufc_region_info *region) {
  static const char *const sources[] = {[POLLYUFC_SOURCE_MODEL] = "model",
                                        [POLLYUFC_SOURCE_LIBRARY] = "library",
                                        [POLLYUFC_SOURCE_MARKED] = "marked",
                                        [POLLYUFC_SOURCE_LEARNED] = "learned"};
  text_member_print("source", sources[region->source]);
}

static void sizes_print(const struct pollyufc_aggregate *aggregate) {
  const struct pollyufc_region_info *region = aggregate->region;
  text_print(",\"sizes\":{");
  const char *separator = "";
  for (unsigned i = 0; i < region->size_count; i++) {
    if (!region->summary && !region->size_names[i])
      continue;
    text_print("%s", separator);
    separator = ",";
    if (region->size_names[i])
      string_print(region->size_names[i]);
    else
      text_print("\"arg%u\"", i);
    text_print(":%" PRId64, aggregate->sizes[i]);
  }
  text_print("}");
}

static void aggregate_print_arguments(const struct pollyufc_aggregate *aggregate) {
  const struct pollyufc_observation *last = &aggregate->last;
  place_print(aggregate->region, aggregate->phase);
  source_print(aggregate->region);
  sizes_print(aggregate);
  figure_member_print("threads", last->threads);
  figure_member_print("max_slowdown_percent", aggregate->region->policy.max_slowdown_percent);
  figure_member_print("flops", round(aggregate->total.predicted.flops));
  figure_member_print("dram_bytes", round(aggregate->total.predicted.dram_bytes));
  text_member_print("bound", last->bound);
  figure_member_print(
      "cap_khz", khz_shown(aggregate->request_khz, aggregate->region->machine->uncore_max_khz));
  figure_member_print("model_cap_khz", last->model_cap_khz ? last->model_cap_khz : NAN);
  figure_member_print(
      "applied_khz", khz_shown(aggregate->applied_khz, aggregate->region->machine->uncore_max_khz));
  if (aggregate->reason)
    text_member_print("reason", aggregate->reason);
  figure_member_print("predicted_seconds", aggregate->total.predicted.seconds);
  figure_member_print("predicted_joules", aggregate->total.predicted.joules);
  figure_member_print("count", aggregate->count);
  flag_member_print("warm", last->is_warm);
  flag_member_print("estimated", aggregate->is_estimated);
  flag_member_print("sizes_vary", aggregate->sizes_vary);
  if (pollyufc_state_is_simulated()) {
    figure_member_print("simulated_seconds", aggregate->total.effect.seconds);
    figure_member_print("simulated_joules", aggregate->total.effect.joules);
  }
  text_print("}}");
}

/* Merged executions interleave, which a track cannot show; they get their own, end to end. */
static void aggregate_print(struct pollyufc_aggregates *aggregates,
                            const struct pollyufc_aggregate *aggregate) {
  int track = aggregate->last.thread_id;
  int64_t start_ns = aggregate->start_ns;
  int64_t duration_ns = llround(aggregate->total.seconds * 1e9);
  if (aggregate->is_merged || aggregate->last.start_ns == aggregate->last.end_ns) {
    if (!aggregates->merged_track) {
      aggregates->merged_track = track + POLLYUFC_MERGED_TRACK;
      name_print("thread_name", aggregates->merged_track, "merged executions");
    }
    track = aggregates->merged_track;
    start_ns = start_ns > aggregates->merged_end_ns ? start_ns : aggregates->merged_end_ns;
    aggregates->merged_end_ns = start_ns + duration_ns;
  }
  event_start('X', aggregate->region->functions[aggregate->phase], track, start_ns);
  text_print(",\"dur\":%.3f,\"cat\":\"region\"", duration_ns * 1e-3);
  aggregate_print_arguments(aggregate);
}

void pollyufc_events_add_aggregates(struct pollyufc_aggregates *aggregates) {
  for (const struct pollyufc_aggregate *aggregate = pollyufc_aggregates_take(aggregates); aggregate;
       aggregate = aggregate->next) {
    if (!aggregate->last.is_scattered)
      aggregate_print_caps(aggregate);
    aggregate_print(aggregates, aggregate);
  }
}

/* Leaves the event's arguments open. */
static void instant_start(const char *name, const struct pollyufc_region_info *region,
                          unsigned phase, int64_t time_ns) {
  event_start('i', name, (int)syscall(SYS_gettid), time_ns);
  text_print(",\"cat\":\"%s\",\"s\":\"p\"", name);
  place_print(region, phase);
  text_member_print("function", region->functions[phase]);
}

void pollyufc_events_add_raise(const struct pollyufc_raise *raise) {
  instant_start("guard", raise->region, raise->phase, raise->time_ns);
  figure_member_print("from_khz", raise->from_khz);
  figure_member_print("to_khz", raise->to_khz);
  figure_member_print("slowdown_percent", raise->slowdown_percent);
  text_print("}}");
}

/* Takes its totals, so that the events of one place add up. */
static void mark_print(struct pollyufc_region_info *region, int64_t now_ns) {
  struct pollyufc_mark_info *mark = &region->mark;
  instant_start("mark", region, 0, now_ns);
  text_member_print("reason", mark->reason);
  text_member_print("advice", mark->advice);
  figure_member_print("count", (double)atomic_exchange(&mark->count, 0));
  figure_member_print("seconds", (double)atomic_exchange(&mark->own_ns, 0) * 1e-9);
  flag_member_print("turned_off", mark->off_count);
  text_print("}}");
}

static void point_print(const struct pollyufc_region_curve *curve, unsigned point) {
  struct pollyufc_clock_finding finding = pollyufc_evidence_find(&curve->learner.evidence, point);
  text_print("{\"khz\":%u", pollyufc_cost_curve_khz(&curve->model, point));
  figure_member_print("seconds", curve->learner.seconds[point]);
  figure_member_print("rounds", finding.round_count);
  figure_member_print("slowdown_percent", finding.is_firm ? 100 * finding.slowdown : NAN);
  figure_member_print("margin_percent", finding.is_firm ? 50 * (finding.high - finding.low) : NAN);
  text_print("}");
}

/* For its learner's taker. */
static void curve_print(const struct pollyufc_region_info *region,
                        const struct pollyufc_region_curve *curve, int64_t now_ns) {
  static const char *const confidences[] = {"none", "assumed", "model", "measured"};
  const struct pollyufc_learner *learner = &curve->learner;
  instant_start("curve", region, curve->phase, now_ns);
  source_print(region);
  text_member_print("confidence", confidences[learner->belief.confidence]);
  figure_member_print("cap_khz", curve->cap_khz);
  figure_member_print("restarts", learner->evidence.restart_count);
  text_print(",\"points\":[");
  double seconds = 0;
  for (unsigned i = 0; i < curve->model.count; i++)
    if (learner->seconds[i] > 0) {
      text_print("%s", seconds > 0 ? "," : "");
      point_print(curve, i);
      seconds += learner->seconds[i];
    }
  text_print("]");
  figure_member_print("seconds", seconds);
  text_print("}}");
}

void pollyufc_events_add_totals(void) {
  int64_t now_ns = pollyufc_clock_now_ns();
  for (struct pollyufc_region_info *region = pollyufc_newest_region(); region;
       region = region->older) {
    if (region->mark.count || region->mark.own_ns)
      mark_print(region, now_ns);
    for (struct pollyufc_region_curve *curve = region->curves; curve; curve = curve->next) {
      if (atomic_exchange(&curve->learner.is_taken, true))
        continue;
      if (curve->learner.is_unreported)
        curve_print(region, curve, now_ns);
      curve->learner.is_unreported = curve->learner.is_taken = false;
    }
  }
}

void pollyufc_events_add_end(void) {
  if (!caps.requested_until_ns)
    return;
  caps_print_requested(pollyufc_clock_earlier(caps.requested_until_ns, pollyufc_clock_now_ns()), 0);
  caps_print_applied(INT64_MAX);
}

/* The header is printed after the events, with its reason cut until it fits its room. */
void pollyufc_events_write(struct pollyufc_trace_header header) {
  if (!has_process_name)
    name_print("process_name", process_id, program_invocation_short_name);
  has_process_name = true;
  size_t event_bytes = pending.length;
  struct pollyufc_error obstacle;
  size_t room = sizeof obstacle.message;
  do {
    pollyufc_text_copy(obstacle.message, room, header.obstacle ? header.obstacle : "");
    pending.length = event_bytes;
    header_print(&header, header.obstacle ? obstacle.message : NULL);
  } while (pending.length - event_bytes > POLLYUFC_TRACE_HEADER_BYTES && (room /= 2));
  if (pending.bytes)
    pollyufc_trace_file_write(pending.bytes + event_bytes, pending.bytes, event_bytes);
  pending.length = 0;
}

uint64_t pollyufc_events_count(void) {
  return atomic_load_explicit(&event_count, memory_order_relaxed);
}

void pollyufc_events_reset(void) {
  process_id = getpid();
  has_process_name = false;
  caps = (struct caps){0};
  event_count = 0;
}
