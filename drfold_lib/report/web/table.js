// The index: every target, filtered, sorted and shown a page at a time.

const PAGE_ROWS = 100;
const LISTED_CAUSES = 8;

/** A message without its place, numbers and quotations, so that like failures count as one. */
const causeOf = (message) =>
  message.replace(/^.*?, line \d+: /, "").replace(/'[^']*'|"[^"]*"|\d+(\.\d+)?/g, "#");
/** The controls that filter the rows. Each has the same name in the address. */
const FILTERS = ["search", "status", "verdict", "shortest", "longest", "surest"];
const FIRST_COLUMNS = ["id", "status", "length", "verdict", "confidence"], LAST_COLUMNS = ["pairs", "message"];

class TargetTable {
  constructor({ columns, rows }) {
    const filled = columns.filter((name, k) => rows.some((row) => (row[k] ?? "") !== ""));
    const placed = [...FIRST_COLUMNS, ...LAST_COLUMNS, "folder", "view"];
    this.columns = [...FIRST_COLUMNS, ...filled.filter((name) => !placed.includes(name)), ...LAST_COLUMNS]
      .filter((name) => filled.includes(name) || name === "message");
    this.numbers = new Set(columns.filter((_, k) => rows.some((row) => ["number", "boolean"].includes(typeof row[k]))));
    this.targets = rows.map((row) => {
      const target = Object.fromEntries(columns.map((name, k) => [name, row[k]]));
      if (typeof target.view === "string") {
        target.message = [target.message, target.view].filter(Boolean).join("; ");
      }
      target.text = `${target.id}\n${target.message}`.toLowerCase();
      target.cause = target.status === "failed" ? causeOf(target.message) : null;
      return target;
    });
    this.drawTotals();
    this.drawCauses();
    this.drawHeader();
    for (const id of FILTERS) {
      byId(id).addEventListener("input", () => this.change({ [id]: byId(id).value, cause: "" }));
    }
    byId("verdict").parentNode.hidden = !filled.includes("verdict");
    byId("clear").onclick = () => this.showOnly({});
    byId("earlier").onclick = () => this.change({ page: this.page - 1 });
    byId("later").onclick = () => this.change({ page: this.page + 1 });
  }

  /** Show what the address asks for: the controls and the rows both follow from it alone. */
  follow(query) {
    this.query = query;
    for (const id of FILTERS) {
      // A box that is being typed in may hold more than its value, as "0." does.
      if (byId(id).value !== (query.get(id) ?? "")) byId(id).value = query.get(id) ?? "";
    }
    for (const button of byId("causes").querySelectorAll("[value]")) {
      button.setAttribute("aria-pressed", button.value === query.get("cause"));
    }
    byId("clear").disabled = ![...FILTERS, "cause"].some((name) => query.has(name));
    this.shown = this.sorted(this.filtered(query.get("cause")), query.get("sort"), query.get("order"));
    this.page = clamp(parseInt(query.get("page")) || 1, 1, Math.ceil(this.shown.length / PAGE_ROWS) || 1);
    this.drawRows();
  }

  /** Change these parts of the address, and go back to the first page unless `page` is one. */
  change(parts) {
    const all = Object.entries({ ...Object.fromEntries(this.query), page: "", ...parts });
    const query = new URLSearchParams(all.filter(([, value]) => value !== ""));
    history.replaceState(null, "", address("", query));
    this.follow(query);
  }

  /** Drop every filter but these. */
  showOnly(filters) {
    this.change({ ...Object.fromEntries([...FILTERS, "cause"].map((name) => [name, ""])), ...filters });
  }

  drawTotals() {
    const failed = this.targets.filter((target) => target.status === "failed").length;
    const figures = [["Targets", count(this.targets.length)], ["Failed", count(failed)]];
    for (const name of ["confidence", "tm"]) {
      const values = this.targets.map((target) => target[name]).filter(Number.isFinite);
      if (!values.length) continue;
      figures.push([`${heading(name)}, mean of ${count(values.length)}`, cellText(name, mean(values))]);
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
      const click = () => this.showOnly({ status: "failed", cause });
      const button = html("button", { click, value: cause }, html("b", {}, count(targets)), text);
      byId("causes").append(html("li", {}, button));
    }
    if (commonest.length > LISTED_CAUSES) {
      const text = `and ${count(commonest.length - LISTED_CAUSES)} more causes`;
      const click = () => this.showOnly({ status: "failed" });
      byId("causes").append(html("li", {}, html("button", { click }, text)));
    }
  }

  /** A click sorts numbers from the greatest and text from A, and the next click turns that round. */
  drawHeader() {
    const cells = this.columns.map((column) => {
      const click = () => {
        const before = cell.getAttribute("aria-sort");
        const down = before ? before === "ascending" : this.numbers.has(column);
        this.change({ sort: column, order: down ? "descending" : "ascending" });
      };
      const cell = html("th", { class: this.classOf(column) }, html("button", { click }, heading(column)));
      return cell;
    });
    byId("targets").tHead.append(html("tr", {}, cells));
    byId("meanings").append(...this.columns.filter((column) => COLUMNS.get(column)?.[2]).map((column) =>
      html("div", {}, html("b", {}, heading(column)), `: ${COLUMNS.get(column)[2]}.`)));
  }

  classOf(column) {
    return this.numbers.has(column) ? "number" : `column-${column}`;
  }

  filtered(cause) {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const wanted = Object.entries({ status: byId("status").value, verdict: byId("verdict").value, cause });
    const [shortest, longest, surest] = ["shortest", "longest", "surest"].map((id) => byId(id).valueAsNumber);
    // An empty box is NaN, with which every comparison is false.
    return this.targets.filter((target) =>
      wanted.every(([name, value]) => !value || target[name] === value)
      && !(target.length < shortest || target.length > longest || (target.confidence ?? -1) < surest)
      && words.every((word) => target.text.includes(word)));
  }

  /** Empty cells stay last. */
  sorted(targets, column, order) {
    const sign = order === "descending" ? -1 : 1;
    [...byId("targets").tHead.rows[0].cells].forEach((cell, k) => {
      cell.ariaSort = this.columns[k] !== column ? null : sign < 0 ? "descending" : "ascending";
    });
    if (!this.columns.includes(column)) return targets;
    const compare = this.numbers.has(column) ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const empty = (target) => (target[column] ?? "") === "";
    return targets.sort((a, b) => empty(a) || empty(b) ? empty(a) - empty(b) : sign * compare(a[column], b[column]));
  }

  drawRows() {
    const total = this.shown.length, start = (this.page - 1) * PAGE_ROWS, stop = Math.min(start + PAGE_ROWS, total);
    byId("count").textContent =
      total ? `${count(start + 1)}–${count(stop)} of ${count(total)}` : "No target matches";
    byId("earlier").disabled = start === 0;
    byId("later").disabled = stop === total;
    const row = (target) => html("tr", {}, this.columns.map((column) =>
      html("td", { class: this.classOf(column) }, this.content(target, column))));
    byId("targets").tBodies[0].replaceChildren(...this.shown.slice(start, stop).map(row));
  }

  content(target, column) {
    const value = target[column], text = cellText(column, value);
    if (!text) return "";
    if (column === "id" && target.view === true) return html("a", { href: address(target.folder, this.query) }, text);
    if (column === "status") return html("span", { class: value }, text);
    if (column === "verdict") return html("span", { class: "pill", "data-verdict": value }, text);
    if (column === "pairs") return html("code", { title: text }, text);
    if (column === "confidence") return [text, html("span", { class: "bar", style: `--share:${100 * value}%` })];
    return text;
  }

  /** The targets with a view before and after this one, in the table as it stands. */
  neighbours(target) {
    const viewable = this.shown.filter((other) => other.view === true);
    const place = viewable.indexOf(target);
    return place < 0 ? [] : [viewable[place - 1], viewable[place + 1]];
  }
}

