// Elements and grids, for every page with a script. Foreign text only ever becomes a text node, never markup.

const DARK_COLORS = [0, 1, 9, 10, 11, 13, 14];

const byId = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const sizeOf = (grid) => [grid.length, grid[0].length];
const inkOn = (color) => (DARK_COLORS.includes(color) ? "#fff" : "#000");

// An attribute named on… is a listener. Attributes and children that are false or absent are left out.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A disabled button would drop the keyboard's focus, so this only marks it. Its handler must be harmless.
const markDisabled = (id, disabled) => byId(id).setAttribute("aria-disabled", disabled);

const cellsOf = (grid) => grid.flatMap((row, y) => row.map((color, x) => ({ x, y, color })));
const square = ({ x, y }) => `M${x} ${y}h1v1h-1z`;

// A path in black and white, which shows on every colour.
const marking = (d, attributes) =>
  svg("g", { fill: "none", "stroke-linecap": "round", ...attributes },
    svg("path", { d, stroke: "#000", "stroke-width": 0.24 }),
    svg("path", { d, stroke: "#fff", "stroke-width": 0.11 }));

// One cell is one unit. The style sheet sizes it, by --rows and --columns.
function gridPicture(grid, { numbered = false, digits = false, markings = [] } = {}) {
  const [rows, columns] = sizeOf(grid), margin = numbered ? 1 : 0, cells = cellsOf(grid);
  const paths = [...Map.groupBy(cells, (cell) => cell.color)].map(([color, own]) =>
    svg("path", { d: own.map(square).join(""), fill: PALETTE[color] ?? "#fff" }, svg("title", {}, `${color}`)));
  const text = (x, y, value, fill) => svg("text", { x: x + 0.5, y: y + 0.72, fill }, `${value}`);
  const numbers = numbered && [grid.map((_, y) => text(-1, y, y)), grid[0].map((_, x) => text(x, -1, x))];
  const written = cells.filter(({ color }) => !PALETTE[color] || color > 9 || (digits && color));
  const frame = {
    class: "picture",
    role: "img",
    "aria-label": `${rows} by ${columns} grid`,
    viewBox: `${-margin} ${-margin} ${columns + margin} ${rows + margin}`,
    style: `--rows: ${rows + margin}; --columns: ${columns + margin}`,
  };
  return svg("svg", frame,
    svg("g", { class: "cells" }, paths),
    numbers,
    written.map(({ x, y, color }) => text(x, y, color, inkOn(color))),
    markings);
}
