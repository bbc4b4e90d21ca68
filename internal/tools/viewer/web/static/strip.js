// The strip along the bottom: the tick, its time, and the workers.

import { element, fill, make, number, typed } from "./dom.js";

/** @import { Header, Health, Member } from "./protocol.js" */

const barWidth = 4;

/**
 * @param {Header} header
 * @param {number} tickRate
 */
export function showStrip(header, tickRate) {
  fill("tick", header.waiting ? "–" : String(header.tick));
  fill("agents", number(header.agents), header.offMesh > 0 ? make("span", "", ` ${number(header.offMesh)} off the mesh`) : "");
  const { health } = header;
  element("timing").hidden = element("tick-chart").hidden = !health?.report;
  if (!health) {
    fill("workers", make("span", "muted", "In this process, with no workers"));
    return;
  }
  showTiming(health, 1000 / tickRate);
  fill("workers", ...(health.error ? [make("span", "error", `No status: ${health.error}`)] : (health.workers ?? []).map(workerCard)));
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
  const [field, good, bad] = ["--field", "--good", "--bad"].map((name) => style.getPropertyValue(name));
  pen.fillStyle = field;
  pen.fillRect(0, 0, chart.width, chart.height);
  tickMS.forEach((ms, i) => {
    const height = Math.max(2, Math.min(ms / periodMS, 1) * chart.height);
    pen.fillStyle = ms > periodMS ? bad : good;
    pen.fillRect(chart.width - (tickMS.length - i) * barWidth, chart.height - height, barWidth - 1, height);
  });
}

/** @param {Member} worker */
function workerCard(worker) {
  /** @param {number} rate */
  const whole = (rate) => number(Math.round(rate));
  /** @type {Record<string, string>} */
  const work = {
    leader: "makes the ticks",
    standby: "follows the leader",
    propagator: `${worker.shardRate.toFixed(1)} shards/s, ${whole(worker.mapRate)} maps/s`,
    pathfinder: `${whole(worker.queryRate)} queries/s`,
  };
  const card = make("div", "worker", make("span", "", `${worker.role} ${worker.id.split("-").at(-1)}`), work[worker.role] ?? "");
  card.classList.toggle("propagator", worker.role === "propagator");
  card.title = worker.id;
  return card;
}
