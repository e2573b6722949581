#include "protocol/control.h"

#include "protocol/connect.h"
#include "protocol/spawn.h"
#include "support/clock.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ANSWER_NS (5 * POLLYUFC_SECOND)
/* The lowest rate of changes can put a cap off for two seconds. */
#define HOLD_NS (3 * POLLYUFC_SECOND)
#define HOLD_POLL_NS (4 * POLLYUFC_MS)

struct pollyufc_control {
  int fd;
  bool is_connected;
  bool has_held;
  struct pollyufc_message message; /* What all its messages have in common. */
};

/* Takes over `fd`, which may be one of connect's failures. */
static struct pollyufc_control *control_create(int fd, const struct pollyufc_endpoint *endpoint) {
  struct pollyufc_control *control = fd < 0 ? NULL : malloc(sizeof *control);
  if (control)
    *control = (struct pollyufc_control){
        .fd = fd, .is_connected = true, .message = pollyufc_message_make(endpoint, 0)};
  else if (fd >= 0)
    close(fd);
  return control;
}

struct pollyufc_control *pollyufc_control_open_dir(const struct pollyufc_state_dir *dir) {
  static const struct pollyufc_endpoint any;
  return control_create(pollyufc_state_dir_connect(dir, dir->name), &any);
}

/* The first governor in a folder that answers, among those whose names start with `prefix`. */
static int folder_search(const struct pollyufc_endpoint *endpoint, unsigned folder_index,
                         const char *prefix) {
  struct pollyufc_state_dir dir;
  struct pollyufc_error ignored;
  if (!pollyufc_state_dir_open(&dir, endpoint, folder_index, false, &ignored))
    return -1;
  DIR *folder = opendir(dir.folder);
  int fd = -1;
  for (struct dirent *entry; folder && fd < 0 && (entry = readdir(folder));)
    if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
        pollyufc_state_dir_name_from(&dir, entry->d_name, "sock"))
      fd = pollyufc_state_dir_connect(&dir, dir.name);
  if (folder)
    closedir(folder);
  pollyufc_state_dir_close(&dir);
  return fd;
}

/* A command knows neither the range of a simulated device nor, given only a folder, the tree. */
static int governor_search(const struct pollyufc_endpoint *endpoint) {
  if (endpoint->kind != POLLYUFC_BACKEND_SIMULATE)
    return endpoint->has_named_folder && !endpoint->is_mock ? folder_search(endpoint, 0, "") : -1;
  char prefix[POLLYUFC_GOVERNOR_NAME_BYTES];
  snprintf(prefix, sizeof prefix, "%s-", endpoint->family);
  int fd = -1;
  for (unsigned i = 0; i < endpoint->folder_count && fd < 0; i++)
    fd = folder_search(endpoint, i, prefix);
  return fd;
}

struct pollyufc_control *pollyufc_control_open(enum pollyufc_backend_kind kind,
                                               struct pollyufc_error *error) {
  struct pollyufc_endpoint endpoint;
  if (!pollyufc_endpoint_init(&endpoint, kind, 0, 0, error))
    return NULL;
  pollyufc_fail(error, "out of memory");
  int fd = pollyufc_connect(&endpoint, error);
  return control_create(fd == POLLYUFC_CONNECT_FAILED ? governor_search(&endpoint) : fd, &endpoint);
}

/* The command runs its own governor. Any other program looks for one as the library does. */
static void program_find(char program[PATH_MAX]) {
  if (!realpath("/proc/self/exe", program) || strcmp(strrchr(program, '/'), "/pollyufc") != 0)
    pollyufc_program_find(program);
}

struct pollyufc_control *pollyufc_control_start(enum pollyufc_backend_kind kind, uint32_t min_khz,
                                                uint32_t max_khz, struct pollyufc_error *error) {
  struct pollyufc_endpoint endpoint;
  if (!pollyufc_endpoint_init(&endpoint, kind, min_khz, max_khz, error))
    return NULL;
  char program[PATH_MAX];
  program_find(program);
  pollyufc_fail(error, "out of memory");
  int64_t deadline_ns = pollyufc_clock_now_ns() + ANSWER_NS;
  int fd;
  do
    fd = pollyufc_connect_or_start(&endpoint, program, error);
  while (fd == POLLYUFC_CONNECT_BUSY && pollyufc_clock_now_ns() < deadline_ns);
  struct pollyufc_control *control = control_create(fd, &endpoint);
  struct pollyufc_status status;
  if (!control || pollyufc_control_status(control, &status, error))
    return control;
  if (!control->is_connected)
    pollyufc_fail(error, "the governor did not start; `pollyufc serve` will say why");
  pollyufc_control_close(control);
  return NULL;
}

bool pollyufc_control_is_connected(const struct pollyufc_control *control) {
  return control->is_connected;
}

void pollyufc_control_close(struct pollyufc_control *control) {
  if (!control)
    return;
  if (control->has_held && control->is_connected)
    pollyufc_socket_leave(control->fd, pollyufc_clock_now_ns() + ANSWER_NS);
  close(control->fd);
  free(control);
}

static bool control_ask(struct pollyufc_control *control, enum pollyufc_verb verb, void *answer,
                        size_t answer_bytes, struct pollyufc_error *error) {
  control->message.verb = verb;
  pollyufc_message_send(control->fd, &control->message, -1);
  control->is_connected = false;
  if (!pollyufc_socket_await(control->fd, pollyufc_clock_now_ns() + ANSWER_NS))
    return pollyufc_fail(error, "the governor does not answer");
  enum pollyufc_reply_kind reply = pollyufc_reply_receive(control->fd, answer, answer_bytes, error);
  control->is_connected = reply != POLLYUFC_REPLY_LOST;
  return reply == POLLYUFC_REPLY_ANSWERED;
}

/* Makes the answer safe to index and to print, whoever sent it. */
static bool control_ask_status(struct pollyufc_control *control, enum pollyufc_verb verb,
                               struct pollyufc_status *status, struct pollyufc_error *error) {
  if (!control_ask(control, verb, status, sizeof *status, error))
    return false;
  if (status->domain_count > POLLYUFC_MAX_DOMAINS)
    return pollyufc_fail(error, "the governor's answer is malformed");
  for (unsigned i = 0; i < status->domain_count; i++) {
    struct pollyufc_domain_status *domain = &status->domains[i];
    domain->name[sizeof domain->name - 1] = domain->problem[sizeof domain->problem - 1] = '\0';
  }
  return true;
}

bool pollyufc_control_status(struct pollyufc_control *control, struct pollyufc_status *status,
                             struct pollyufc_error *error) {
  return control_ask_status(control, POLLYUFC_VERB_STATUS, status, error);
}

bool pollyufc_control_forecast(struct pollyufc_control *control, struct pollyufc_status *status,
                               struct pollyufc_error *error) {
  return control_ask_status(control, POLLYUFC_VERB_FORECAST, status, error);
}

enum hold_state { HOLD_IN_FORCE, HOLD_PENDING, HOLD_DENIED };

static bool hold_is_outbid(const struct pollyufc_status *status, uint32_t khz) {
  for (unsigned i = 0; i < status->client_count && i < POLLYUFC_MAX_LISTED_CLIENTS; i++)
    if (status->clients[i].request_khz > khz)
      return true;
  return false;
}

/* Gives the reason for any state but the first. Another process may yet block or leave. */
static enum hold_state hold_judge_domain(const struct pollyufc_status *status,
                                         const struct pollyufc_domain_status *domain, uint32_t khz,
                                         bool pin, struct pollyufc_error *error) {
  if (domain->verdict != POLLYUFC_VERDICT_GRANTED) {
    pollyufc_fail(error, "%s is not held: %s", domain->name,
                  *domain->problem ? domain->problem : pollyufc_verdict_text(domain->verdict));
    return domain->verdict == POLLYUFC_VERDICT_NEEDED || domain->verdict == POLLYUFC_VERDICT_CROWDED
               ? HOLD_PENDING
               : HOLD_DENIED;
  }
  if (domain->wanted_khz > khz && domain->wanted_khz > domain->floor_khz &&
      hold_is_outbid(status, khz)) {
    pollyufc_fail(error, "%s is not held: another process asks for more", domain->name);
    return HOLD_PENDING;
  }
  uint32_t min_khz = pin && domain->found.min_khz ? domain->wanted_khz : domain->found.min_khz;
  pollyufc_fail(error, "%s did not take its new limit in time", domain->name);
  return domain->current.max_khz == domain->wanted_khz && domain->current.min_khz == min_khz
             ? HOLD_IN_FORCE
             : HOLD_PENDING;
}

static enum hold_state hold_judge(const struct pollyufc_status *status, uint32_t khz, bool pin,
                                  uint32_t *applied_khz, struct pollyufc_error *error) {
  *applied_khz = 0;
  for (unsigned i = 0; i < status->domain_count; i++) {
    const struct pollyufc_domain_status *domain = &status->domains[i];
    if (!domain->is_yours || domain->verdict == POLLYUFC_VERDICT_SKIPPED)
      continue;
    enum hold_state state = hold_judge_domain(status, domain, khz, pin, error);
    if (state != HOLD_IN_FORCE)
      return state;
    if (domain->current.max_khz > *applied_khz)
      *applied_khz = domain->current.max_khz;
  }
  pollyufc_fail(error, "no uncore domain has this process's CPUs");
  return *applied_khz ? HOLD_IN_FORCE : HOLD_DENIED;
}

bool pollyufc_control_hold(struct pollyufc_control *control, uint32_t khz, bool pin,
                           uint32_t *applied_khz, struct pollyufc_error *error) {
  if (khz == 0 || khz == POLLYUFC_NO_CAP)
    khz = POLLYUFC_NO_CAP - 1;
  control->has_held = true;
  control->message.hold_khz = khz;
  int64_t deadline_ns = pollyufc_clock_now_ns() + HOLD_NS;
  struct pollyufc_status status;
  while (
      control_ask_status(control, pin ? POLLYUFC_VERB_PIN : POLLYUFC_VERB_HOLD, &status, error)) {
    enum hold_state state = hold_judge(&status, khz, pin, applied_khz, error);
    if (state != HOLD_PENDING || pollyufc_clock_now_ns() > deadline_ns)
      return state == HOLD_IN_FORCE;
    pollyufc_clock_sleep(HOLD_POLL_NS);
  }
  return false;
}

bool pollyufc_control_energy(struct pollyufc_control *control,
                             struct pollyufc_coarse_energy *energy, struct pollyufc_error *error) {
  return control_ask(control, POLLYUFC_VERB_ENERGY, energy, sizeof *energy, error);
}

bool pollyufc_control_set_paused(struct pollyufc_control *control, bool is_paused,
                                 uint32_t *pause_count, struct pollyufc_error *error) {
  struct pollyufc_status status;
  if (!control_ask_status(control, is_paused ? POLLYUFC_VERB_PAUSE : POLLYUFC_VERB_RESUME, &status,
                          error))
    return false;
  *pause_count = status.pause_count;
  for (unsigned i = 0; is_paused && i < status.domain_count; i++) {
    const struct pollyufc_domain_status *domain = &status.domains[i];
    if (memcmp(&domain->current, &domain->found, sizeof domain->found) != 0)
      return pollyufc_fail(error, "paused, but %s: %s", domain->name, domain->problem);
  }
  return true;
}

bool pollyufc_control_dismiss(struct pollyufc_control *control, struct pollyufc_error *error) {
  struct pollyufc_status status;
  return control_ask_status(control, POLLYUFC_VERB_DISMISS, &status, error);
}
