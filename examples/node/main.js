// Streams a patrol into the demo's town, and then asks how a runner gets past it
// and where the runner should hide. Usage: node main.js [NATS_URL [WORLD]]

import { Kehai, KehaiError } from "./kehai.js";

const [servers = "nats://127.0.0.1:4222", world = "town"] = process.argv.slice(2);
const RUNNER = 2n ** 64n - 1n;

/**
 * @param {number} frame
 * @returns {import("./kehai.js").Agent[]}
 */
function agentsAt(frame) {
  return [
    { id: RUNNER, at: [92, 0, 120], faction: "red", profile: "soldier" },
    { id: RUNNER - 1n, at: [100, 0, 110 + 1.5 * frame], faction: "blue", profile: "soldier" },
    { id: RUNNER - 2n, at: [112.25, 0, 130 - frame], faction: "blue", profile: "tank" },
  ];
}

const kehai = await Kehai.connect(world, { servers });
try {
  let tick = 0;
  for (let frame = 0; frame <= 5; frame++) {
    const ack = await kehai.upsert(agentsAt(frame));
    if (ack.refused.length > 0) throw new KehaiError(ack.refused[0]);
    tick = ack.tick;
  }

  const asker = { agent: RUNNER, min_tick: tick };
  const [path] = await kehai.path([{ ...asker, to: [140, 0, 120], avoid: "4 * threat(enemies)" }]);
  const [best] = await kehai.best([{ ...asker, formula: "threat(enemies)", radius: 20, lowest: true, count: 3, apart: 5 }]);
  const refusal = path.error ?? best.error;
  if (refusal) throw new KehaiError(refusal);
  console.log(JSON.stringify({ path, best }));
} finally {
  await kehai.close();
}
