// The index: every target, filtered, sorted and shown a page at a time.

const PAGE_ROWS = 100;
const LISTED_CAUSES = 8;

/** A message without its place, numbers and quotations, so that like failures count as one. */
const causeOf = (message) =>
  message.replace(/^.*?, line \d+: /, "").replace(/'[^']*'|"[^"]*"|\d+(\.\d+)?/g, "#");
const scoreNames = (columns) => columns.slice(columns.indexOf("folder") + 1, -1);
const linkTo = (target) => `#${encodeURIComponent(target.folder)}`;

class TargetTable {
  constructor({ columns, rows }) {
    this.scores = scoreNames(columns);
    this.columns = ["id", "status", "length", "confidence", ...this.scores, "message"];
    this.targets = rows.map((row) => {
      const target = Object.fromEntries(columns.map((name, k) => [name, row[k]]));
      if (typeof target.view === "string") {
        target.message = [target.message, target.view].filter(Boolean).join("; ");
      }
      target.text = `${target.id}\n${target.message}`.toLowerCase();
      target.cause = target.status === "failed" ? causeOf(target.message) : null;
      return target;
    });
    this.sorted = this.targets;
    this.drawTotals();
    this.drawCauses();
    this.drawHeader();
    for (const id of ["search", "status", "shortest", "longest", "surest"]) {
      byId(id).addEventListener("input", () => this.filter());
    }
    byId("earlier").onclick = () => this.draw(this.start - PAGE_ROWS);
    byId("later").onclick = () => this.draw(this.start + PAGE_ROWS);
    this.filter();
  }

  drawTotals() {
    const failed = this.targets.filter((target) => target.status === "failed").length;
    const figures = [["Targets", count(this.targets.length)], ["Failed", count(failed)]];
    for (const name of ["confidence", "tm"]) {
      const values = this.targets.map((target) => target[name]).filter(Number.isFinite);
      if (!values.length) continue;
      const mean = values.reduce((a, b) => a + b) / values.length;
      figures.push([`${heading(name)}, mean of ${count(values.length)}`, cellText(name, mean)]);
    }
    byId("totals").append(...figures.map((pair) => figure(...pair)));
  }

  drawCauses() {
    const causes = new Map();
    for (const { cause, message } of this.targets) {
      if (cause === null) continue;
      if (!causes.has(cause)) causes.set(cause, { cause, message, targets: 0 });
      const like = causes.get(cause);
      like.targets++;
      like.varies ||= message !== like.message;
    }
    const commonest = [...causes.values()].sort((a, b) => b.targets - a.targets);
    byId("failures").hidden = !commonest.length;
    for (const { cause, message, targets, varies } of commonest.slice(0, LISTED_CAUSES)) {
      const text = varies ? `${message} (and the like)` : message;
      const click = () => this.showCause(cause);
      const button = html("button", { click }, html("b", {}, count(targets)), text);
      byId("causes").append(html("li", {}, button));
    }
    if (commonest.length > LISTED_CAUSES) {
      const text = `and ${count(commonest.length - LISTED_CAUSES)} more causes`;
      byId("causes").append(html("li", {}, html("button", { click: () => this.showCause() }, text)));
    }
  }

  /** List the failures of one cause, or all, until a filter is next changed. */
  showCause(cause) {
    for (const id of ["search", "shortest", "longest", "surest"]) byId(id).value = "";
    byId("status").value = "failed";
    this.filter(cause);
  }

  drawHeader() {
    const cells = this.columns.map((column) => {
      const button = html("button", { click: () => this.sort(column, cell) }, heading(column));
      const cell = html("th", { class: this.isNumber(column) ? "number" : undefined }, button);
      return cell;
    });
    byId("targets").tHead.append(html("tr", {}, cells));
  }

  isNumber(column) {
    return !["id", "status", "message"].includes(column);
  }

  /** Numbers start from the greatest and text from A. Empty cells stay last. */
  sort(column, cell) {
    const before = cell.getAttribute("aria-sort");
    const down = before ? before === "ascending" : this.isNumber(column);
    for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", down ? "descending" : "ascending");
    const compare = this.isNumber(column) ? (a, b) => a - b
      : new Intl.Collator("en", { numeric: true }).compare;
    const empty = (target) => (target[column] ?? "") === "";
    this.sorted = [...this.targets].sort((a, b) =>
      empty(a) || empty(b) ? empty(a) - empty(b) : (down ? -1 : 1) * compare(a[column], b[column]));
    this.filter(this.cause);
  }

  filter(cause) {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const status = byId("status").value;
    const [shortest, longest, surest] =
      ["shortest", "longest", "surest"].map((id) => byId(id).valueAsNumber);
    this.cause = cause;
    // An empty box is NaN, with which every comparison is false.
    this.shown = this.sorted.filter((target) =>
      (!status || target.status === status) && (cause === undefined || target.cause === cause)
      && !(target.length < shortest || target.length > longest || (target.confidence ?? -1) < surest)
      && words.every((word) => target.text.includes(word)));
    this.draw(0);
  }

  draw(start) {
    const total = this.shown.length, stop = Math.min(start + PAGE_ROWS, total);
    this.start = start;
    byId("count").textContent =
      total ? `${count(start + 1)}–${count(stop)} of ${count(total)}` : "No target matches";
    byId("earlier").disabled = start === 0;
    byId("later").disabled = stop === total;
    const row = (target) => html("tr", {}, this.columns.map((column) => this.cell(target, column)));
    byId("targets").tBodies[0].replaceChildren(...this.shown.slice(start, stop).map(row));
  }

  cell(target, column) {
    const value = target[column], text = cellText(column, value);
    if (column === "id" && target.view === true) {
      return html("td", {}, html("a", { href: linkTo(target) }, text));
    }
    if (column === "status") return html("td", { class: value }, text);
    const cell = html("td", { class: this.isNumber(column) ? "number" : undefined }, text);
    if (column === "confidence" && value !== null) {
      cell.append(html("span", { class: "bar", style: `--share:${100 * value}%` }));
    }
    return cell;
  }

  /** The targets with a view before and after this one, in the table as it stands. */
  neighbours(target) {
    const viewable = this.shown.filter((other) => other.view === true);
    const place = viewable.indexOf(target);
    return place < 0 ? [] : [viewable[place - 1], viewable[place + 1]];
  }
}

