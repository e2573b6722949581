/* pollyufc-governor, which is what `pollyufc serve` and `pollyufc restore` run. */
#include "governor/config.h"
#include "governor/inspect.h"
#include "governor/log.h"
#include "governor/restore.h"
#include "governor/server.h"
#include "governor/watchdog.h"
#include "support/text.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <ucontext.h>

enum { EXIT_USAGE = 2 };

#define BACKEND_HELP "  --backend=NAME    The back end (default: POLLYUFC_BACKEND, else auto)\n"

static const char serve_help[] =
    "Usage: pollyufc serve [OPTION...]\n\n"
    "Runs the governor, the only writer of the uncore limits. It restores them when its clients\n"
    "are gone and when it is ended. SIGHUP makes it read its settings again.\n\n" BACKEND_HELP
    "  --config=FILE     The settings (default: POLLYUFC_GOVERNOR_CONFIG, else\n"
    "                    " POLLYUFC_SYSTEM_CONFIG ")\n"
    "  --check           Only read the settings, and print them\n"
    "  --observe-only    Take requests, and change no limit\n"
    "  --range=MIN:MAX   In kHz, for a device that reports none (default: the profile's)\n";

static const char restore_help[] =
    "Usage: pollyufc restore [OPTION...]\n\n"
    "Puts back the limits that a dead governor left, from its journal. A limit that someone else\n"
    "has changed since stays. It is safe to run at any time.\n\n" BACKEND_HELP;

enum option_id { CONFIG, CHECK, OBSERVE_ONLY, RANGE, ON_DEMAND, BACKEND, HELP, OPTION_COUNT };

/* Those from ON_DEMAND on are for both commands. */
static const struct option options[OPTION_COUNT + 1] = {
    {"config", required_argument, NULL, CONFIG},
    {"check", no_argument, NULL, CHECK},
    {"observe-only", no_argument, NULL, OBSERVE_ONLY},
    {"range", required_argument, NULL, RANGE},
    {"on-demand", no_argument, NULL, ON_DEMAND},
    {"backend", required_argument, NULL, BACKEND},
    {"help", no_argument, NULL, HELP},
};

/* Gives each option that is there a value, which for a flag is empty. */
static bool options_parse(int argc, char **argv, enum option_id first, const char **values) {
  for (int id; (id = getopt_long(argc, argv, "h", options + first, NULL)) != -1;) {
    if (id == '?')
      return false;
    values[id == 'h' ? HELP : id] = optarg ? optarg : "";
  }
  if (optind < argc)
    pollyufc_log("unexpected argument '%s'", argv[optind]);
  return optind == argc;
}

static int failure_report(const struct pollyufc_error *error, int status) {
  pollyufc_log("%s", error->message);
  return status;
}

static bool range_parse(const char *text, struct pollyufc_limits *range) {
  return pollyufc_text_scan_number(&text, &range->min_khz) && pollyufc_text_skip(&text, ":") &&
         pollyufc_text_scan_number(&text, &range->max_khz) && !*text &&
         range->min_khz <= range->max_khz;
}

static int config_check(const char *path) {
  struct pollyufc_config config;
  struct pollyufc_error error;
  if (!pollyufc_config_load(path, &config, &error))
    return failure_report(&error, EXIT_FAILURE);
  pollyufc_config_print(&config, stdout);
  return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int serve_run(enum pollyufc_backend_kind kind, const char *const *values) {
  static struct pollyufc_endpoint endpoint;
  struct pollyufc_limits range;
  struct pollyufc_error error;
  if (values[RANGE] && !range_parse(values[RANGE], &range)) {
    pollyufc_log("--range must be MIN:MAX in kHz, not '%s'", values[RANGE]);
    return EXIT_USAGE;
  }
  if ((!values[RANGE] && !pollyufc_device_range(kind, &range, &error)) ||
      !pollyufc_endpoint_init(&endpoint, kind, range.min_khz, range.max_khz, &error))
    return failure_report(&error, EXIT_FAILURE);
  struct pollyufc_server_options server = {values[CONFIG], values[OBSERVE_ONLY], values[ON_DEMAND]};
  /* A governor on demand leaves the working folder. */
  char config_path[PATH_MAX];
  const char *named_config = getenv("POLLYUFC_GOVERNOR_CONFIG");
  if (server.is_on_demand && named_config)
    server.config_path = realpath(named_config, config_path);
  return pollyufc_server_run(&endpoint, &server) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int restore_run(enum pollyufc_backend_kind kind) {
  static struct pollyufc_endpoint endpoint;
  struct pollyufc_error error;
  struct pollyufc_limits range;
  pollyufc_device_range(kind, &range, &error); /* Only a damaged journal lacks its own. */
  if (!pollyufc_endpoint_init(&endpoint, kind, range.min_khz, range.max_khz, &error))
    return failure_report(&error, EXIT_FAILURE);
  return pollyufc_restore_run(&endpoint) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int command_run(int argc, char **argv) {
  bool serves = argc > 1 && strcmp(argv[1], "serve") == 0;
  if (!serves && (argc < 2 || strcmp(argv[1], "restore") != 0)) {
    fputs("Usage: pollyufc-governor serve|restore [OPTION...]\n", stderr);
    return EXIT_USAGE;
  }
  const char *values[OPTION_COUNT] = {[BACKEND] = getenv("POLLYUFC_BACKEND")};
  if (!options_parse(argc - 1, argv + 1, serves ? CONFIG : ON_DEMAND, values))
    return EXIT_USAGE;
  if (values[HELP])
    return fputs(serves ? serve_help : restore_help, stdout) < 0;
  enum pollyufc_backend_kind kind;
  struct pollyufc_error error;
  if (!pollyufc_backend_kind_parse(values[BACKEND], &kind, &error))
    return failure_report(&error, EXIT_USAGE);
  if (values[CHECK])
    return config_check(values[CONFIG]);
  if (!serves && values[ON_DEMAND])
    pollyufc_watchdog_await();
  return serves ? serve_run(kind, values) : restore_run(kind);
}

static int argument_count;
static char **arguments;

static void command_run_and_exit(void) { exit(command_run(argument_count, arguments)); }

/* A governor on demand inherits its program's limit on the stack, however low. */
int main(int argc, char **argv) {
  static char stack[1 << 20];
  static ucontext_t context;
  struct rlimit limit;
  argument_count = argc;
  arguments = argv;
  if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < sizeof stack &&
      getcontext(&context) == 0) {
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&context, command_run_and_exit, 0);
    setcontext(&context);
  }
  return command_run(argc, argv);
}
