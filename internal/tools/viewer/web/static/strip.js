// The strip along the bottom: the tick, its time, and the workers.

import { element, fill, make, number, typed } from "./dom.js";

/** @import { Header, Health, Member } from "./protocol.js" */

const barWidth = 3;
/** With more members than this, each role has one card. */
const maxCards = 6;

/**
 * @param {Header} header
 * @param {number} tickRate
 */
export function showStrip(header, tickRate) {
  fill("tick", header.waiting ? "–" : String(header.tick));
  fill(
    "agents",
    header.waiting ? "–" : number(header.agents),
    header.offMesh > 0 ? make("span", "", ` ${number(header.offMesh)} off the mesh`) : "",
  );
  const { health } = header;
  element("timing").hidden = element("tick-chart").hidden = !health?.report || Boolean(header.waiting);
  if (!health) {
    fill("workers", make("span", "muted", "In this process, with no workers"));
    return;
  }
  showTiming(health, 1000 / tickRate);
  const workers = health.workers ?? [];
  const roles = [...new Set(workers.map(({ role }) => role))];
  const groups = workers.length > maxCards ? roles.map((its) => workers.filter(({ role }) => role === its)) : workers.map((one) => [one]);
  fill("workers", ...groups.map(workerCard));
}

/** Takes away what says how the cluster is doing now, when that is not known. */
export function blankStrip() {
  element("timing").hidden = element("tick-chart").hidden = true;
  fill("workers");
}

/**
 * @param {Health} health
 * @param {number} periodMS
 */
function showTiming({ report, tickMS = [] }, periodMS) {
  if (!report) return;
  const median = tickMS.slice(-9).sort((a, b) => a - b)[Math.min(tickMS.length, 9) >> 1];
  fill("tick-time", `${median.toFixed(1)} ms`, make("span", "", ` of ${number(periodMS)}`));
  const chart = typed("tick-chart", HTMLCanvasElement);
  const parts = { snap: report.snap_ms, maps: report.maps_ms, reduce: report.reduce_ms, commit: report.commit_ms };
  chart.title = `The last tick: ${Object.entries(parts)
    .map(([name, ms]) => `${name} ${ms.toFixed(1)} ms`)
    .join(", ")}`;

  // The chart's full height is the tick period. A late tick is red.
  const pen = chart.getContext("2d", { willReadFrequently: true });
  if (!pen) return;
  const style = getComputedStyle(chart);
  const [field, good, bad] = ["--field", "--in-time", "--bad"].map((name) => style.getPropertyValue(name));
  pen.fillStyle = field;
  pen.fillRect(0, 0, chart.width, chart.height);
  tickMS.forEach((ms, i) => {
    const height = Math.max(2, Math.min(ms / periodMS, 1) * chart.height);
    pen.fillStyle = ms > periodMS ? bad : good;
    pen.fillRect(chart.width - (tickMS.length - i) * barWidth, chart.height - height, barWidth - 1, height);
  });
}

/** @param {Member[]} members  Of one role. */
function workerCard(members) {
  /** @param {"shardRate" | "mapRate" | "queryRate"} rate */
  const total = (rate) => number(Math.round(members.reduce((sum, member) => sum + member[rate], 0)));
  const [{ role, id }] = members;
  /** @type {Record<string, string>} */
  const work = {
    leader: "makes the ticks",
    standby: "follows the leader",
    propagator: `${total("shardRate")} shards/s, ${total("mapRate")} maps/s`,
    pathfinder: `${total("queryRate")} queries/s`,
  };
  const name = members.length > 1 ? `${members.length} ${role}s` : `${role} ${id.slice(-4)}`;
  const card = make("div", "worker", make("span", "", name), work[role] ?? "");
  card.classList.toggle("propagator", role === "propagator");
  card.title = members.map((member) => member.id).join("\n");
  return card;
}
