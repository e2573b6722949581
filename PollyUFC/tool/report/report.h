/* The report page, for the commands that end by writing one. */
#ifndef POLLYUFC_TOOL_REPORT_REPORT_H
#define POLLYUFC_TOOL_REPORT_REPORT_H

#include "model/error.h"

/* `inputs` is a NULL-ended list of compile reports, traces, sweeps and benchmark results, or of
 * folders that hold them. */
bool pollyufc_report_write(const char *const *inputs, const char *page_path,
                           struct pollyufc_error *error);

#endif
