/* global byId, element, numberText */
/* exported showTable */

const MOST_ROWS_SHOWN = 1000;

/** `columns` maps headings to functions of a row, which give a number, a text or null. */
function showTable(id, rows, columns) {
  const holder = byId(id);
  holder.closest("section").hidden = rows.length === 0;
  const headings = Object.keys(columns).filter((heading) =>
    rows.some((row) => columns[heading](row) !== null && columns[heading](row) !== ""));
  const cells = rows.map((row) => headings.map((heading) => columns[heading](row)));
  const isNumeric = headings.map((_, at) => cells.some((row) => typeof row[at] === "number"));
  const classOf = (at) => (isNumeric[at] ? "number" : "");
  const body = element("tbody");

  function fill() {
    const textOf = (value) => (typeof value === "number" ? numberText(value) : value || "");
    body.replaceChildren(...cells.slice(0, MOST_ROWS_SHOWN).map((row) => element("tr", {},
      row.map((value, at) => element("td", { className: classOf(at) }, [textOf(value)])))));
  }

  function sortBy(at) {
    const first = isNumeric[at] ? "descending" : "ascending";
    const second = isNumeric[at] ? "ascending" : "descending";
    const order = heads[at].getAttribute("aria-sort") === first ? second : first;
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[at].setAttribute("aria-sort", order);
    const asWords = new Intl.Collator("en", { numeric: true }).compare;
    const compare = isNumeric[at] ? (a, b) => a - b : asWords;
    const sign = order === "ascending" ? 1 : -1;
    // What is missing comes last either way.
    cells.sort((a, b) => (a[at] === null) - (b[at] === null) || sign * compare(a[at], b[at]));
    fill();
  }

  const heads = headings.map((heading, at) => element("th", { className: classOf(at) },
    [element("button", { type: "button", onclick: () => sortBy(at) }, [heading])]));
  holder.append(element("table", {}, [element("thead", {}, [element("tr", {}, heads)]), body]));
  if (rows.length > MOST_ROWS_SHOWN) {
    holder.after(element("p", { className: "quiet" },
      [`The first ${MOST_ROWS_SHOWN} of ${rows.length}, in the order that you choose.`]));
  }
  fill();
}
