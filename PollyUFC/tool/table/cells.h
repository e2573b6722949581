/* What the parts of the table module share. */
#ifndef POLLYUFC_TOOL_TABLE_CELLS_H
#define POLLYUFC_TOOL_TABLE_CELLS_H

#include "tool/table/table.h"

/* A spreadsheet runs a cell that starts with one of these; the last one guards against that. */
#define POLLYUFC_TABLE_FORMULA_STARTS "=+-@\t\r'"

struct pollyufc_table_row {
  unsigned line;
  GPtrArray *cells;
};

struct pollyufc_table {
  char *path;
  char separator;
  char decimal_mark; /* As the table's unambiguous numbers have it, or 0 if none shows it. */
  struct pollyufc_table_row header;
  GArray *rows;
  bool is_known[POLLYUFC_TABLE_MAX_COLUMNS]; /* The reader has found the column. */
};

/* The decimal mark that a cell shows beyond doubt, or 0. */
char pollyufc_table_decimal_mark(const char *cell);

#endif
