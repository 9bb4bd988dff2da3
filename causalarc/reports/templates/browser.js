// The browser of problems. Foreign text only ever becomes a text node, never markup.
"use strict";
const ROWS = 20, LARGEST_DRAWN = 64;
const GROUPS = ["demos", "test", "fresh", "counterfactuals"];
const IN_PROGRAM_VIEW = [...GROUPS, "outcome", "failure", "line", "first_miss"];
const STORED = "images.zip/";
const STEPS = { demo: "Reading the demos", inductive: "The rule", test: "Reading the test input" };
const byId = (id) => document.getElementById(id);
const PALETTE = byId("browser").dataset.palette.split(",");
const packs = new Map();
const state = { run: 0, filters: new Map(), search: "", matches: [], page: 0, shown: null };
let index;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function unpack(name) {
  if (!packs.has(name)) {
    const bytes = Uint8Array.from(atob(byId(`pack-${name}`).textContent), (character) => character.charCodeAt(0));
    packs.set(name, new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return packs.get(name);
}
const fetchRow = async (name, at) => (await unpack(`${name}-${Math.floor(at / index.pack)}`))[at % index.pack];
const currentSet = () => index.sets[index.runs[state.run].set];
const badge = (verdict) => html("span", { class: "verdict", "data-verdict": verdict }, verdict);
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const block = (value) => html("pre", {}, asText(value) || "(empty)");
const folded = (title, content, open) => html("details", open ? { open: "" } : {}, html("summary", {}, title), content);
const sizeOf = (grid) => `${grid.length}×${grid[0].length}`;

function picture(title, grid, against) {
  if (Math.max(grid.length, grid[0].length) > LARGEST_DRAWN) return folded(`${title}, ${sizeOf(grid)}`, block(grid));
  const comparable = against && sizeOf(against) === sizeOf(grid), cells = [], crosses = [];
  grid.forEach((row, y) => row.forEach((color, x) => {
    cells.push(svg("rect", { x, y, width: 1, height: 1, fill: PALETTE[color] ?? "#fff" }, svg("title", {}, `${color}`)));
    if (comparable && color !== against[y][x]) crosses.push(`M${x + 0.25} ${y + 0.25}l.5 .5m0 -.5l-.5 .5`);
  }));
  const cross = (stroke, width) =>
    svg("path", { d: crosses.join(""), stroke, "stroke-width": width, "stroke-linecap": "round", "pointer-events": "none" });
  const cell = Math.max(9, Math.min(20, 220 / Math.max(grid.length, grid[0].length)));
  const frame = { class: "grid", viewBox: `0 0 ${grid[0].length} ${grid.length}`, width: cell * grid[0].length };
  const remark = !against ? "" : !comparable ? ": wrong size" : crosses.length ? `; wrong cells: ${crosses.length}` : "";
  const drawing = svg("svg", frame, cells, crosses.length && [cross("#000", 0.26), cross("#fff", 0.12)]);
  return html("figure", {}, html("figcaption", {}, `${title}, ${sizeOf(grid)}${remark}`), drawing);
}

async function imagesOf(problem) {
  const loaded = Object.entries(problem.images).map(async ([name, place]) =>
    [STORED + name, `data:image/png;base64,${(await unpack(`images-${place}`))[name]}`]);
  return new Map(await Promise.all(loaded));
}

// Descriptions come in the order of the prompt's images, so each is taken once.
function promptView(problem, result, images) {
  const left = [result.evidence, ...Object.values(result.evidence?.turns ?? {})].flatMap((said) => said?.descriptions ?? []);
  const given = left.length > 0;
  const partView = (part) => {
    const url = part.image_url?.url ?? "", src = images.get(url) ?? url;
    const image = /^data:image\/(png|jpeg|gif|webp);/.test(src) ? html("img", { src, alt: "an image in the prompt" })
      : url.startsWith(STORED) && html("p", { class: "note" }, `Not in this page: ${url} in the run's folder.`);
    if (!image) return block(part.text?.replace(/^\n+|\n+$/g, "") ?? part);
    const at = left.findIndex((description) => STORED + description?.image === url);
    return html("div", { class: "seen" }, image, at >= 0 && block(left.splice(at, 1)[0].text));
  };
  const view = html("div", {}, problem.messages.map(({ role, content }) =>
    html("div", {}, html("p", { class: "note" }, role), typeof content === "string" ? block(content) : content.map(partView))));
  if (left.length) view.append(folded("descriptions of other pictures", block(left.map((one) => one?.text).join("\n\n"))));
  return folded(given ? "prompt, with the perceiver's descriptions" : "prompt", view, view.querySelector(".seen"));
}

function stepsView(steps) {
  const word = (right) => (right === true ? "correct" : right === false ? "wrong" : "unchecked");
  return Object.entries(steps).map(([name, step]) =>
    html("p", {}, `${STEPS[name] ?? name}: `, badge(word(step?.right)), step?.note && ` (${asText(step.note)})`));
}

const entries = (kind, holder, shown = []) => Object.entries(holder[kind] ?? {}).filter(([name]) => !shown.includes(name))
  .map(([name, item]) => folded(`${kind}: ${name}`, block(item), asText(item).length < 200));

function programView(source, findings) {
  const { first_miss: miss, failure } = findings;
  const counts = GROUPS.filter((group) => findings[group])
    .map((group) => `${group} ${findings[group].correct}/${findings[group].n}`);
  const numbered = source?.trimEnd().split("\n").map((line, at) => `${String(at + 1).padStart(3)}  ${line}`).join("\n");
  return html("div", {},
    html("p", {}, [findings.outcome?.replaceAll("_", " "), ...counts].filter(Boolean).join(" · ")),
    failure && html("p", { class: "warning" }, failure),
    miss && html("div", { class: "grids" }, picture("first input missed", miss.input), picture("expected", miss.expected),
      miss.output && picture("returned", miss.output, miss.expected)),
    source && folded("program", block(numbered), true));
}

function attemptView(problem, attempt, number, all) {
  const value = attempt.value ?? null, isGrid = problem.form === "grid", isProgram = problem.form === "program";
  const grids = isGrid && value && [picture("expected", problem.expected), picture("predicted", value, problem.expected)];
  return html("div", {},
    html("h4", {}, all.length > 1 ? `Attempt ${number + 1}: ` : "Attempt: ", badge(attempt.verdict)),
    isProgram ? programView(value, attempt.findings ?? {}) : grids ? html("div", { class: "grids" }, grids)
      : value !== null && folded(problem.form === "logic" ? "truth tables" : problem.setting === "classify" ? "label" : "value", block(value), true),
    stepsView(attempt.findings?.steps ?? {}),
    typeof attempt.reply === "string" && folded("reply", block(attempt.reply), !(isProgram && value)),
    entries("evidence", attempt), entries("findings", attempt, ["steps", ...(isProgram ? IN_PROGRAM_VIEW : [])]));
}

async function show(at) {
  const shown = (state.shown = { at, run: state.run });
  drawList();
  if (at === undefined) return byId("detail").replaceChildren();
  const [problem, result] = await Promise.all([
    fetchRow(`problems-${index.runs[shown.run].set}`, at), fetchRow(`results-${shown.run}`, at),
  ]);
  const images = await imagesOf(problem);
  if (state.shown !== shown) return;
  const attempts = result.attempts ?? [], isGrid = problem.form === "grid";
  const facts = Object.entries({ ...problem.tags, ...result.usage }).filter(([, value]) => value !== null);
  const given = [
    problem.input && picture("input", problem.input),
    problem.factual_output && picture("factual output", problem.factual_output),
    isGrid && !attempts.some((attempt) => attempt.value) && picture("expected", problem.expected),
  ];
  byId("detail").replaceChildren(html("div", {},
    html("h3", {}, currentSet().ids[at], " ", badge(result.verdict)),
    html("p", { class: "note" }, facts.map(([name, value]) => `${name}: ${asText(value)}`).join(" · ")),
    result.error && html("p", { class: "warning" }, result.error),
    html("div", { class: "grids" }, given),
    !isGrid && problem.form !== "program" && folded("expected", block(problem.answer ?? problem.expected), true),
    attempts.map((attempt, number) => attemptView(problem, attempt, number, attempts)),
    entries("evidence", result, ["descriptions"]),
    promptView(problem, result, images)));
}

function drawList() {
  const { ids } = currentSet(), { verdicts } = index.runs[state.run];
  const first = state.page * ROWS, rows = state.matches.slice(first, first + ROWS);
  const hadFocus = byId("list").contains(document.activeElement);
  byId("list").replaceChildren(...rows.map((at) => {
    const button = html("button", at === state.shown.at ? { "aria-current": "true" } : {}, html("span", {}, ids[at]), badge(verdicts[at]));
    button.onclick = () => show(at);
    return button;
  }));
  if (hadFocus) byId("list").querySelector("[aria-current]")?.focus();
  byId("count").textContent = rows.length ? `${first + 1}–${first + rows.length} of ${state.matches.length}` : "No problem matches";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + ROWS >= state.matches.length;
}

function currentFacets() {
  const { verdicts, outcomes } = index.runs[state.run];
  const facet = (each) => {
    const values = [...new Set(each)].filter(Boolean).sort();
    return { values, codes: each.map((value) => values.indexOf(value)) };
  };
  return [["verdict", facet(verdicts)], ...(outcomes ? [["outcome", facet(outcomes)]] : []), ...Object.entries(currentSet().facets)];
}

function applyFilters() {
  const tests = currentFacets().filter(([name, facet]) => facet.values.includes(state.filters.get(name)))
    .map(([name, facet]) => [facet.codes, facet.values.indexOf(state.filters.get(name))]);
  const { ids } = currentSet();
  state.matches = [...ids.keys()].filter((at) =>
    tests.every(([codes, code]) => codes[at] === code) && ids[at].toLowerCase().includes(state.search.trim().toLowerCase()));
  // The same problem stays in view when the run changes, so that two answers can be compared.
  const place = Math.max(0, state.matches.indexOf(state.shown?.at));
  state.page = Math.floor(place / ROWS);
  show(state.matches[place]);
}

function chooser(name, options, chosen, choose) {
  const select = html("select", { name }, options.map((option) => html("option", {}, option)));
  select.selectedIndex = chosen;
  select.onchange = () => { choose(select.selectedIndex); applyFilters(); };
  return html("label", {}, name, select);
}

function drawFacets() {
  byId("filters").querySelectorAll(".facet").forEach((label) => label.remove());
  byId("filters").append(...currentFacets().map(([name, { values }]) => filled(
    chooser(name, ["any", ...values], values.indexOf(state.filters.get(name)) + 1, (n) => state.filters.set(name, values[n - 1])),
    { class: "facet" }, [])));
}

async function start() {
  index = await unpack("index");
  const search = html("input", { type: "search", name: "id" });
  search.oninput = () => { state.search = search.value; applyFilters(); };
  const runs = chooser("run", index.runs.map((run) => run.label), 0, (n) => { state.run = n; drawFacets(); });
  byId("filters").append(runs, html("label", {}, "id holds", search));
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    byId(id).onclick = () => { state.page += step; show(state.matches[state.page * ROWS]); };
  }
  drawFacets();
  applyFilters();
}
start();
