// Streams a patrol into the demo's town, and then asks how a runner gets past it
// and where the runner should hide. Usage: node main.js [NATS_URL [WORLD]]

import { Client } from "kehai";

const [url, name = "town"] = process.argv.slice(2);
const RUNNER = 2n ** 64n - 1n;

/**
 * @param {number} frame
 * @returns {import("kehai").Agent[]}
 */
function agentsAt(frame) {
  return [
    { id: RUNNER, at: [92, 0, 120], faction: "red", profile: "soldier" },
    { id: RUNNER - 1n, at: [100, 0, 110 + 1.5 * frame], faction: "blue", profile: "soldier" },
    { id: RUNNER - 2n, at: [112.25, 0, 130 - frame], faction: "blue", profile: "tank" },
  ];
}

const world = await Client.connect({ url, world: name });
try {
  let tick = 0;
  for (let frame = 0; frame <= 5; frame++) {
    const ack = await world.upsert(agentsAt(frame));
    if (ack.refused > 0) throw new Error(ack.errors[0].message);
    tick = ack.tick;
  }

  const asker = { agent: RUNNER, minTick: tick };
  const [path] = await world.path([{ ...asker, to: [140, 0, 120], avoid: "4 * threat(enemies)" }]);
  const [best] = await world.best([{ ...asker, formula: "threat(enemies)", radius: 20, lowest: true, count: 3, apart: 5 }]);
  const refusal = path.error ?? best.error;
  if (refusal) throw new Error(refusal.message);
  console.log(`the path is ${path.status}, and ${path.length.toFixed(1)} m long`);
  for (const spot of best.spots) console.log(`hide at ${spot.at.map((x) => x.toFixed(1)).join(", ")}`);
} finally {
  await world.close();
}
