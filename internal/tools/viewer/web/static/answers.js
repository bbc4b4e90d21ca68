// Writes the answers to a page's queries into the side panel.

import { colors } from "./colors.js";
import { fill, make, number, row, swatch } from "./dom.js";

/** @import { BestAnswer, ExplainAnswer, OrderInfo, PathAnswer, RayAnswer, Stamp, Term } from "./protocol.js" */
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
export const pending = "Waiting for the answer…";

/**
 * Each agent that is named is a button, with its id in data-agent.
 * @param {ExplainAnswer | undefined} answer
 * @param {string} otherwise  What to say if there is none.
 */
export function showExplanation(answer, otherwise) {
  if (!answer || answer.error) {
    fill("explain-answer", answer ? refusal(answer) : note(otherwise));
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
    Object.assign(button.dataset, { agent: id, key: `${term.term} ${id}` });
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
 * @param {string} otherwise
 */
export function showPaths(direct, careful, space, otherwise) {
  if (!direct || !careful) {
    fill("paths-answer", note(otherwise));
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
    const figures = answer.points?.length ? [space.formatLength(answer.length), number(answer.exposure)] : ["–", "–"];
    rows.push(row("td", make("span", "", swatch(colors[name], "line"), name), ...figures));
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

/**
 * @param {RayAnswer | undefined} walk
 * @param {RayAnswer | undefined} sight
 * @param {Space} space
 * @param {string} otherwise
 */
export function showRays(walk, sight, space, otherwise) {
  if (!walk || !sight) {
    fill("ray-answer", note(otherwise));
    return;
  }
  /** @type {(name: string, color: string, answer: RayAnswer) => HTMLElement} */
  const describe = (name, color, answer) => {
    const stop = `stops at\u00a0${space.formatPoint(answer.at)}, normal\u00a0${answer.normal.map((x) => Number(x.toFixed(2)))}`;
    return make(
      "p",
      answer.error ? "error" : "",
      swatch(color, "line"),
      `${name}: `,
      answer.error?.message ?? (answer.clear ? "clear" : stop),
    );
  };
  fill("ray-answer", describe("On foot", colors.walk, walk), describe("Sight", colors.sight, sight));
}

/**
 * @param {OrderInfo} order
 * @param {Space} space
 */
export function describeOrder({ kind, state, cause, route, goal, target }, space) {
  const place = goal ? space.formatPoint(goal) : "";
  const task = { go: `Go to\u00a0${place}`, patrol: `Patrol, now to\u00a0${place}`, follow: `Follow #${target}` }[kind] ?? "Stop";
  return `${task}${route ? ` by ${route}` : ""}: ${state}${cause ? ` (${cause})` : ""}`.replaceAll("on_link", "on a link");
}
