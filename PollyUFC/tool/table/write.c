/* From cells to the text of a file. Each cell is followed by a comma until its row ends. */
#include "tool/table/cells.h"

#include <csv.h>
#include <math.h>
#include <string.h>

void pollyufc_table_add_text(GString *csv, const char *text) {
  bool is_formula = text[0] && strchr(POLLYUFC_TABLE_FORMULA_STARTS, text[0]);
  g_autofree char *cell = g_strconcat(is_formula ? "'" : "", text, NULL);
  if (strpbrk(cell, ",;|\t\r\n\" ")) {
    size_t start = csv->len, length = csv_write(NULL, 0, cell, strlen(cell));
    g_string_set_size(csv, start + length);
    csv_write(csv->str + start, length, cell, strlen(cell));
  } else {
    g_string_append(csv, cell);
  }
  g_string_append_c(csv, ',');
}

void pollyufc_table_add_number(GString *csv, double number) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  if (isfinite(number))
    g_string_append(csv, g_ascii_formatd(text, sizeof text, "%.10g", number));
  g_string_append_c(csv, ',');
}

void pollyufc_table_end_row(GString *csv) {
  if (csv->len && csv->str[csv->len - 1] == ',')
    g_string_truncate(csv, csv->len - 1);
  g_string_append_c(csv, '\n');
}
