// Fits figures, tables and equations to the column's width.

// Factors on a figure's natural size. At these, its 9-point text is 10 and 16 pixels.
const MIN_FIGURE_SCALE = 0.84;
const MAX_FIGURE_SCALE = 1.35;
const MIN_EQUATION_SCALE = 0.75;

// If a key column is out of view, moves the key columns beside the name, then wraps names, then numbers.
function fitKeyColumns(container) {
  const isKeyHidden = () => [...container.querySelectorAll("th.key")].some(
    (key) => key.getBoundingClientRect().right + container.scrollLeft > container.getBoundingClientRect().right + 1,
  );
  container.classList.remove("wrap-names", "wrap-keys");
  if (!isKeyHidden()) return;
  for (const name of container.querySelectorAll(".name")) {
    name.after(...name.parentElement.querySelectorAll(".key:not(.name)"));
  }
  for (const className of ["wrap-names", "wrap-keys"]) {
    if (isKeyHidden()) container.classList.add(className);
  }
}

function fitEquation(equation) {
  equation.style.fontSize = "";
  const scale = equation.clientWidth / equation.scrollWidth;
  if (scale < 1) equation.style.fontSize = `${Math.max(0.98 * scale, MIN_EQUATION_SCALE)}em`;
}

// While container overflows, shows a cue above it and makes it focusable.
function addScrollCue(container) {
  const cue = createElement("span", {
    className: "scroll-cue",
    textContent: "Scroll for more →",
    hidden: true,
    ariaHidden: "true",
  });
  const updateFade = () => {
    const hasMore = container.scrollLeft + container.clientWidth < container.scrollWidth - 2;
    container.classList.toggle("overflows-right", hasMore);
  };
  let lastWidth;
  container.before(cue);
  container.addEventListener("scroll", updateFade);
  new ResizeObserver(() => requestAnimationFrame(() => {
    if (container.clientWidth === lastWidth) return;
    lastWidth = container.clientWidth;
    if (container.matches("math")) fitEquation(container);
    else fitKeyColumns(container);
    cue.hidden = container.scrollWidth <= container.clientWidth + 2;
    container.tabIndex = cue.hidden ? -1 : 0;
    updateFade();
  })).observe(container);
}

// Scales a figure with the column, within the range in which its text is legible. Below that range it scrolls.
function fitFigure(image) {
  const scroller = createElement("span", { className: "figure-scroller" });
  image.replaceWith(scroller);
  scroller.append(image);
  image.style.width = `${image.naturalWidth * MAX_FIGURE_SCALE}px`;
  image.style.minWidth = `${image.naturalWidth * MIN_FIGURE_SCALE}px`;
  addScrollCue(scroller);
}

for (const image of document.querySelectorAll("main img[src*='-output-'][src$='.svg']:not([width], [style])")) {
  if (image.complete) fitFigure(image);
  else image.addEventListener("load", () => fitFigure(image), { once: true });
}
const SCROLLABLE = ".results, .styled-table, math[display=block], div.sourceCode, pre:not(.sourceCode)";
document.querySelectorAll(`main :is(${SCROLLABLE})`).forEach(addScrollCue);
for (const panels of document.querySelectorAll(".panels")) {
  panels.classList.toggle("thirds", panels.querySelectorAll("img").length % 3 === 0);
}
