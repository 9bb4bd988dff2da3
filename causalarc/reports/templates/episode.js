// Replays one solver's episode in a lab, a step at a time.

const KINDS = { L1: "Watched", L2: "Intervened on", L3: "Replayed" };

// Experiments and refused actions, in the order in which they happened.
function stepsOf({ experiments, refusals, unknown }) {
  const refused = (count) => refusals.filter(({ after }) => after === count).map(({ reason }) => ({ reason }));
  return [
    ...experiments.flatMap((made, at) => [...refused(at), { ...made, number: at + 1, bits: unknown?.slice(at, at + 2) }]),
    ...refused(experiments.length),
  ];
}

function stepCard(step, budget) {
  if (step.reason) return card("step", "Refused", warning(step.reason));
  const [before, after] = (step.bits ?? []).map((bits) => bits.toFixed(1));
  return card("step", `${step.number} of ${budget}. ${KINDS[step.rung]} case ${step.case}`,
    step.description && html("p", { class: `intervention ${step.rung}` }, step.description),
    figures(gridFigure("Input", step.input), gridFigure("Output", step.output)),
    step.bits && note(before === after ? `Still unknown: ${after} bits` : `Unknown: from ${before} to ${after} bits`));
}

function turnView({ role, content, tool_calls: calls = [], reasoning_content: thought, reasoning = thought }) {
  return [
    note({ assistant: "model", tool: "lab", user: "lab" }[role] ?? role),
    reasoning && folded("Reasoning", block(reasoning)),
    content && block(content),
    calls.map((call) => block(`${call.function?.name}(${call.function?.arguments})`)),
  ];
}

function episodeView({ name, result }) {
  const lab = result.evidence?.lab;
  if (!lab) return null;
  const steps = stepsOf(lab), cards = html("div", { class: "cards" });
  const slider = html("input", { type: "range", min: 1, max: steps.length, value: 1, "aria-label": "Step" });
  const show = () => {
    const shown = steps.slice(0, slider.valueAsNumber);
    cards.replaceChildren(...shown.map((step) => stepCard(step, lab.budget)));
    position.textContent = `Step ${shown.length} of ${steps.length}`;
  };
  const move = (label, to) => html("button", { onclick: () => show((slider.value = to(slider.valueAsNumber))) }, label);
  const position = html("span", { class: "note", role: "status" });
  slider.addEventListener("input", show);
  show();
  const ideal = isAbsent(lab.ideal_experiments) ? "" : ` The ideal experimenter makes ${lab.ideal_experiments}.`;
  const settled = isAbsent(lab.settled) ? "" : ` Its evidence ${lab.settled ? "settles" : "does not settle"} this question.`;
  return html("section", { class: "episode" },
    html("h4", {}, `Episode of ${name}`),
    note(`It made ${lab.experiments.length} of ${lab.budget} experiments.${ideal}${settled}`),
    steps.length > 0 && html("div", { class: "player" },
      move("Back", (at) => at - 1), move("Forward", (at) => at + 1), move("All", () => steps.length), slider, position),
    cards,
    result.conversation && foldedLazily("Conversation", () => html("div", {}, result.conversation.map(turnView))));
}
