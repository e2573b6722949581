/* `pollyufc bench`: compares optimizers on a suite of kernels. */
#include "tool/bench/options.h"
#include "tool/bench/results.h"
#include "tool/bench/runner.h"
#include "tool/bench/tables.h"
#include "tool/commands.h"
#include "tool/page/document.h"
#include "tool/support/cli.h"
#include "tool/support/interrupt.h"
#include "tool/support/prefix.h"
#include "tool/support/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* The caller frees the result. */
static struct pollyufc_suite *suite_load(const struct pollyufc_bench_options *options,
                                         struct pollyufc_error *error) {
  g_autofree char *installed = pollyufc_prefix_path("share/pollyufc/polybench/suite.ini");
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, options->suite ? options->suite : installed);
  if (options->additions)
    g_strv_builder_addv(builder, (const char **)options->additions);
  g_auto(GStrv) paths = g_strv_builder_end(builder);
  return pollyufc_suite_read((const char *const *)paths, error);
}

static json_t *sections_json(const GPtrArray *sections) {
  json_t *items = json_array();
  for (unsigned i = 0; i < sections->len; i++) {
    const struct pollyufc_section *section = sections->pdata[i];
    const struct pollyufc_setting *groups = pollyufc_section_get(section, "group");
    g_autofree char *names =
        groups && *groups->words ? g_strjoinv(" ", groups->words) : g_strdup("default");
    json_array_append_new(
        items, json_pack("{ss so}", "name", section->name, "group", pollyufc_json_text(names)));
  }
  return items;
}

static void sections_print(const char *title, const json_t *items) {
  printf("%-26s Group\n", title);
  for (size_t i = 0; i < json_array_size(items); i++)
    pollyufc_line_print("  %-24s %s", pollyufc_text_at(json_array_get(items, i), "name"),
                        pollyufc_text_at(json_array_get(items, i), "group"));
}

static int suite_list(const struct pollyufc_suite *suite, bool as_json) {
  json_auto_t *list = json_pack("{so so}", "kernels", sections_json(suite->kernels), "variants",
                                sections_json(suite->variants));
  if (as_json)
    return pollyufc_json_print(json_incref(list));
  sections_print("Kernel", json_object_get(list, "kernels"));
  sections_print("Variant", json_object_get(list, "variants"));
  return 0;
}

/* The hardware is used where it counts; valgrind only when asked for, and then it must be there. */
static bool counts_source_choose(struct pollyufc_bench_terms *terms, bool simulate, char **valgrind,
                                 struct pollyufc_error *error) {
  if (simulate) {
    terms->counts_source = POLLYUFC_COUNTS_FROM_VALGRIND;
    terms->valgrind = *valgrind = pollyufc_bench_tool_find("valgrind", "valgrind", error);
    return *valgrind != NULL;
  }
  struct pollyufc_counters *counters = pollyufc_counters_open(POLLYUFC_COUNTS_PIPELINE);
  const char *lack = pollyufc_counters_lack(counters, POLLYUFC_COUNT_INSTRUCTIONS);
  if (lack)
    pollyufc_complain("no counters: %s; --simulate takes counts from valgrind", lack);
  terms->counts_source = lack ? POLLYUFC_COUNTS_FROM_NOWHERE : POLLYUFC_COUNTS_FROM_HARDWARE;
  pollyufc_counters_close(counters);
  return true;
}

/* Makes the folder and keeps other runs out of it for as long as this process lives. A file system
 * without locks is no reason to stop. */
static bool folder_claim(const char *folder, struct pollyufc_error *error) {
  int file = g_mkdir_with_parents(folder, 0777) == 0 ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0)
    return pollyufc_fail(error, "cannot use the folder %s: %s", folder, g_strerror(errno));
  return flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
         pollyufc_fail(error, "another run is using %s", folder);
}

static bool comparison_open(struct pollyufc_comparison *comparison, bool restart,
                            struct pollyufc_error *error) {
  bool resumed = false;
  if (!folder_claim(comparison->terms.basis.folder, error) ||
      !pollyufc_results_resume(comparison, restart, &resumed, error))
    return false;
  if (resumed)
    pollyufc_complain(
        "resuming, with %u of %u programs left",
        pollyufc_comparison_count(comparison, POLLYUFC_CELL_PENDING, POLLYUFC_CELL_PENDING),
        comparison->kernel_count * comparison->variant_count);
  return true;
}

static bool results_write(struct pollyufc_comparison *comparison, const json_t *results,
                          const char *json, struct pollyufc_error *error) {
  g_autofree char *csv = pollyufc_results_path(comparison, "csv");
  g_autofree char *page = pollyufc_results_path(comparison, "html");
  if (!pollyufc_results_commit(comparison, error) ||
      !pollyufc_results_write_csv(results, csv, error))
    return false;
  g_autoptr(pollyufc_document) document =
      pollyufc_document_read((const char *[]){json, NULL}, NULL, error);
  return document && pollyufc_document_write_page(document, page, error);
}

/* The files come first: a reader of stdout that has left would end this process. */
static int results_publish(struct pollyufc_comparison *comparison, bool as_json) {
  json_auto_t *results = pollyufc_results_json(comparison);
  g_autofree char *json = pollyufc_results_path(comparison, "json");
  struct pollyufc_error error;
  bool is_written = results_write(comparison, results, json, &error);
  int status = as_json ? pollyufc_json_print(json_incref(results)) : 0;
  if (!as_json)
    pollyufc_results_print(results);
  if (is_written && !as_json) {
    putchar('\n');
    pollyufc_line_print("Wrote %s, .csv and .html", json);
  }
  return is_written ? status : pollyufc_complain("%s", error.message);
}

static int comparison_conduct(struct pollyufc_comparison *comparison,
                              const struct pollyufc_bench_options *options) {
  struct pollyufc_error error;
  pollyufc_interrupt_catch();
  if (!comparison_open(comparison, options->restart, &error) ||
      !pollyufc_comparison_run(comparison, options->build_only, &error))
    return pollyufc_complain("%s", error.message);
  if (pollyufc_interrupted()) {
    pollyufc_complain("interrupted; the same command goes on from here");
    pollyufc_interrupt_finish();
  }
  int status = options->build_only ? 0 : results_publish(comparison, options->json);
  unsigned failures =
      pollyufc_comparison_count(comparison, POLLYUFC_CELL_WRONG, POLLYUFC_CELL_STATUSES);
  if (options->strict && failures)
    return pollyufc_complain("%u of the programs failed, hung or were wrong", failures);
  return status;
}

static int suite_compare(const struct pollyufc_suite *suite,
                         const struct pollyufc_bench_options *options) {
  struct pollyufc_error error;
  struct pollyufc_bench_terms terms;
  g_autoptr(GPtrArray) pool = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  g_autofree char *valgrind = NULL;
  if (!pollyufc_bench_terms_make(&terms, options, suite, pool, &error))
    return pollyufc_complain_usage("%s", error.message);
  if (!counts_source_choose(&terms, options->simulate, &valgrind, &error))
    return pollyufc_complain("%s", error.message);
  g_autoptr(pollyufc_comparison) comparison =
      pollyufc_comparison_new(&terms, options->kernels ? options->kernels : "default",
                              options->variants ? options->variants : "default", &error);
  return comparison ? comparison_conduct(comparison, options)
                    : pollyufc_complain("%s", error.message);
}

int pollyufc_bench_main(int argc, char **argv) {
  g_auto(pollyufc_bench_options) options = {0};
  if (!pollyufc_bench_options_parse(&options, argc, argv))
    return POLLYUFC_EXIT_USAGE;
  struct pollyufc_error error;
  g_autoptr(pollyufc_suite) suite = suite_load(&options, &error);
  if (!suite)
    return pollyufc_complain("%s", error.message);
  return options.list ? suite_list(suite, options.json) : suite_compare(suite, &options);
}
