/* Numbers as spreadsheets in any country write them. */
#include "support/text.h"
#include "tool/table/cells.h"

#include <math.h>
#include <string.h>

/* Reads a number with the given decimal mark. Other marks must part whole thousands. */
static bool number_read(const char *cell, char decimal_mark, double *number) {
  g_autoptr(GString) plain = g_string_new(NULL);
  size_t digits = 0;
  bool is_whole_part = true, is_grouped = false;
  for (const char *c = cell; *c; c++) {
    if (*c == decimal_mark || !strchr("., '", *c)) {
      is_whole_part = is_whole_part && strchr("+-0123456789", *c);
      digits += g_ascii_isdigit(*c);
      g_string_append_c(plain, *c == decimal_mark ? '.' : *c);
      continue;
    }
    bool first_group_fits = digits >= 1 && digits <= 3 && c[-(ptrdiff_t)digits] != '0';
    if (!is_whole_part || strspn(c + 1, "0123456789") != 3 || !(is_grouped || first_group_fits))
      return false;
    is_grouped = true;
  }
  const char *rest = pollyufc_text_scan_decimal(plain->str, number);
  return rest && !*rest;
}

char pollyufc_table_decimal_mark(const char *cell) {
  double number;
  bool has_point = number_read(cell, '.', &number), has_comma = number_read(cell, ',', &number);
  return (char)(has_point == has_comma ? 0 : has_point ? '.' : ',');
}

static bool cell_is_blank(const char *cell) {
  static const char *const words[] = {"",    "n/a",  "#n/a", "na",
                                      "nan", "null", "none", "unavailable"};
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
    if (pollyufc_name_is(cell, words[i]))
      return true;
  return false;
}

bool pollyufc_table_number(const struct pollyufc_table *table, unsigned row, int column,
                           double *number, struct pollyufc_error *error) {
  const char *cell = pollyufc_table_text(table, row, column);
  *number = NAN;
  if (cell_is_blank(cell))
    return true;
  const char *name = table->header.cells->pdata[column];
  char mark = pollyufc_table_decimal_mark(cell);
  if (!mark)
    mark = table->decimal_mark;
  if (!mark && (table->separator == ',' ? !strchr(cell, ',') : !strpbrk(cell, ".,")))
    mark = '.';
  if (number_read(cell, mark ? mark : '.', number))
    return mark || pollyufc_table_fail(table, row, error,
                                       "%s is '%s', which may have a decimal mark or grouped "
                                       "thousands; give it one more decimal, or no grouping",
                                       name, cell);
  return pollyufc_table_fail(table, row, error, "%s is '%.60s', which is not a number", name, cell);
}
