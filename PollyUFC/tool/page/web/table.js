// A table that sorts and filters any number of rows, and holds only one page of them as elements.
//
// A column is {name, value(row), show(value, row), kind, isMinor}. `kind` is "number", "name" or
// "prose". A narrow window drops the minor columns. Where `show` makes elements, `text(value, row)`
// spares the filter that.

// What a reader types for the signs that the page prints.
const plain = (text) => text.toLowerCase().replaceAll("\u2212", "-").replace(/[\u00b5\u03bc]/g, "u")
  .replaceAll("\u00d7", "x").replace(/\s+/g, " ");

const columnClasses = ({ kind, isMinor }) => (kind ? `.${kind}` : "") + (isMinor ? ".minor" : "");

class Table {
  // `sortBy` names the first order; onSelect(row), if given, makes the rows selectable.
  constructor(host, columns, rows, { sortBy, onSelect, pageRows = 15 } = {}) {
    Object.assign(this, { columns, rows: [...rows], onSelect, pageRows, page: 0, selected: null, texts: new Map() });
    this.body = element("tbody");
    this.headers = columns.map((column) => this.makeHeader(column));
    const table = element("table", element("thead", element("tr", ...this.headers)), this.body);
    host.replaceChildren(this.makeToolbar(), element("div.scroll", table));
    if (sortBy) this.sort(columns.find((column) => column.name === sortBy));
    else this.filter();
  }

  makeHeader(column) {
    const button = element("button", ...explained(column.name));
    button.onclick = () => this.sort(column);
    return element(`th${columnClasses(column)}`, button);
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
    this.previous.hidden = this.next.hidden = this.rows.length <= this.pageRows;
    return element("div.toolbar", this.search, this.position, this.previous, this.next);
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

  // A row as it reads on the screen, and then its texts in full.
  textOf(row) {
    if (!this.texts.has(row)) {
      const shown = this.columns.map((column) => Table.contentOf(column, row, column.text)).map((cell) => cell.textContent ?? cell);
      const whole = this.columns.filter((column) => column.kind === "name").map((column) => column.value(row));
      this.texts.set(row, plain([...shown, ...whole].join(" ")));
    }
    return this.texts.get(row);
  }

  filter() {
    const wanted = plain(this.search.value).trim();
    this.shown = wanted ? this.rows.filter((row) => this.textOf(row).includes(wanted)) : this.rows;
    this.show(0);
  }

  // Marks a row, and turns to its page.
  select(row) {
    this.selected = row;
    const page = Math.floor(this.shown.indexOf(row) / this.pageRows);
    if (page >= 0 && page !== this.page) this.show(page);
    else this.mark();
  }

  // The rows are one stop for the Tab key, and the arrow keys move among them.
  mark() {
    if (!this.onSelect) return;
    const current = this.shown.indexOf(this.selected) - this.page * this.pageRows;
    const stop = this.body.rows[current] ? current : 0;
    for (const line of this.body.rows) {
      line.tabIndex = line.sectionRowIndex === stop ? 0 : -1;
      line.setAttribute("aria-current", line.sectionRowIndex === current);
    }
  }

  show(page) {
    this.page = page;
    const first = page * this.pageRows;
    const rows = this.shown.slice(first, first + this.pageRows);
    const last = first + rows.length;
    this.body.replaceChildren(...rows.map((row, index) => this.makeRow(row, first + index)));
    this.position.textContent = rows.length
      ? `${count(first + 1)}\u2013${count(last)} of ${count(this.shown.length)}` : "No rows";
    this.previous.disabled = page === 0;
    this.next.disabled = last >= this.shown.length;
    this.mark();
  }

  choose(index) {
    if (!this.shown[index]) return;
    this.onSelect(this.shown[index]);
    this.body.rows[index % this.pageRows].focus({ preventScroll: true });
  }

  makeRow(row, index) {
    const line = element("tr", ...this.columns.map((column) => Table.makeCell(column, row)));
    if (!this.onSelect) return line;
    line.onclick = () => this.choose(index);
    line.addEventListener("keydown", (event) => {
      const step = { Enter: 0, " ": 0, ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!known(step)) return;
      event.preventDefault();
      this.choose(index + step);
    });
    return line;
  }

  static contentOf(column, row, show = column.show) {
    const value = column.value(row);
    return show ? show(value, row) : value || UNKNOWN;
  }

  static makeCell(column, row) {
    const cell = element(`td${columnClasses(column)}`, Table.contentOf(column, row));
    if (column.kind === "name") cell.title = column.value(row) ?? "";
    return cell;
  }
}

const textColumn = (name, value, kind, show) => ({ name, value, kind, show });
const numberColumn = (name, value, show) => ({ name, value, show, kind: "number" });
const quantityColumn = (name, value, unit) =>
  numberColumn(name, value, (figure) => quantity(figure, unit));
const minor = (column) => ({ ...column, isMinor: true });

// A long function is cut short, and its file and line stay.
const REGION_COLUMN = textColumn("Where", (row) => `${row.function ?? ""} ${place(row)}`, "name", (_, row) =>
  element("span.where", element("span", row.function ?? UNKNOWN), " ", element("span", baseName(place(row)))));
REGION_COLUMN.text = (_, row) => `${row.function ?? UNKNOWN} ${baseName(place(row))}`;

const SHARE_COLUMN = numberColumn("Share", (row) => row.share, (share) => {
  const cell = element("span.meter", percent(share));
  cell.style.setProperty("--share", known(share) ? share : 0);
  return cell;
});
SHARE_COLUMN.text = percent;

// A card that holds a table.
function tableCard(heading, columns, rows, options) {
  const host = element("div");
  new Table(host, columns, rows, options);
  return element("div.card", heading, host);
}
