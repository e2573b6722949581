/* CSV files: read as spreadsheets save them, and written so that a spreadsheet runs nothing. */
#ifndef POLLYUFC_TOOL_TABLE_TABLE_H
#define POLLYUFC_TOOL_TABLE_TABLE_H

#include "support/error.h"

#include <glib.h>

enum {
  POLLYUFC_TABLE_MAX_BYTES = 4 << 20,
  POLLYUFC_TABLE_MAX_COLUMNS = 1024,
  POLLYUFC_TABLE_NO_COLUMN = -1
};

struct pollyufc_table;

/* The header is the first row with a column of one of `key_names`, a list that ends in NULL. That
 * also tells whether commas, semicolons or tabs separate the cells. Titles above the header, its
 * repetitions, empty rows and lines that start with '#' are left out. The caller frees the table.
 */
struct pollyufc_table *pollyufc_table_read(const char *path, const char *const *key_names,
                                           struct pollyufc_error *error);
void pollyufc_table_free(struct pollyufc_table *table);

unsigned pollyufc_table_row_count(const struct pollyufc_table *table);

/* Letter case, spaces, brackets, '-' and '_' do not count in a name. */
int pollyufc_table_find_column(struct pollyufc_table *table, const char *name);

/* Lists the columns that hold something and were never found, or gives NULL. The caller frees it.
 */
char *pollyufc_table_unknown_columns(const struct pollyufc_table *table);

/* A cell without the spaces around it; empty for POLLYUFC_TABLE_NO_COLUMN. The table owns it. */
const char *pollyufc_table_text(const struct pollyufc_table *table, unsigned row, int column);

/* NAN for an empty cell or a word such as N/A. A column's numbers may have a decimal comma and
 * grouped thousands; one that can be read in two ways is refused. */
bool pollyufc_table_number(const struct pollyufc_table *table, unsigned row, int column,
                           double *number, struct pollyufc_error *error);

/* Fails with "PATH:LINE: " before the message. */
__attribute__((format(printf, 4, 5))) bool pollyufc_table_fail(const struct pollyufc_table *table,
                                                               unsigned row,
                                                               struct pollyufc_error *error,
                                                               const char *format, ...);

/* Each appends a cell to the row that `csv` ends in. A text that a spreadsheet would take for a
 * formula gets an apostrophe, which the reader takes off. A figure that is not finite is empty. */
void pollyufc_table_add_text(GString *csv, const char *text);
void pollyufc_table_add_number(GString *csv, double number);
void pollyufc_table_end_row(GString *csv);

#endif
