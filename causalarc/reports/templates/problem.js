// One problem of a report: the question, the right answer, every run's answer, and the prompts.

const LARGEST_DRAWN = 64, LONGEST_INLINE = 120;
const STORED = "images.zip/";
const WRITTEN_GRID = /(\[\[[\d,\s[\]]*\]\])/;
const STEPS = { demo: "Reading the demos", inductive: "The rule", test: "Reading the test input" };

const spaced = (name) => name.replaceAll("_", " ");
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const isAbsent = (value) => value === undefined || value === null;
const badge = (verdict) => html("span", { class: "verdict", "data-verdict": verdict }, verdict);
const note = (text) => html("p", { class: "note" }, text);
const warning = (text) => text && html("p", { class: "warning" }, asText(text));
const block = (value) => html("pre", {}, asText(value) || "(empty)");
const figures = (...content) => html("div", { class: "figures" }, content);
const card = (kind, title, ...content) => html("section", { class: `card ${kind}` }, html("p", {}, title), content);
const folded = (title, content, open = false) => html("details", { open }, html("summary", {}, title), content);

// Most prompts are never unfolded, so one is drawn only when it is.
function foldedLazily(title, draw, open) {
  const details = folded(title, open && draw(), open);
  if (!open) details.addEventListener("toggle", () => filled(details, {}, [draw()]), { once: true });
  return details;
}

const isGrid = (value) =>
  Array.isArray(value) && value[0]?.length > 0 &&
  value.every((row) => Array.isArray(row) && row.length === value[0].length && row.every(Number.isInteger));

function gridFigure(caption, grid, markings = []) {
  const size = sizeOf(grid).join("×"), drawn = Math.max(...sizeOf(grid)) <= LARGEST_DRAWN;
  return html("figure", {},
    html("figcaption", { title: size }, caption),
    drawn ? gridPicture(grid, { markings }) : folded(size, block(grid)));
}

// Null if the sizes differ.
const differences = (grid, other) =>
  same(sizeOf(grid), sizeOf(other)) ? cellsOf(grid).filter(({ x, y, color }) => color !== other[y][x]) : null;

function answerFigure(grid, expected) {
  const wrong = differences(grid, expected);
  if (!wrong) return gridFigure(`${sizeOf(grid).join("×")}, not ${sizeOf(expected).join("×")}`, grid);
  if (!wrong.length) return gridFigure("", grid);
  const crosses = wrong.map(({ x, y }) => `M${x + 0.25} ${y + 0.25}l.5 .5m0 -.5l-.5 .5`).join("");
  const caption = `${wrong.length} ${wrong.length === 1 ? "cell" : "cells"} wrong`;
  return gridFigure(caption, grid, [marking(crosses, { class: "crosses" })]);
}

// A value is shown by its shape, so a new kind of answer or finding needs no code here.
function valueView(value, expected) {
  if (isGrid(value)) return figures(isGrid(expected) ? answerFigure(value, expected) : gridFigure("", value));
  if (Array.isArray(value) && value.length && value.every(isGrid)) {
    return figures(value.map((grid, at) => valueView(grid, expected?.[at])));
  }
  if (value?.constructor === Object) {
    if (same(Object.keys(value).sort(), ["correct", "n"])) return `${value.correct} of ${value.n} right`;
    const entries = Object.entries(value).filter(([, item]) => !isAbsent(item));
    return html("dl", {}, entries.map(([name, item]) =>
      html("div", {}, html("dt", {}, spaced(name)), html("dd", {}, valueView(item, expected?.[name])))));
  }
  const text = asText(value);
  return text.length > LONGEST_INLINE || text.includes("\n") ? block(text) : html("code", {}, text);
}

// Grids share a card only if they happened together.
function questionCards(problem) {
  const { rung, input, intervention, factual_input: factualInput, factual_output: factualOutput, expected } = problem;
  const factual = factualOutput && card("factual", "What happened",
    !factualInput && note("This run holds the input only in its prompt, below."),
    figures(factualInput && gridFigure("Input", factualInput), gridFigure("Output", factualOutput)));
  const intervened = intervention || (input && ["L2", "L3"].includes(rung));
  const title = factual ? "What would have happened" : intervened ? "A new case, under an intervention" : "A new case";
  const answer = isGrid(expected) ? gridFigure("Right answer", expected)
    : !isAbsent(expected) && html("figure", {}, html("figcaption", {}, "Right answer"), valueView(rightAnswer(problem)));
  const asked = (input || answer) && card("asked", input ? title : "The question is in the prompt, below",
    intervention ? html("p", { class: `intervention ${rung}` }, intervention)
      : intervened && note("This run holds the intervention only in its prompt, below."),
    figures(input && gridFigure("Input", input), answer));
  return [factual, asked];
}

// What a scorer compares with may be far from what a reply says, as truth tables are from formulas.
const rightAnswer = ({ expected, answer }) => (typeof expected === "object" && answer ? answer : expected);

function programView(source, { first_miss: miss, failure, line: _, ...findings }) {
  const lines = source?.trimEnd().split("\n").map((line, at) => `${String(at + 1).padStart(3)}  ${line}`);
  return [
    valueView(findings),
    warning(failure),
    miss && figures(gridFigure("First input missed", miss.input), gridFigure("Right answer", miss.expected),
      miss.output && answerFigure(miss.output, miss.expected)),
    lines && folded("Program", block(lines.join("\n")), true),
  ];
}

function stepsView(steps) {
  const word = (right) => (right === true ? "correct" : right === false ? "wrong" : "unchecked");
  return Object.entries(steps ?? {}).map(([name, step]) =>
    html("p", {}, `${STEPS[name] ?? name}: `, badge(word(step?.right)), step?.note && ` (${asText(step.note)})`));
}

const evidenceView = ({ descriptions: _, lab: __, ...evidence } = {}) =>
  Object.keys(evidence).length > 0 && folded("Solver's notes", valueView(evidence));

function attemptView(problem, { value, reply, evidence, findings: { steps, ...findings } = {} }) {
  const isProgram = problem.form === "program", speaksForItself = isProgram ? Boolean(value) : isGrid(value);
  return [
    isProgram ? programView(value, findings)
      : [!isAbsent(value) && valueView(value, problem.expected), valueView(findings)],
    stepsView(steps),
    !isAbsent(reply) && folded("Reply", block(reply), !speaksForItself),
    evidenceView(evidence),
  ];
}

function mistakeView({ fits = {} }) {
  const kinds = Object.keys(fits).map(spaced);
  return html("p", { class: "note mistake" }, kinds.length ? `Fits: ${kinds.join(", ")}` : "Fits no kind of mistake");
}

function answerCard({ name, problem, result }) {
  const attempts = result.attempts ?? [];
  const usage = Object.entries(result.usage ?? {}).filter(([, count]) => count);
  return card("answer", name,
    html("p", {}, badge(result.verdict)),
    warning(result.error),
    attempts.map((attempt, at) => [
      attempts.length > 1 && html("p", {}, `Attempt ${at + 1} `, badge(attempt.verdict)),
      attemptView(problem, attempt),
    ]),
    result.mistake && mistakeView(result.mistake),
    evidenceView(result.evidence),
    usage.length > 0 && note(usage.map(([kind, count]) => `${spaced(kind)}: ${count}`).join(" · ")));
}

function parsedGrid(text) {
  try {
    const value = JSON.parse(text);
    return isGrid(value) && value;
  } catch {
    return false;
  }
}

// A paragraph with grids becomes a card. The last line before a grid is its caption, if it ends in a colon.
function drawnParagraph(paragraph) {
  const pieces = paragraph.split(WRITTEN_GRID), lines = [], drawn = [];
  for (const piece of pieces) {
    const grid = WRITTEN_GRID.test(piece) && parsedGrid(piece);
    if (grid) drawn.push(gridFigure(lines.at(-1)?.endsWith(":") ? lines.pop().slice(0, -1) : "", grid));
    else lines.push(...piece.split("\n").map((line) => line.trim()).filter((line) => line && line !== "->"));
  }
  if (!drawn.length) return html("p", {}, paragraph);
  return card("", lines[0], lines.slice(1).map((line) => html("p", {}, line)), figures(drawn));
}

const descriptionsIn = ({ evidence }) =>
  [evidence, ...Object.values(evidence?.turns ?? {})].flatMap((said) => said?.descriptions ?? []);

function sentView({ problem, result, images }) {
  const unused = descriptionsIn(result);
  const partView = (part) => {
    const url = part.image_url?.url ?? "", src = images.get(url) ?? url;
    const image = /^data:image\/(png|jpeg|gif|webp);/.test(src) ? html("img", { src, alt: "an image in the prompt" })
      : url.startsWith(STORED) && note(`Not in this page: ${url} in the run's folder.`);
    if (!image) return block(part.text?.replace(/^\n+|\n+$/g, "") ?? part);
    // Descriptions come in the order of the prompt's images, so each is taken once.
    const at = unused.findIndex((description) => STORED + description?.image === url);
    return html("div", { class: "seen" }, image, at >= 0 && block(unused.splice(at, 1)[0].text));
  };
  const messages = problem.messages.map(({ role, content }) =>
    [note(role), typeof content === "string" ? block(content) : content.map(partView)]);
  const others = unused.map((description) => description?.text).join("\n\n");
  return [messages, others && folded("Descriptions of other pictures", block(others))];
}

// The prompt is open unless the cards above hold all that the solver was told of the question.
function promptView(record, whose) {
  const { messages, rung, input, intervention, factual_input: factualInput, factual_output: factualOutput } = record.problem;
  const described = descriptionsIn(record.result).length ? ", with the perceiver's descriptions" : "";
  const open = Boolean(described || !input || (rung !== "L1" && !intervention) || (factualOutput && !factualInput));
  const texts = messages.map((message) => message.content);
  const drawable = texts.every((text) => typeof text === "string") && texts.some((text) => WRITTEN_GRID.test(text));
  const drawn = () => html("div", { class: "cards" }, texts.flatMap((text) => text.split("\n\n")).map(drawnParagraph));
  return html("div", { class: "prompt" },
    drawable && foldedLazily(`Prompt${whose}, with its grids drawn`, drawn, open),
    foldedLazily(`Prompt${whose}, as sent${described}`, () => sentView(record), open && !drawable));
}

// Each record is one run's {name, problem, result, images}. `others` names the runs that were not asked this problem.
function problemView(name, records, others) {
  const detail = ({ problem }) => Boolean(problem.intervention) + Boolean(problem.factual_input);
  const { problem } = records.toSorted((one, other) => detail(other) - detail(one))[0];
  const { note: _, ...tags } = problem.tags;
  const facts = Object.entries(tags).filter(([, value]) => !isAbsent(value));
  const prompts = Map.groupBy(records, (record) => JSON.stringify([record.problem.messages, descriptionsIn(record.result)]));
  const whose = (sharing) => (prompts.size > 1 ? ` of ${sharing.map((record) => record.name).join(", ")}` : "");
  return html("article", {},
    html("h3", {}, name),
    html("p", { class: "tags" },
      problem.rung && html("b", { class: problem.rung }, problem.rung),
      facts.map(([tag, value]) => html("span", {}, `${spaced(tag)}: ${asText(value)}`))),
    html("div", { class: "cards question" }, questionCards(problem)),
    html("h4", {}, records.length > 1 ? "Answers" : "Answer"),
    html("div", { class: "cards answers" }, records.map(answerCard)),
    others.length > 0 && note(`Not among the problems of ${others.join(", ")}.`),
    records.map(episodeView),
    [...prompts.values()].map((sharing) => promptView(sharing[0], whose(sharing))));
}
