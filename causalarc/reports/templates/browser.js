// Finds problems among those of all runs. The page's address holds the filters and the open problem.

const ROWS_A_PAGE = 20;
const AGREEMENT = "right in";
const NARROW = matchMedia("(max-width: 820px)");

const packs = new Map();
// A problem is a place in index.names. `chosen` maps a label's name to the value that it must have.
const state = { run: "", search: "", chosen: new Map(), matches: [], page: 0, problem: undefined };
let index, drawnProblem;

function unpack(name) {
  if (!packs.has(name)) {
    const bytes = Uint8Array.from(atob(byId(`pack-${name}`).textContent), (character) => character.charCodeAt(0));
    packs.set(name, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return packs.get(name);
}

const unpackRow = async (name, row) => (await unpack(`${name}-${Math.floor(row / index.packSize)}`))[row % index.packSize];

async function recordOf(run, place) {
  const row = run.rows.get(place);
  const [problem, result] = await Promise.all([
    unpackRow(`problems-${run.prompts}`, row),
    unpackRow(`results-${run.number}`, row),
  ]);
  const images = Object.entries(problem.images).map(async ([name, pack]) =>
    [STORED + name, `data:image/png;base64,${(await unpack(`images-${pack}`))[name]}`]);
  return { name: run.name, problem, result, images: new Map(await Promise.all(images)) };
}

function verdictOf(run, place) {
  const { values, codes } = run.labels.get("verdict");
  return values[codes[run.rows.get(place)]];
}

async function readIndex() {
  index = await unpack("index");
  index.places = [...index.names.keys()];
  index.runs = index.runs.map((run, number) => ({
    ...run,
    number,
    labels: new Map(Object.entries(run.labels)),
    rows: new Map(run.problems.map((place, row) => [place, row])),
  }));
  if (index.runs.length === 1) return;
  const agreement = index.places.map((place) => {
    const rights = index.runs.filter((run) => run.rows.has(place)).map((run) => verdictOf(run, place) === "correct");
    return rights.every(Boolean) ? 0 : rights.some(Boolean) ? 1 : 2;
  });
  for (const { labels, problems } of index.runs) {
    labels.set(AGREEMENT, { values: ["every run", "some runs", "no run"], codes: problems.map((place) => agreement[place]) });
  }
}

// A problem matches if, in one run, it has every chosen label.
function findMatches() {
  const found = new Uint8Array(index.names.length), search = state.search.trim().toLowerCase();
  for (const run of index.runs.filter(({ name }) => !state.run || name === state.run)) {
    const tests = [...state.chosen].map(([name, value]) => {
      const { values = [], codes } = run.labels.get(name) ?? {}, code = values.indexOf(value);
      return (row) => code >= 0 && (codes[row] === code || Boolean(codes[row].includes?.(code)));
    });
    run.problems.forEach((place, row) => (found[place] ||= tests.every((test) => test(row))));
  }
  state.matches = index.places.filter((place) => found[place] && (!search || index.names[place].toLowerCase().includes(search)));
}

function listRow(place) {
  const marks = index.runs.map((run) => {
    const verdict = verdictOf(run, place), sign = { correct: "✓", wrong: "✗" }[verdict] ?? (verdict ? "!" : "·");
    const title = `${run.name}: ${verdict ?? "not asked"}`, faded = Boolean(state.run) && run.name !== state.run;
    return html("i", { "data-verdict": verdict, title, class: faded && "faded" }, sign);
  });
  const onclick = () => visit(place).then(reveal);
  return html("button", { "aria-current": place === state.problem, onclick },
    html("span", {}, index.names[place]), html("span", { class: "marks" }, marks));
}

function drawList() {
  const { matches, page } = state, first = page * ROWS_A_PAGE, rows = matches.slice(first, first + ROWS_A_PAGE);
  const hadFocus = byId("list").contains(document.activeElement);
  byId("list").replaceChildren(...rows.map(listRow));
  if (hadFocus) byId("list").querySelector("[aria-current]")?.focus({ preventScroll: true });
  byId("count").textContent = rows.length ? `${first + 1}–${first + rows.length} of ${matches.length}` : "No problem matches";
  markDisabled("previous-page", page === 0);
  markDisabled("next-page", first + ROWS_A_PAGE >= matches.length);
}

// The open problem need not be a match, so its neighbours are found by their order.
const previousMatch = () => state.matches.findLast((place) => place < state.problem);
const nextMatch = () => state.matches.find((place) => place > state.problem);

async function show(place) {
  const position = state.matches.indexOf(place);
  Object.assign(state, { problem: place, page: Math.floor(Math.max(0, position) / ROWS_A_PAGE) });
  drawList();
  byId("position").textContent = position < 0 ? "Outside these filters" : `${position + 1} of ${state.matches.length}`;
  markDisabled("previous", previousMatch() === undefined);
  markDisabled("next", nextMatch() === undefined);
  if (place !== drawnProblem) await drawProblem(place); // otherwise what the reader unfolded stays so
}

async function drawProblem(place) {
  const asked = index.runs.filter((run) => run.rows.has(place));
  const records = await Promise.all(asked.map((run) => recordOf(run, place)));
  if (state.problem !== place) return;
  const others = index.runs.filter((run) => !asked.includes(run)).map((run) => run.name);
  byId("detail").replaceChildren(problemView(index.names[place], records, others));
  drawnProblem = place;
}

// Beside the list, the problem's top may have scrolled away. On a narrow screen it lies below the list.
function reveal() {
  if (NARROW.matches || byId("opened").getBoundingClientRect().top < 0) byId("opened").scrollIntoView();
}

async function visit(place = state.problem) {
  const shown = show(place), { run, search, chosen } = state;
  const fields = [["problem", index.names[place]], ["run", run], ["search", search]].filter(([, value]) => value);
  const labels = [...chosen].map(([name, value]) => [`label.${name}`, value]);
  await shown;
  if (state.problem === place) history.replaceState(null, "", `#${new URLSearchParams([...fields, ...labels])}`);
}

function filterBy(change) {
  change();
  findMatches();
  visit(state.matches.includes(state.problem) ? state.problem : state.matches[0]);
}

function chooser(name, values, chosen, choose) {
  const onchange = ({ target }) => choose(values[target.selectedIndex - 1]);
  const select = html("select", { name, onchange }, ["any", ...values].map((value) => html("option", {}, value)));
  select.selectedIndex = values.indexOf(chosen) + 1;
  return html("label", {}, spaced(name), select);
}

// Each label that tells some problems or results from others, with its values.
function usefulLabels() {
  const names = new Set(index.runs.flatMap((run) => [...run.labels.keys()]));
  return [...names].flatMap((name) => {
    const columns = index.runs.map((run) => run.labels.get(name));
    const values = [...new Set(columns.flatMap((column) => column?.values ?? []))];
    return values.length > 1 || columns.some((column) => !column || column.codes.includes(-1)) ? [[name, values]] : [];
  });
}

function drawFilters(labels) {
  const chooseRun = (name = "") => {
    state.run = name;
    findMatches();
    visit();
  };
  const chooseLabel = (name) => (value) =>
    filterBy(() => (value === undefined ? state.chosen.delete(name) : state.chosen.set(name, value)));
  const oninput = ({ target }) => filterBy(() => (state.search = target.value));
  byId("filters").replaceChildren(
    html("label", {}, "id contains", html("input", { type: "search", name: "id", value: state.search, oninput })),
    ...(index.runs.length > 1 ? [chooser("run", index.runs.map((run) => run.name), state.run, chooseRun)] : []),
    ...labels.map(([name, values]) => chooser(name, values, state.chosen.get(name), chooseLabel(name))));
}

// What the address names but this page lacks is ignored: the report may have been written again.
async function followAddress() {
  const fields = new URLSearchParams(location.hash.slice(1)), labels = usefulLabels();
  const chosen = labels.map(([name, values]) => [name, values.find((value) => value === fields.get(`label.${name}`))]);
  state.chosen = new Map(chosen.filter(([, value]) => value !== undefined));
  state.run = index.runs.find((run) => run.name === fields.get("run"))?.name ?? "";
  state.search = fields.get("search") ?? "";
  drawFilters(labels);
  findMatches();
  const named = index.names.indexOf(fields.get("problem"));
  await show(named >= 0 ? named : (state.matches[0] ?? 0));
  if (named >= 0) byId(NARROW.matches ? "opened" : "problems").scrollIntoView();
}

function turnPage(step) {
  const first = state.matches[(state.page + step) * ROWS_A_PAGE];
  if (first !== undefined) visit(first);
}

async function start() {
  await readIndex();
  byId("previous-page").onclick = () => turnPage(-1);
  byId("next-page").onclick = () => turnPage(1);
  byId("previous").onclick = () => visit(previousMatch()).then(reveal);
  byId("next").onclick = () => visit(nextMatch()).then(reveal);
  byId("to-list").onclick = () => byId("filters").scrollIntoView();
  // A link to a heading would take the reader's place out of the address.
  for (const link of document.querySelectorAll("nav a")) {
    link.onclick = (event) => {
      event.preventDefault();
      byId(link.hash.slice(1)).scrollIntoView();
    };
  }
  window.onhashchange = followAddress;
  await followAddress();
}

start();
