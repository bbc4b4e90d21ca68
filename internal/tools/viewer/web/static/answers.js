// Writes the answers to a page's queries into the side panel.

import { colors } from "./colors.js";
import { fill, make, number, row, swatch } from "./dom.js";

/** @import { BestAnswer, ExplainAnswer, PathAnswer, Stamp, Term } from "./protocol.js" */
/** @import { Space } from "./space.js" */

/** @type {Record<string, string>} */
const pathNotes = {
  partial: "cannot reach the goal, and ends as near as it can",
  over_budget: "was given up: the search grew too large",
  off_mesh: "starts or ends off the mesh",
};

/** @type {Record<string, string>} */
const bestNotes = { stay: "It is best where it stands.", none: "The formula is 0 everywhere in reach." };

/** @param {string} text */
const note = (text) => make("p", "muted", text);
/** @param {Stamp} answer */
const refusal = (answer) => make("p", "error", answer.error?.message ?? "");

/**
 * Each agent that is named is a button, with its id in data-agent.
 * @param {ExplainAnswer | undefined} answer
 */
export function showExplanation(answer) {
  if (!answer || answer.error) {
    fill("explain-answer", answer ? refusal(answer) : note("Choose a formula to explain."));
    return;
  }
  const total = row("td", "Value", number(answer.value));
  total.className = "total";
  fill("explain-answer", make("table", "", total, ...answer.terms.flatMap(termRows)));
}

/** @param {Term} term */
function termRows(term) {
  const name = make("span", "", make("code", "", term.term), make("span", "muted", term.in ? ` in ${term.in}` : ""));
  const rows = [row("td", name, number(term.value))];
  const shares = (term.agents ?? []).map(({ id, value }) => {
    const button = make("button", "link", `#${id}`);
    button.dataset.agent = id;
    return make("span", "", button, ` ${number(value)}`);
  });
  const others = (term.contributors ?? 0) - shares.length;
  if (others > 0) shares.push(make("span", "", `and ${number(others)} more`));
  if (shares.length > 0) rows.push(make("tr", "", Object.assign(make("td", "shares", ...shares), { colSpan: 2 })));
  return rows;
}

/**
 * @param {PathAnswer | undefined} direct
 * @param {PathAnswer | undefined} careful
 * @param {Space} space
 */
export function showPaths(direct, careful, space) {
  if (!direct || !careful) {
    fill("paths-answer", note("Click the goal."));
    return;
  }
  const rows = [row("th", "", "Length", "Exposure")];
  const notes = [];
  for (const [name, answer] of /** @type {const} */ ([
    ["direct", direct],
    ["careful", careful],
  ])) {
    if (answer.error) {
      notes.push(refusal(answer));
      continue;
    }
    rows.push(row("td", make("span", "", swatch(colors[name], "line"), name), space.formatLength(answer.length), number(answer.exposure)));
    if (answer.status in pathNotes) notes.push(note(`The ${name} path ${pathNotes[answer.status]}.`));
  }
  fill("paths-answer", make("table", "", ...rows), ...notes);
}

/**
 * @param {BestAnswer | undefined} answer
 * @param {Space} space
 */
export function showSpots(answer, space) {
  if (!answer || answer.error) {
    fill("best-answer", answer ? refusal(answer) : "");
    return;
  }
  const rows = (answer.spots ?? []).map((spot, i) => {
    return row("td", `${i + 1}.  ${space.formatPoint(spot.at)}`, space.formatLength(spot.distance), number(spot.score));
  });
  fill("best-answer", make("table", "", row("th", "Spot", "Walk", "Score"), ...rows), note(bestNotes[answer.status] ?? ""));
}
