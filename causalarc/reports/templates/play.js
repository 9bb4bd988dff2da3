// The page of `play`: shows a problem, and turns the mouse, a finger and the keys into work.

const LONGEST_SIDE = 100, TAP_PIXELS = 8;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const { problems, images, colors, names, key } = JSON.parse(byId("data").textContent);
const work = new Work(key), board = byId("board");
let cursor = { x: 0, y: 0 }, usesKeys = true;
let stroke = null, shownDemos = null;

const problem = () => problems[work.place];
const grid = () => work.grid(problem().input);
const isPressed = (id) => byId(id).getAttribute("aria-pressed") === "true";
const setPressed = (button, pressed) => button.setAttribute("aria-pressed", pressed);
const swatches = () => [...byId("palette").querySelectorAll("input")];
const drawn = (cells, markings) => gridPicture(cells, { numbered: true, digits: byId("digits").checked, markings });
// A digit paints only a cell that is seen to be marked. After a click it only chooses a colour.
const hasCursor = () => usesKeys && document.activeElement === board;

function blockView({ lines, figures }) {
  if (!figures.length) return lines.length ? [html("p", {}, lines.join("\n"))] : [];
  const pictures = figures.map(({ caption, grid: cells, image }) =>
    html("figure", {}, html("figcaption", {}, caption), cells ? drawn(cells) : html("img", { src: images[image], alt: caption })));
  return html("section", { class: "card" }, lines.map((line) => html("p", {}, line)), html("div", { class: "figures" }, pictures));
}

function showPrompt() {
  const { blocks, question } = problem(), demos = blocks.slice(0, question);
  byId("demos").replaceChildren(...demos.flatMap(blockView));
  byId("question").replaceChildren(...blocks.slice(question).flatMap(blockView));
  if (!same(demos, shownDemos)) byId("demos").scrollTop = 0;
  shownDemos = demos;
}

function showBoard() {
  const [rows, columns] = sizeOf(grid());
  cursor = { x: clamp(cursor.x, 0, columns - 1), y: clamp(cursor.y, 0, rows - 1) };
  const picture = drawn(grid(), [hasCursor() && marking(square(cursor), { id: "cursor" })]);
  board.replaceChildren(picture);
  byId("easel").style.cssText = picture.style.cssText;
  [byId("rows").value, byId("columns").value] = [rows, columns];
}

function showAnswer() {
  if (problem().input) showBoard();
  for (const button of byId("choices").children) setPressed(button, button.textContent === work.answer);
  markDisabled("undo", !work.history.done.length);
  markDisabled("redo", !work.history.undone.length);
  for (const [place, option] of [...byId("place").options].entries()) {
    const title = `Problem ${place + 1} of ${problems.length}${place in work.answers ? " ✓" : ""}`;
    if (option.text !== title) option.text = title;
  }
  byId("progress").textContent = `${Object.keys(work.answers).length} of ${problems.length} answered.`;
  byId("kept").classList.toggle("warning", !work.isKept);
  byId("kept").textContent =
    work.isKept ? "This browser keeps your work." : "This browser cannot keep your work: download it before you leave.";
}

// A handler that changes the work, and then shows it.
const acting = (change) => (event) => {
  change(event);
  showAnswer();
};

function show() {
  const { input, factual, choices } = problem();
  byId("place").selectedIndex = work.place;
  markDisabled("previous", work.place === 0);
  markDisabled("next", work.place === problems.length - 1);
  for (const id of ["easel", "tools", "keys"]) byId(id).hidden = !input;
  byId("copy-factual").hidden = !factual;
  byId("choices").hidden = !choices;
  byId("choices").replaceChildren(...Object.keys(choices ?? {}).map((label) =>
    html("button", { onclick: acting(() => work.edit(label)) }, label)));
  byId("text").hidden = Boolean(input || choices);
  byId("text").value = typeof work.answer === "string" ? work.answer : "";
  showPrompt();
  showAnswer();
}

function go(place) {
  if (!problems[place]) return;
  const wasAnswering = byId("work").contains(document.activeElement);
  work.go(place);
  [cursor, stroke] = [{ x: 0, y: 0 }, null];
  show();
  byId("work").scrollTop = 0;
  if (wasAnswering) (problem().input ? board : (byId("choices").firstChild ?? byId("text"))).focus({ preventScroll: true });
}

function showPane(reading) {
  document.body.classList.toggle("reading", reading);
  setPressed(byId("show-demos"), reading);
  setPressed(byId("show-work"), !reading);
}

// Says whether anything changed. Cells off the grid, such as a row's number, are not painted.
function paint(cells, continues = false) {
  const now = grid(), inside = cells.filter(({ x, y }) => now[y]?.[x] !== undefined);
  const color = swatches().findIndex((swatch) => swatch.checked);
  const changed = inside.length > 0 && work.edit(painted(now, inside, color, isPressed("fill")), continues);
  showAnswer();
  return changed;
}

function cellAt({ clientX, clientY }) {
  const box = board.firstChild.getBoundingClientRect(), side = box.width / (grid()[0].length + 1);
  return { x: Math.floor((clientX - box.left) / side) - 1, y: Math.floor((clientY - box.top) / side) - 1 };
}

// A quick hand skips cells, so the whole line between two events is painted.
function line(from, to) {
  const steps = Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y));
  const along = (axis, step) => Math.round(from[axis] + ((to[axis] - from[axis]) * (step + 1)) / steps);
  return Array.from({ length: steps }, (_, step) => ({ x: along("x", step), y: along("y", step) }));
}

// A finger may be about to scroll, so it paints only when it lifts where it landed.
function startStroke(event) {
  if (event.button || !event.isPrimary) return;
  usesKeys = false;
  cursor = cellAt(event);
  board.setPointerCapture(event.pointerId);
  stroke = { start: event, last: cursor, isTap: event.pointerType === "touch" && !isPressed("drag") };
  if (!stroke.isTap) stroke.changed = paint([stroke.last]);
}

function continueStroke(event) {
  if (!stroke || stroke.isTap || !event.isPrimary || isPressed("fill")) return;
  const cells = line(stroke.last, cellAt(event));
  if (!cells.length) return;
  stroke.last = cells.at(-1);
  stroke.changed = paint(cells, stroke.changed) || stroke.changed;
}

function endStroke({ clientX, clientY }) {
  const { isTap, start, last } = stroke ?? {};
  if (isTap && Math.hypot(clientX - start.clientX, clientY - start.clientY) < TAP_PIXELS) paint([last]);
  stroke = null;
}

function pressKey(event) {
  const { key: pressed, target } = event, letter = pressed.toLowerCase(), isCommand = event.ctrlKey || event.metaKey;
  if (pressed === "Tab") usesKeys = true;
  if (event.altKey || target.matches("textarea")) return;
  if (isCommand) {
    if (letter === "z" && !event.shiftKey) work.undo();
    else if (letter === "z" || letter === "y") work.redo();
    else return;
  } else if (target.matches("input[type=number], select")) {
    return;
  } else if (letter === "n" || letter === "p") {
    go(work.place + (letter === "n" ? 1 : -1));
  } else if (/^\d$/.test(pressed)) {
    swatches()[pressed].checked = true;
    if (hasCursor()) paint([cursor]);
  } else if (pressed in ARROWS && target === board) {
    const [across, down] = hasCursor() ? ARROWS[pressed] : [0, 0];
    [cursor, usesKeys] = [{ x: cursor.x + across, y: cursor.y + down }, true];
  } else if (pressed === " " && hasCursor()) {
    paint([cursor]);
  } else {
    return;
  }
  event.preventDefault();
  showAnswer();
  byId("cursor")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// A box that was left empty keeps the size that it had.
function resize() {
  const lengths = ["rows", "columns"].map((id, axis) => Math.round(byId(id).value) || sizeOf(grid())[axis]);
  work.resize(...lengths.map((length) => clamp(length, 1, LONGEST_SIDE)));
}

function download() {
  work.save();
  const rows = Object.entries(work.answers).map(([place, answer]) => {
    const { id, input, choices } = problems[place];
    const reply = input ? JSON.stringify(answer) : (choices?.[answer] ?? answer);
    return `${JSON.stringify({ id, reply, seconds: Math.round(work.seconds[place] ?? 0) })}\n`;
  });
  const href = URL.createObjectURL(new Blob(rows, { type: "application/x-ndjson" }));
  html("a", { href, download: "replies.jsonl" }).click();
}

function restart() {
  if (!confirm("Forget every answer on this page? Download them first if they are wanted.")) return;
  work.forget();
  show();
}

// The page may be open twice, and the older copy must not save its state over the newer one's work.
function followOtherTab({ key: changed, newValue }) {
  if (changed !== work.storageKey || !newValue) return;
  const before = [work.place, work.answer];
  work.adopt(newValue);
  if (same(before, [work.place, work.answer])) showAnswer();
  else show();
}

const CLICKS = {
  previous: () => go(work.place - 1),
  next: () => go(work.place + 1),
  undo: acting(() => work.undo()),
  redo: acting(() => work.redo()),
  fill: () => setPressed(byId("fill"), !isPressed("fill")),
  drag: () => setPressed(byId("drag"), board.classList.toggle("dragging")),
  "copy-input": acting(() => work.replace(problem().input)),
  "copy-factual": acting(() => work.replace(problem().factual)),
  clear: acting(() => work.replace(blankGrid(...sizeOf(grid())))),
  "show-demos": () => showPane(true),
  "show-work": () => showPane(false),
  download,
  restart,
};

for (const [id, handler] of Object.entries(CLICKS)) byId(id).onclick = handler;
byId("rows").onchange = byId("columns").onchange = acting(resize);
byId("text").oninput = acting(() => work.edit(byId("text").value, true));
byId("digits").onchange = show;
byId("place").onchange = () => go(byId("place").selectedIndex);
board.onpointerdown = startStroke;
board.onpointermove = continueStroke;
board.onpointerup = endStroke;
board.onpointercancel = () => (stroke = null);
board.onfocus = board.onblur = showAnswer;
document.onkeydown = pressKey;
document.onvisibilitychange = () => work.save(document.hidden);
window.onstorage = followOtherTab;

byId("palette").append(...colors.map((hex, color) =>
  html("label", { title: names[color], style: `background: ${hex}; color: ${inkOn(color)}` },
    html("input", { type: "radio", name: "color", checked: color === 1, "aria-label": names[color] }), `${color}`)));
byId("place").append(...problems.map(() => html("option", {})));
work.save();
show();
