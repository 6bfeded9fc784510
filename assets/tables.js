// Sorting and searching of the tables that an.table writes.
const MAX_ROWS_WITHOUT_SORT = 3;
const MAX_ROWS_WITHOUT_SEARCH = 16;
const MAX_ROWS_WITHOUT_TRUNCATION = 40;
const TRUNCATED_ROW_COUNT = 25;
const MAX_UNWRAPPED_LENGTH = 24;

// Returns the data rows of a tbody as units: arrays of rows that sort and match together.
function listUnits(body) {
  const rows = body.querySelectorAll("tr:not(.group-heading)");
  return [...Map.groupBy(rows, (row) => row.dataset.unit ?? row).values()];
}

function getSearchText(rows) {
  const parts = rows.flatMap((row) => [row.dataset.names, ...[...row.cells].map((cell) => cell.textContent)]);
  return normalizeText(parts.join(" "));
}

// Hides the units that do not match query, and those after the first rowLimit rows. Returns the matching row count.
function filterRows(table, query, rowLimit) {
  const words = normalizeText(query).split(" ");
  let matchCount = 0;
  for (const body of table.tBodies) {
    const heading = body.querySelector(".group-heading");
    for (const unit of listUnits(body)) {
      const text = getSearchText(heading ? [heading, ...unit] : unit);
      const matches = words.every((word) => text.includes(word));
      for (const row of unit) row.hidden = !matches || matchCount >= rowLimit;
      if (matches) matchCount += unit.length;
    }
    if (heading) heading.hidden = !body.querySelector("tr:not(.group-heading, [hidden])");
  }
  return matchCount;
}

function sortRows(table, header) {
  const isNumber = header.matches(".number");
  const isRanked = header.matches(".number, .date");
  const descending = header.ariaSort ? header.ariaSort === "ascending" : isNumber;
  for (const cell of header.parentElement.cells) cell.ariaSort = null;
  header.ariaSort = descending ? "descending" : "ascending";

  function compareRows(first, second) {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    const missingOrder = (a.dataset.order === "nan") - (b.dataset.order === "nan");
    const order = isRanked
      ? a.dataset.order - b.dataset.order
      : a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    return missingOrder || (descending ? -order : order) || 0;
  }
  // A unit sorts by whichever of its rows would come first.
  const getLeadingRow = (unit) => unit.toSorted(compareRows)[0];
  for (const body of table.tBodies) {
    body.append(...listUnits(body).sort((a, b) => compareRows(getLeadingRow(a), getLeadingRow(b))).flat());
  }
}

// Adds a search box and a "Show all" button around container. Returns a function that applies them.
function addSearch(container, table, rowCount) {
  const input = createElement("input", {
    type: "search",
    placeholder: `Search all ${rowCount} rows`,
    ariaLabel: "Search this table",
    autocomplete: "off",
    className: "form-control table-search",
  });
  const message = createElement("p", { className: "table-message", role: "status" });
  const showAll = createElement("button", { type: "button", className: "btn show-all" });
  let rowLimit = rowCount > MAX_ROWS_WITHOUT_TRUNCATION ? TRUNCATED_ROW_COUNT : Infinity;

  function applySearch() {
    const matchCount = filterRows(table, input.value, rowLimit);
    message.textContent = matchCount ? "" : `Nothing matches “${input.value.trim()}”.`;
    showAll.textContent = `Show all ${matchCount} rows`;
    showAll.hidden = matchCount <= rowLimit;
  }
  input.addEventListener("input", applySearch);
  showAll.addEventListener("click", () => {
    rowLimit = Infinity;
    applySearch();
  });
  container.addEventListener("reveal-row", ({ detail: name }) => {
    input.value = name;
    applySearch();
  });
  container.before(input);
  container.after(message, showAll);
  applySearch();
  return applySearch;
}

for (const container of document.querySelectorAll(".results.sortable")) {
  const table = container.querySelector("table");
  const units = [...table.tBodies].flatMap(listUnits);
  const rowCount = units.flat().length;
  const isSearchable = rowCount > MAX_ROWS_WITHOUT_SEARCH && !container.closest(".unsearchable");
  const applySearch = isSearchable ? addSearch(container, table, rowCount) : null;

  for (const row of units.flatMap((unit) => unit.slice(0, -1))) row.classList.add("unit-continues");
  for (const header of rowCount > MAX_ROWS_WITHOUT_SORT && !container.closest(".bracket") ? table.tHead.rows[0].cells : []) {
    const button = createElement("button", { type: "button", textContent: header.textContent });
    button.addEventListener("click", () => {
      sortRows(table, header);
      applySearch?.();
    });
    header.replaceChildren(button);
  }
  for (const cell of table.querySelectorAll("td:not(.number)")) {
    cell.classList.toggle("prose", cell.textContent.length > MAX_UNWRAPPED_LENGTH);
  }
  // With a no-break space, an interval wraps onto two lines at most.
  for (const cell of table.querySelectorAll("td.key:not(:has(*))")) {
    cell.textContent = cell.textContent.replace(" to ", "\u00a0to ");
  }
}
