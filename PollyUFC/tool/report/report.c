/* `pollyufc report`. */
#include "tool/commands.h"
#include "tool/page/document.h"
#include "tool/support/cli.h"
#include "tool/support/output.h"
#include "tool/support/terminal.h"

#include <stdlib.h>

static int document_show(const struct pollyufc_document *document, const char *page_path,
                         bool as_json) {
  struct pollyufc_error error;
  if (page_path && !pollyufc_document_write_page(document, page_path, &error))
    return pollyufc_complain("%s", error.message);
  if (as_json)
    return pollyufc_json_print(pollyufc_document_summary(document));
  pollyufc_document_print_summary(document);
  if (page_path)
    pollyufc_line_print("Wrote %s", page_path);
  return 0;
}

/* `-o *.json`, with the page's name forgotten, would write over the first of them. */
static bool path_is_of_data(const char *path) {
  g_autofree char *real = g_str_has_prefix(path, "/dev/") ? NULL : realpath(path, NULL);
  return g_regex_match_simple("\\.(json|csv)$", real ? real : path, G_REGEX_CASELESS | G_REGEX_RAW,
                              0);
}

int pollyufc_report_main(int argc, char **argv) {
  g_autofree char *page_path = NULL;
  g_autofree char *source_dir = NULL;
  gboolean as_json = FALSE;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &page_path, "Write the page", "PAGE.html"},
      {"source-dir", 0, 0, G_OPTION_ARG_FILENAME, &source_dir,
       "Quote each region's source, where it lies under DIR", "DIR"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the summary as JSON", NULL},
      G_OPTION_ENTRY_NULL,
  };
  const struct pollyufc_usage usage = {
      .operands = "INPUT...",
      .summary = "Sums up compile reports, traces, sweeps and benchmark results, and turns them\n"
                 "into one page that works offline. An INPUT is a file, or a folder of them.",
      .options = options,
  };
  g_auto(GStrv) inputs = pollyufc_options_parse(&usage, argc, argv);
  if (!inputs)
    return POLLYUFC_EXIT_USAGE;
  if (!*inputs)
    return pollyufc_complain_usage("name at least one file or folder");
  if (page_path && path_is_of_data(page_path))
    return pollyufc_complain_usage("the page is HTML, and '%s' is named like an input", page_path);
  if (source_dir && !g_file_test(source_dir, G_FILE_TEST_IS_DIR))
    return pollyufc_complain_usage("--source-dir: '%s' is not a folder", source_dir);

  struct pollyufc_error error;
  if (page_path && !pollyufc_output_check(page_path, (const char *const *)inputs, &error))
    return pollyufc_complain("%s", error.message);
  g_autoptr(pollyufc_document) document =
      pollyufc_document_read((const char *const *)inputs, source_dir, &error);
  return document ? document_show(document, page_path, as_json)
                  : pollyufc_complain("%s", error.message);
}
