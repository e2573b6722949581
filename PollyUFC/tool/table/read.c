/* From a file to rows of cells. */
#include "support/file.h"
#include "support/text.h"
#include "tool/table/cells.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

struct splitter {
  struct pollyufc_table *table;
  const char *const *key_names;
  unsigned line;
  GPtrArray *cells; /* Of the row being read. */
};

/* The caller frees the text. */
static char *text_read(const char *path, struct pollyufc_error *error) {
  POLLYUFC_AUTO_FILE file = {0};
  return pollyufc_file_read(path, POLLYUFC_TABLE_MAX_BYTES, &file, error)
             ? g_utf8_make_valid(file.text, -1)
             : NULL;
}

/* A unit may stand in brackets, as in "Energy (J)". */
static bool title_is(const char *title, const char *name) {
  g_autofree char *plain_title = g_strdelimit(g_strdup(title), "()[]/", ' ');
  g_autofree char *plain_name = g_strdelimit(g_strdup(name), "()[]/", ' ');
  return pollyufc_name_is(plain_title, plain_name);
}

static int cells_find(const GPtrArray *cells, const char *name) {
  for (unsigned i = 0; i < cells->len; i++)
    if (title_is(cells->pdata[i], name))
      return (int)i;
  return POLLYUFC_TABLE_NO_COLUMN;
}

static bool cells_are_header(const GPtrArray *cells, const char *const *key_names) {
  for (; *key_names; key_names++)
    if (cells_find(cells, *key_names) != POLLYUFC_TABLE_NO_COLUMN)
      return true;
  return false;
}

/* How many cells there are up to the last that is not empty. */
static unsigned cells_width(const GPtrArray *cells) {
  unsigned width = cells->len;
  while (width && !*(const char *)cells->pdata[width - 1])
    width--;
  return width;
}

static bool cells_are_equal(const GPtrArray *cells, const GPtrArray *others) {
  unsigned width = cells_width(cells), same = 0;
  while (same < MIN(width, others->len) && strcmp(cells->pdata[same], others->pdata[same]) == 0)
    same++;
  return same == width && (width == others->len || !*(const char *)others->pdata[width]);
}

static void cell_take(void *bytes, size_t length, void *user) {
  struct splitter *splitter = user;
  g_autofree char *raw = g_strndup(bytes ? bytes : "", length);
  g_auto(GStrv) pieces = g_strsplit(raw, "\xC2\xA0", -1); /* No-break spaces. */
  char *text = g_strstrip(g_strjoinv(" ", pieces));
  if (text[0] == '\'' && text[1] && strchr(POLLYUFC_TABLE_FORMULA_STARTS, text[1]))
    memmove(text, text + 1, strlen(text));
  g_ptr_array_add(splitter->cells, text);
}

static void row_take(int terminator, void *user) {
  (void)terminator;
  struct splitter *splitter = user;
  struct pollyufc_table *table = splitter->table;
  struct pollyufc_table_row row = {splitter->line, splitter->cells};
  splitter->cells = g_ptr_array_new_with_free_func(g_free);
  unsigned width = cells_width(row.cells);
  bool is_header = table->header.cells ? cells_are_equal(row.cells, table->header.cells)
                                       : cells_are_header(row.cells, splitter->key_names);
  bool is_comment = width == 1 && *(const char *)row.cells->pdata[0] == '#';
  if (is_header && !table->header.cells)
    table->header = row;
  else if (table->header.cells && width && !is_header && !is_comment)
    g_array_append_val(table->rows, row);
  else
    g_ptr_array_unref(row.cells);
}

static void row_clear(void *row) { g_ptr_array_unref(((struct pollyufc_table_row *)row)->cells); }

/* Feeds libcsv line by line, so that each row knows where it ends. False if a quote stays open. */
static bool text_split(const char *text, const char *const *key_names,
                       struct pollyufc_table *table) {
  struct splitter splitter = {table, key_names, 0, g_ptr_array_new_with_free_func(g_free)};
  struct csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, (unsigned char)table->separator);
  csv_set_blk_size(&parser, 1 << 16);
  while (*text) {
    size_t length = strcspn(text, "\r\n");
    length += (text[length] != 0) + (text[length] == '\r' && text[length + 1] == '\n');
    splitter.line++;
    csv_parse(&parser, text, length, cell_take, row_take, &splitter);
    text += length;
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  bool is_closed = csv_fini(&parser, cell_take, row_take, &splitter) == 0;
  csv_free(&parser);
  g_ptr_array_unref(splitter.cells);
  return is_closed;
}

static bool header_check(const struct pollyufc_table *table, struct pollyufc_error *error) {
  const GPtrArray *names = table->header.cells;
  if (cells_width(names) > POLLYUFC_TABLE_MAX_COLUMNS)
    return pollyufc_fail(error, "%s: more than the limit of %d columns", table->path,
                         POLLYUFC_TABLE_MAX_COLUMNS);
  for (unsigned i = 0; i < cells_width(names); i++)
    if (*(const char *)names->pdata[i] && cells_find(names, names->pdata[i]) != (int)i)
      return pollyufc_fail(error, "%s:%u: two columns are called '%s'", table->path,
                           table->header.line, (const char *)names->pdata[i]);
  return true;
}

/* Refuses rows that are wider than the header, and learns the decimal mark on the way. */
static bool rows_check(struct pollyufc_table *table, struct pollyufc_error *error) {
  for (unsigned row = 0; row < table->rows->len; row++) {
    const GPtrArray *cells = g_array_index(table->rows, struct pollyufc_table_row, row).cells;
    if (cells_width(cells) > table->header.cells->len)
      return pollyufc_table_fail(table, row, error, "the row has %u cells, and the header %u",
                                 cells_width(cells), table->header.cells->len);
    for (unsigned i = 0; i < cells->len && !table->decimal_mark; i++)
      table->decimal_mark = pollyufc_table_decimal_mark(cells->pdata[i]);
  }
  return true;
}

struct pollyufc_table *pollyufc_table_read(const char *path, const char *const *key_names,
                                           struct pollyufc_error *error) {
  g_autofree char *text = text_read(path, error);
  if (!text)
    return NULL;
  struct pollyufc_table *table = g_new0(struct pollyufc_table, 1);
  table->path = g_strdup(path);
  table->rows = g_array_new(false, false, sizeof(struct pollyufc_table_row));
  g_array_set_clear_func(table->rows, row_clear);
  bool is_closed = true;
  for (const char *separator = ",;\t|"; *separator && !table->header.cells; separator++) {
    table->separator = *separator;
    is_closed = text_split(text, key_names, table);
  }
  if (!table->header.cells)
    pollyufc_fail(error, "%s: no header row with a column '%s'", path, key_names[0]);
  else if (!is_closed)
    pollyufc_fail(error, "%s: a quoted cell is never closed", path);
  else if (header_check(table, error) && rows_check(table, error))
    return table;
  pollyufc_table_free(table);
  return NULL;
}

void pollyufc_table_free(struct pollyufc_table *table) {
  if (!table)
    return;
  if (table->header.cells)
    row_clear(&table->header);
  g_array_unref(table->rows);
  g_free(table->path);
  g_free(table);
}

unsigned pollyufc_table_row_count(const struct pollyufc_table *table) { return table->rows->len; }

int pollyufc_table_find_column(struct pollyufc_table *table, const char *name) {
  int column = cells_find(table->header.cells, name);
  if (column != POLLYUFC_TABLE_NO_COLUMN)
    table->is_known[column] = true;
  return column;
}

char *pollyufc_table_unknown_columns(const struct pollyufc_table *table) {
  unsigned width = table->header.cells->len;
  GString *list = g_string_new(NULL);
  for (unsigned column = 0; column < MIN(width, POLLYUFC_TABLE_MAX_COLUMNS); column++) {
    const char *title = table->header.cells->pdata[column], *gap = list->len ? ", " : "";
    bool has_cells = false;
    for (unsigned row = 0; row < table->rows->len && !has_cells; row++)
      has_cells = *pollyufc_table_text(table, row, (int)column);
    if (has_cells && !table->is_known[column] && *title)
      g_string_append_printf(list, "%s'%.60s'", gap, title);
    else if (has_cells && !*title)
      g_string_append_printf(list, "%snumber %u (it has no title)", gap, column + 1);
  }
  return g_string_free(list, !list->len);
}

const char *pollyufc_table_text(const struct pollyufc_table *table, unsigned row, int column) {
  const GPtrArray *cells = g_array_index(table->rows, struct pollyufc_table_row, row).cells;
  return column >= 0 && (unsigned)column < cells->len ? cells->pdata[column] : "";
}

bool pollyufc_table_fail(const struct pollyufc_table *table, unsigned row,
                         struct pollyufc_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return pollyufc_fail(error, "%s:%u: %s", table->path,
                       g_array_index(table->rows, struct pollyufc_table_row, row).line,
                       g_strdelimit(cause, "\r\n", ' '));
}
