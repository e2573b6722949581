// A table that sorts and filters any number of rows, and holds only one page of them as elements.
//
// A column is {name, value(row), show(value, row), kind}. `kind` is "number", "name" or "prose".
const TABLE_PAGE_ROWS = 15;

class Table {
  // `sortBy` names the first order; onSelect(row), if given, makes the rows selectable.
  constructor(host, columns, rows, { sortBy, onSelect } = {}) {
    Object.assign(this, { columns, rows: [...rows], onSelect, page: 0, selected: null });
    this.body = element("tbody");
    this.headers = columns.map((column) => this.makeHeader(column));
    const table = element("table", element("thead", element("tr", ...this.headers)), this.body);
    host.replaceChildren(this.makeToolbar(), element("div.scroll", table));
    if (sortBy) this.sort(columns.find((column) => column.name === sortBy));
    else this.filter();
  }

  makeHeader(column) {
    const button = element("button", column.name);
    button.onclick = () => this.sort(column);
    return element(column.kind === "number" ? "th.number" : "th", button);
  }

  makeToolbar() {
    this.search = Object.assign(element("input"), { type: "search", placeholder: "Filter" });
    this.search.setAttribute("aria-label", "Filter");
    this.search.oninput = () => this.filter();
    this.position = element("span.note");
    this.previous = element("button", "Previous");
    this.previous.onclick = () => this.show(this.page - 1);
    this.next = element("button", "Next");
    this.next.onclick = () => this.show(this.page + 1);
    const toolbar = element("div.toolbar", this.search, this.position, this.previous, this.next);
    toolbar.hidden = this.rows.length <= TABLE_PAGE_ROWS;
    return toolbar;
  }

  // Numbers start with the largest. Rows without a value come last in either direction.
  sort(column) {
    const numeric = column.kind === "number";
    this.descending = column === this.sorted ? !this.descending : numeric;
    this.sorted = column;
    const collator = new Intl.Collator("en", { numeric: true });
    const compare = numeric ? (a, b) => a - b : collator.compare;
    const sign = this.descending ? -1 : 1;
    const keyed = this.rows.map((row) => {
      const key = column.value(row);
      return { row, key, missing: numeric ? !known(key) : !key };
    });
    keyed.sort((a, b) => a.missing - b.missing || (a.missing ? 0 : sign * compare(a.key, b.key)));
    this.rows = keyed.map((entry) => entry.row);
    this.headers.forEach((header) => header.removeAttribute("aria-sort"));
    this.headers[this.columns.indexOf(column)]
      .setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    this.filter();
  }

  filter() {
    const wanted = this.search.value.trim().toLowerCase();
    const texts = this.columns.filter((column) => column.kind !== "number");
    const matches = (row) => texts.some((column) => column.value(row)?.toLowerCase().includes(wanted));
    this.shown = wanted ? this.rows.filter(matches) : this.rows;
    this.show(0);
  }

  // Marks a row, and turns to its page.
  select(row) {
    this.selected = row;
    const index = this.shown.indexOf(row);
    this.show(index < 0 ? this.page : Math.floor(index / TABLE_PAGE_ROWS));
  }

  show(page) {
    this.page = page;
    const first = page * TABLE_PAGE_ROWS;
    const rows = this.shown.slice(first, first + TABLE_PAGE_ROWS);
    const last = first + rows.length;
    this.body.replaceChildren(...rows.map((row) => this.makeRow(row)));
    this.position.textContent = rows.length
      ? `${count(first + 1)}\u2013${count(last)} of ${count(this.shown.length)}` : "No match";
    this.previous.disabled = page === 0;
    this.next.disabled = last >= this.shown.length;
  }

  makeRow(row) {
    const line = element("tr", ...this.columns.map((column) => Table.makeCell(column, row)));
    if (!this.onSelect) return line;
    line.tabIndex = 0;
    line.setAttribute("aria-current", row === this.selected);
    line.onclick = () => {
      const index = line.sectionRowIndex;
      this.onSelect(row);
      this.body.rows[index].focus({ preventScroll: true });
    };
    line.onkeydown = (event) => event.key === "Enter" && line.onclick();
    return line;
  }

  static makeCell(column, row) {
    const value = column.value(row);
    const content = column.show ? column.show(value, row) : value || UNKNOWN;
    const cell = element(column.kind ? `td.${column.kind}` : "td", content);
    if (column.kind === "name" && value) cell.title = value;
    return cell;
  }
}

const textColumn = (name, value, kind, show) => ({ name, value, kind, show });
const numberColumn = (name, value, show) => ({ name, value, show, kind: "number" });
const quantityColumn = (name, value, unit) =>
  numberColumn(name, value, (figure) => quantity(figure, unit));
const PLACE_COLUMNS = [
  textColumn("Function", (row) => row.function, "name"),
  textColumn("Source", place, "name", (text) => baseName(text) || UNKNOWN),
];

// A card that holds a table.
function tableCard(heading, columns, rows, options) {
  const host = element("div");
  new Table(host, columns, rows, options);
  return element("div.card", heading, host);
}
