/* pollyufc doctor */
#include "tool/commands.h"
#include "tool/doctor/checks.h"
#include "tool/support/cli.h"

enum { REPORT_FORMAT = 1 };

void pollyufc_finding_add(json_t *report, const char *name, bool is_fine, const char *step,
                          const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *detail = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  json_array_append_new(json_object_get(report, "checks"),
                        json_pack("{s:s, s:b, s:o, s:o}", "name", name, "ok", is_fine, "detail",
                                  pollyufc_json_text(detail), "next_step",
                                  pollyufc_json_text(step)));
}

static void report_print(const json_t *report, bool can_cap) {
  size_t i;
  const json_t *finding;
  json_array_foreach(json_object_get(report, "checks"), i, finding) {
    const char *step = json_string_value(json_object_get(finding, "next_step"));
    printf("%-4s %-13s %s\n", json_is_true(json_object_get(finding, "ok")) ? "ok" : "no",
           json_string_value(json_object_get(finding, "name")),
           json_string_value(json_object_get(finding, "detail")));
    if (step)
      printf("%18s Next: %s\n", "", step);
  }
  puts(can_cap ? "\nInstrumented programs can be capped here."
               : "\nInstrumented programs run uncapped here.");
}

int pollyufc_doctor_main(int argc, char **argv) {
  gboolean json = FALSE;
  const GOptionEntry entries[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL},
                                  G_OPTION_ENTRY_NULL};
  const struct pollyufc_usage usage = {
      .summary = "Says what this machine allows and, for each lack, the next step.",
      .options = entries};
  g_auto(GStrv) operands = pollyufc_options_parse(&usage, argc, argv);
  if (!operands)
    return POLLYUFC_EXIT_USAGE;

  json_auto_t *report =
      json_pack("{s:i, s:s, s:[]}", "format", REPORT_FORMAT, "kind", "doctor", "checks");
  pollyufc_check_installation(report);
  bool can_cap = pollyufc_check_capping(report);
  pollyufc_check_meters(report);
  json_object_set_new(report, "can_cap", json_boolean(can_cap));
  if (json)
    return pollyufc_json_print(json_incref(report));
  report_print(report, can_cap);
  return 0;
}
