/* pollyufc serve */
#include "governor/config.h"
#include "governor/server.h"
#include "governor/text.h"
#include "tool/commands.h"
#include "tool/govern/device.h"
#include "tool/govern/options.h"

static bool range_parse(const char *text, struct pollyufc_limits *range) {
  return pollyufc_text_scan_number(&text, &range->min_khz) && pollyufc_text_skip(&text, ":") &&
         pollyufc_text_scan_number(&text, &range->max_khz) && !*text &&
         range->min_khz <= range->max_khz;
}

static int config_check(const char *path) {
  struct pollyufc_config config;
  struct pollyufc_error error;
  if (!pollyufc_config_load(path, &config, &error))
    return pollyufc_complain("%s", error.message);
  printf("lowest_cap_khz = %u\nmax_changes_per_second = %u\nhold_ms = %u\nobserve_only = %s\n"
         "require_cover = %s\n",
         config.lowest_cap_khz, config.max_changes_per_second, config.hold_ms,
         config.observe_only ? "yes" : "no", config.require_cover ? "yes" : "no");
  if (config.is_restricted)
    printf("; users allowed: %u; groups allowed: %u\n", config.users.count, config.groups.count);
  for (unsigned i = 0; i < config.skipped_count; i++)
    printf("; skips %s\n", config.skipped[i]);
  return 0;
}

int pollyufc_serve_main(int argc, char **argv) {
  g_autofree char *config = NULL, *range = NULL;
  gboolean observe_only = FALSE, is_check = FALSE, is_on_demand = FALSE;
  const GOptionEntry options[] = {
      {"config", 0, 0, G_OPTION_ARG_FILENAME, &config,
       "The settings (default: POLLYUFC_GOVERNOR_CONFIG, else " POLLYUFC_SYSTEM_CONFIG ")", "FILE"},
      {"check", 0, 0, G_OPTION_ARG_NONE, &is_check, "Only read the settings, and print them", NULL},
      {"observe-only", 0, 0, G_OPTION_ARG_NONE, &observe_only, "Take requests, and change no limit",
       NULL},
      {"range", 0, 0, G_OPTION_ARG_STRING, &range,
       "In kHz, for a device that reports none (default: the profile's)", "MIN:MAX"},
      {"on-demand", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &is_on_demand, NULL, NULL},
      G_OPTION_ENTRY_NULL};
  struct pollyufc_target target;
  int status = pollyufc_govern_options_parse(
      "Runs the governor, the only writer of the uncore limits. It restores them when its clients\n"
      "are gone and when it is ended. SIGHUP makes it read its settings again.",
      options, argc, argv, &target);
  if (status != 0)
    return status;
  if (is_check)
    return config_check(config);
  struct pollyufc_limits limits;
  struct pollyufc_error error;
  if (range && !range_parse(range, &limits))
    return pollyufc_complain_usage("--range must be MIN:MAX in kHz, not '%s'", range);
  if ((!range && !pollyufc_device_range(target.kind, &limits, &error)) ||
      !pollyufc_target_init(&target, target.kind, limits.min_khz, limits.max_khz, &error))
    return pollyufc_complain("%s", error.message);
  /* A governor on demand leaves the working folder. */
  const char *named_config = g_getenv("POLLYUFC_GOVERNOR_CONFIG");
  if (is_on_demand && !config && named_config && *named_config)
    config = g_canonicalize_filename(named_config, NULL);
  struct pollyufc_server_options server = {config, observe_only, is_on_demand};
  return pollyufc_server_run(&target, &server) ? 0 : POLLYUFC_EXIT_FAILURE;
}
