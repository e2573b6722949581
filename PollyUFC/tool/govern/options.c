#include "tool/govern/options.h"

#include "tool/commands.h"

int pollyufc_govern_options_parse(const char *summary, const GOptionEntry *own, int argc,
                                  char **argv, struct pollyufc_endpoint *endpoint) {
  g_autofree char *backend = NULL;
  GOptionEntry common = {
      "backend", 0,
      0,         G_OPTION_ARG_STRING,
      &backend,  "auto, sysfs, msr, hsmp or simulate (default: POLLYUFC_BACKEND, else auto)",
      "NAME"};
  g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof common);
  g_array_append_val(options, common);
  for (; own && own->long_name; own++)
    g_array_append_vals(options, own, 1);
  struct pollyufc_usage usage = {.summary = summary, .options = (void *)options->data};
  g_auto(GStrv) operands = pollyufc_options_parse(&usage, argc, argv);
  if (!operands)
    return POLLYUFC_EXIT_USAGE;
  enum pollyufc_backend_kind kind;
  struct pollyufc_error error;
  if (!pollyufc_backend_kind_parse(backend ? backend : g_getenv("POLLYUFC_BACKEND"), &kind, &error))
    return pollyufc_complain_usage("%s", error.message);
  if (!pollyufc_endpoint_init(endpoint, kind, 0, 0, &error))
    return pollyufc_complain("%s", error.message);
  return 0;
}
