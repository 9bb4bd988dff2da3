"use strict";
const $ = (id) => document.getElementById(id);
const { problems, images, colors, names, key } = JSON.parse($("data").textContent);
const STORE = `causalarc-play/1:${key}`, MARGIN = 16, DARK = [0, 1, 9];
let saved = { place: 0, answers: {}, seconds: {} }, stored = true;
let color = 1, cursor = null, earlier = [], since = performance.now(), stroke = null;

function make(tag, text = "", parent = null) {
  const element = document.createElement(tag);
  element.textContent = text;
  parent?.append(element);
  return element;
}

const problem = () => problems[saved.place];
const blank = (rows, columns) => Array.from({ length: rows }, () => Array(columns).fill(0));
// The first size is the input's: the answer's own would be a hint.
const grid = () => saved.answers[saved.place] ?? blank(problem().input.length, problem().input[0].length);

function draw(canvas, cells, side, marked = null) {
  const [width, height] = [cells[0].length, cells.length].map((count) => MARGIN + count * side);
  const scale = window.devicePixelRatio || 1;
  Object.assign(canvas, { width: width * scale, height: height * scale }).style.width = `${width}px`;
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", font: "9px sans-serif", fillStyle: "#5d6675" });
  const middle = (index) => MARGIN + (index + 0.5) * side;
  cells.forEach((_, y) => pen.fillText(y, MARGIN / 2, middle(y)));
  cells[0].forEach((_, x) => (side >= 14 || x % 2 === 0) && pen.fillText(x, middle(x), MARGIN / 2));
  pen.fillRect(MARGIN - 1, MARGIN - 1, width, height);
  pen.font = `${Math.round(side * 0.6)}px sans-serif`;
  cells.forEach((row, y) => row.forEach((cell, x) => {
    pen.fillStyle = colors[cell] ?? "#fff";
    pen.fillRect(MARGIN + x * side, MARGIN + y * side, side - 1, side - 1);
    pen.fillStyle = DARK.includes(cell) ? "#fff" : "#000";
    if (($("digits").checked && cell) || !colors[cell]) pen.fillText(cell, middle(x), middle(y));
  }));
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 });
  if (marked) pen.strokeRect(MARGIN + marked.x * side + 1, MARGIN + marked.y * side + 1, side - 3, side - 3);
}

const sideFor = (cells, room, least, most) =>
  Math.max(least, Math.min(most, Math.floor(room / Math.max(cells.length, cells[0].length))));

function showPrompt() {
  $("prompt").replaceChildren();
  for (const { lines, figures } of problem().blocks) {
    if (!figures.length) {
      if (lines.length) make("p", lines.join("\n"), $("prompt"));
      continue;
    }
    const card = make("section", "", $("prompt"));
    for (const line of lines) make("p", line, card);
    const row = Object.assign(make("div", "", card), { className: "pair" });
    for (const { caption, grid: cells, image } of figures) {
      const figure = make("figure", "", row);
      make("figcaption", caption, figure);
      if (cells) draw(make("canvas", "", figure), cells, sideFor(cells, 170, 12, 18));
      else Object.assign(make("img", "", figure), { src: images[image], alt: caption });
    }
  }
}

function showAnswer() {
  const { input, factual, choices } = problem(), given = saved.answers[saved.place];
  $("painter").hidden = !input;
  $("text").hidden = Boolean(input || choices);
  $("copy-factual").hidden = !factual;
  $("undo").disabled = !earlier.length;
  for (const button of $("choices").children) button.ariaPressed = button.textContent === given;
  for (const button of $("palette").children) button.ariaPressed = button.textContent === String(color);
  if (input) {
    [$("rows").value, $("columns").value] = [grid().length, grid()[0].length];
    draw($("board"), grid(), sideFor(grid(), 520, 12, 36), cursor);
  }
  $("place").options[saved.place].textContent = titleOf(saved.place);
  $("status").textContent = `${Object.keys(saved.answers).length} of ${problems.length} answered. ` +
    (stored ? "This browser keeps your work." : "This browser cannot keep your work: download it before you leave.");
}

const titleOf = (place) => `Problem ${place + 1}${place in saved.answers ? " ✓" : ""}`;
const retitle = () => problems.forEach((_, place) => ($("place").options[place].textContent = titleOf(place)));

function save(counted = !document.hidden) {
  const now = performance.now();
  if (counted) saved.seconds[saved.place] = (saved.seconds[saved.place] ?? 0) + (now - since) / 1000;
  since = now;
  try {
    localStorage.setItem(STORE, JSON.stringify(saved));
  } catch {
    stored = false;
  }
}

function answer(value, undoable = true) {
  if (undoable) earlier.push(saved.answers[saved.place]);
  if (value === undefined || value === "") delete saved.answers[saved.place];
  else saved.answers[saved.place] = value;
  save();
  showAnswer();
}

function go(place) {
  save();
  saved.place = place;
  save();
  show();
}

function show() {
  const { place } = saved;
  [earlier, cursor, $("place").selectedIndex] = [[], null, place];
  [$("previous").disabled, $("next").disabled] = [place === 0, place === problems.length - 1];
  $("choices").replaceChildren();
  for (const label of Object.keys(problem().choices ?? {})) make("button", label, $("choices")).onclick = () => answer(label);
  $("text").value = typeof saved.answers[place] === "string" ? saved.answers[place] : "";
  showPrompt();
  showAnswer();
  window.scrollTo(0, 0);
}

function paint(places, undoable) {
  const cells = structuredClone(grid()), filling = $("fill").ariaPressed === "true";
  const old = cells[places[0].y]?.[places[0].x];
  while (places.length) {
    const { x, y } = places.pop(), cell = cells[y]?.[x];
    if (cell === undefined || cell === color || (filling && cell !== old)) continue;
    cells[y][x] = color;
    if (filling) places.push({ x: x + 1, y }, { x: x - 1, y }, { x, y: y + 1 }, { x, y: y - 1 });
  }
  answer(cells, undoable);
}

function cellAt(event) {
  const box = $("board").getBoundingClientRect(), shrunk = box.width / parseFloat($("board").style.width);
  const index = (distance) => Math.floor((distance / shrunk - MARGIN) / sideFor(grid(), 520, 12, 36));
  return { x: index(event.clientX - box.left), y: index(event.clientY - box.top) };
}

$("board").onpointerdown = (event) => {
  if (event.button) return;
  [stroke, cursor] = [cellAt(event), null];
  paint([stroke], true);
};
$("board").onpointermove = (event) => {
  if (!stroke || !event.buttons || $("fill").ariaPressed === "true") return;
  // A quick hand skips cells, so the line between two events is painted.
  const from = stroke, to = (stroke = cellAt(event)), steps = Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y));
  const at = (axis, step) => Math.round(from[axis] + ((to[axis] - from[axis]) * (step + 1)) / steps);
  if (steps) paint(Array.from({ length: steps }, (_, step) => ({ x: at("x", step), y: at("y", step) })), false);
};
window.onpointerup = $("board").onpointerleave = () => (stroke = null);

document.onkeydown = (event) => {
  if (!problem().input || event.ctrlKey || event.metaKey || event.target.matches("input[type=number], select")) return;
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (step && event.target === $("board")) {
    const within = (index, count) => Math.max(0, Math.min(count - 1, index));
    cursor = cursor ? { x: within(cursor.x + step[0], grid()[0].length), y: within(cursor.y + step[1], grid().length) } : { x: 0, y: 0 };
    event.preventDefault();
  } else if (/^\d$/.test(event.key)) {
    color = Number(event.key);
    if (cursor) paint([cursor], true);
  }
  showAnswer();
};

$("rows").onchange = $("columns").onchange = () => {
  const [rows, columns] = ["rows", "columns"].map((id) => Math.max(1, Math.min(100, Math.round($(id).value) || 1)));
  answer(blank(rows, columns).map((row, y) => row.map((_, x) => grid()[y]?.[x] ?? 0)));
};
$("copy-input").onclick = () => answer(problem().input);
$("copy-factual").onclick = () => answer(problem().factual);
$("clear").onclick = () => answer(blank(grid().length, grid()[0].length));
$("undo").onclick = () => answer(earlier.pop(), false);
$("fill").onclick = () => ($("fill").ariaPressed = $("fill").ariaPressed !== "true");
$("text").oninput = () => answer($("text").value, false);
$("digits").onchange = () => [showPrompt(), showAnswer()];
$("previous").onclick = () => go(saved.place - 1);
$("next").onclick = () => go(saved.place + 1);
$("place").onchange = () => go($("place").selectedIndex);
document.onvisibilitychange = () => save(document.hidden);
// The page may be open twice, and the older copy must not save its state over the newer one's work.
window.onstorage = (event) => {
  if (event.key !== STORE || !event.newValue) return;
  const other = JSON.parse(event.newValue), same = JSON.stringify(other.answers) === JSON.stringify(saved.answers);
  const moved = other.place !== saved.place;
  [saved, since] = [other, performance.now()];
  if (!same) retitle();
  if (!same || moved) show();
};

$("download").onclick = () => {
  save();
  const rows = Object.entries(saved.answers).map(([place, value]) => {
    const { id, input, choices } = problems[place];
    const reply = input ? JSON.stringify(value) : (choices?.[value] ?? value);
    return `${JSON.stringify({ id, reply, seconds: Math.round(saved.seconds[place]) })}\n`;
  });
  const href = URL.createObjectURL(new Blob(rows, { type: "application/x-ndjson" }));
  Object.assign(make("a"), { href, download: "replies.jsonl" }).click();
};
$("restart").onclick = () => {
  if (!confirm("Forget every answer on this page? Download them first if they are wanted.")) return;
  [saved, since] = [{ place: 0, answers: {}, seconds: {} }, performance.now()];
  retitle();
  go(0);
};

try {
  saved = JSON.parse(localStorage.getItem(STORE)) ?? saved;
} catch {
  stored = false;
}
colors.forEach((hex, index) => {
  const button = Object.assign(make("button", index, $("palette")), { title: names[index] });
  Object.assign(button.style, { background: hex, color: DARK.includes(index) ? "#fff" : "#000" });
  button.onclick = () => [(color = index), showAnswer()];
});
problems.forEach((_, place) => make("option", titleOf(place), $("place")));
go(saved.place);
