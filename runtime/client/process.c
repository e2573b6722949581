#include "client/process.h"

#include "client/answer.h"
#include "client/guest.h"
#include "client/thread.h"
#include "client/trace.h"
#include "client/trace_file.h"
#include "client/visit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct pollyufc_process pollyufc_process;

/* A profile that sites were compiled with or, without a text, the host's. */
struct profile {
  struct profile *next;
  char *text;
  bool valid;
  struct pollyufc_machine machine;
};

static struct profile *profiles;
static bool started;

static void process_give_up(const struct pollyufc_error *error) {
  pollyufc_warn("%s; running uncapped", error->message);
  pollyufc_process.off = true;
}

static bool trace_start(struct pollyufc_error *error) {
  const struct pollyufc_settings *settings = &pollyufc_process.settings;
  struct pollyufc_error cause;
  pollyufc_process.tracing = pollyufc_trace_file_open(settings->trace, settings->rank, &cause);
  return pollyufc_process.tracing || pollyufc_fail(error, "POLLYUFC_TRACE: %s", cause.message);
}

/* Asked before any summary or profile is read, which is most of a first region's cost. */
static bool process_is_idle(const struct pollyufc_settings *settings) {
  struct pollyufc_error ignored;
  return settings->backend == POLLYUFC_BACKEND_OFF ||
         (!settings->trace && !pollyufc_link_is_possible(settings->backend, &ignored));
}

bool pollyufc_process_start(void) {
  if (started)
    return !pollyufc_process_is_off();
  started = true;
  struct pollyufc_settings *settings = &pollyufc_process.settings;
  struct pollyufc_error error;
  bool valid = pollyufc_settings_read(settings, &error);
  if (valid && process_is_idle(settings))
    pollyufc_process.off = true;
  else if (!valid || (settings->trace && !trace_start(&error)))
    process_give_up(&error);
  return !pollyufc_process_is_off();
}

static struct profile *profile_read(const char *text) {
  struct profile *profile = calloc(1, sizeof *profile + (text ? strlen(text) + 1 : 0));
  if (!profile)
    return NULL;
  if (text)
    profile->text = memcpy(profile + 1, text, strlen(text) + 1);
  struct pollyufc_error error;
  profile->valid =
      text ? pollyufc_machine_parse(text, "the profile compiled in", &profile->machine, &error)
           : pollyufc_machine_load(NULL, &profile->machine, &error);
  if (profile->valid && text && pollyufc_process.settings.backend != POLLYUFC_BACKEND_SIMULATE)
    pollyufc_machine_fit_host(&profile->machine);
  if (!profile->valid)
    pollyufc_warn("%s; running uncapped", error.message);
  profile->next = profiles;
  return profiles = profile;
}

static bool texts_equal(const char *a, const char *b) { return a && b ? !strcmp(a, b) : a == b; }

const struct pollyufc_machine *pollyufc_process_machine(const char *text) {
  if (pollyufc_process.settings.has_machine)
    return &pollyufc_process.settings.machine;
  struct profile *profile = profiles;
  while (profile && !texts_equal(profile->text, text))
    profile = profile->next;
  if (!profile)
    profile = profile_read(text);
  return profile && profile->valid ? &profile->machine : NULL;
}

const struct pollyufc_machine *pollyufc_process_truth(const struct pollyufc_machine *machine) {
  const struct pollyufc_settings *settings = &pollyufc_process.settings;
  return settings->has_simulated_machine ? &settings->simulated_machine : machine;
}

void pollyufc_process_link(const struct pollyufc_machine *machine) {
  if (pollyufc_process.link_tried)
    return;
  struct pollyufc_error error;
  bool linked = pollyufc_link_open(pollyufc_process.settings.backend, machine->uncore_min_khz,
                                   machine->uncore_max_khz, &error);
  pollyufc_process.link_tried = true;
  struct pollyufc_error cause;
  if (!linked && pollyufc_link_blames_folder(pollyufc_process.settings.backend, &cause))
    pollyufc_warn("%s; running uncapped", cause.message);
  if (pollyufc_process.tracing)
    pollyufc_trace_describe(machine, linked ? NULL : error.message);
  else if (!linked)
    pollyufc_process.off = true;
}

static void link_tend(void *error) { pollyufc_link_tend(error); }

void pollyufc_process_tend_link(void) {
  static struct pollyufc_error ignored;
  pollyufc_detour(link_tend, &ignored);
}

static void fork_prepare(void) {
  pollyufc_detour_lock();
  pollyufc_answers_lock();
}

static void fork_release(void) {
  pollyufc_answers_unlock();
  pollyufc_detour_unlock();
}

static void fork_adopt(void) {
  pollyufc_link_after_fork();
  pollyufc_threads_after_fork();
  pollyufc_trace_after_fork();
  fork_release();
}

__attribute__((constructor(102))) static void process_load(void) {
  pollyufc_trace_file_note_load();
  pthread_atfork(fork_prepare, fork_release, fork_adopt);
}

/* A program that entered no region still gets its trace, and word of a bad variable. */
static void process_finish(void *unused) {
  (void)unused;
  pollyufc_link_close();
  pollyufc_process_start();
  pollyufc_threads_finish();
  if (pollyufc_process.tracing)
    pollyufc_trace_finish();
  pollyufc_trace_file_finish();
  pollyufc_process.off = true;
}

/* The link closes first, so that the trace shows the limits going back. */
__attribute__((destructor(101))) static void process_unload(void) {
  pollyufc_visits_abandon();
  pollyufc_detour(process_finish, NULL);
  pollyufc_detour_free_stack();
}
