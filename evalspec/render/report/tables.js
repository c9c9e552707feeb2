"use strict";

const byText = new Intl.Collator(undefined, { numeric: true }).compare;

// A label that is a number sorts as one. Cells with no value go last, whichever way we sort.
function keyOf(cell) {
  const text = cell.dataset.value ?? cell.textContent;
  if (text === "" || (cell.tagName === "TD" && text === "undefined")) return null;
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

function compare(a, b, sign) {
  if (a === null || b === null) return (a === null) - (b === null);
  const areNumbers = typeof a === "number" && typeof b === "number";
  return sign * (areNumbers ? a - b : byText(String(a), String(b)));
}

function sortBy(table, heading) {
  const ascending = heading.getAttribute("aria-sort") !== "ascending";
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const body = table.tBodies[0];
  const keyed = [...body.rows].map((row) => [keyOf(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => compare(a, b, ascending ? 1 : -1));
  body.replaceChildren(...keyed.map(([, row]) => row));
}

function filterBy(table, query, count) {
  const words = query.toLowerCase().split(/\s+/);
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const labels = [...row.querySelectorAll("th")].map((cell) => cell.textContent);
    const text = labels.join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  count.value = query ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows` : "";
}

for (const box of document.querySelectorAll(".table")) {
  const table = box.querySelector("table");
  for (const heading of table.tHead.rows[0].cells) {
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  for (const filter of box.querySelectorAll("label")) {
    const count = filter.querySelector("output");
    filter.hidden = false;
    filter.addEventListener("input", (event) => filterBy(table, event.target.value, count));
  }
}
