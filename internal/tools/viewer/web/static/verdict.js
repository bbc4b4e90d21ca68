// Says whether what the page shows is the world as it is: in a word on the strip, in full over the scene, and in
// the page's colours. The states are "well", "unsure", "troubled", "stale" and "lost". The last two fade the picture.

import { element, fill, make } from "./dom.js";
import { blankStrip } from "./strip.js";

/** @import { Header } from "./protocol.js" */

/** The page says so if the next frame is further off than this. */
const slowMS = 2500;

export class Verdict {
  /** The tick that the user paused at. @type {{tick: number, lineage: string} | null} */
  #held = null;
  /** Says that it was lost, until the user resumes. */
  #swapped = "";
  #onRecovery;

  /** @param {() => void} onRecovery  Called when trouble has ended. */
  constructor(onRecovery) {
    this.#onRecovery = onRecovery;
  }

  /**
   * @param {string} word
   * @param {string} why
   */
  showLost(word, why) {
    this.#setState("lost", word);
    fill("notice", why);
    element("troubles").hidden = true;
    blankStrip();
  }

  /**
   * @param {Header} header
   * @param {boolean} paused  Whether the frame answers a pause.
   */
  show(header, paused) {
    const { health, waiting } = header;
    const troubles = health?.troubles ?? [];
    const stale = troubles.some((trouble) => trouble.stale);
    const titles = [...new Set(troubles.map(({ title }) => title))];
    element("troubles").hidden = troubles.length === 0;
    fill("trouble-titles", titles.join(" · "));
    fill("trouble-texts", ...troubles.map(({ text }) => make("p", "", text)));

    if (troubles.length > 0) this.#setState(stale && !paused ? "stale" : "troubled", titles[0]);
    else if (waiting) this.#setState("unsure", "Waiting");
    else if (paused) this.#setState(health?.checked ? "well" : "unsure", "Paused");
    else if (!health) this.#setState("unsure", "From files");
    else if (!health.checked) this.#setState("unsure", "Checking");
    else this.#setState("well", header.still ? "At rest" : "Live");

    const pause = this.#describePause(header, paused && !waiting);
    fill(
      "notice",
      waiting && !stale ? "Waiting for the world's first tick…" : pause,
      pause && health && !stale ? " The world goes on." : "",
      !pause && header.nextMS > slowMS
        ? `This picture took long to make, so the next comes in about ${Math.round(header.nextMS / 1000)} s.`
        : "",
    );
  }

  /**
   * @param {Header} header
   * @param {boolean} paused
   */
  #describePause({ tick, lineage }, paused) {
    if (!paused) return "";
    if (this.#held && (this.#held.tick !== tick || this.#held.lineage !== lineage)) {
      this.#swapped = `Tick ${this.#held.tick}, which you held, was lost with the connection. `;
    }
    this.#held = { tick, lineage };
    return `${this.#swapped}Paused at tick ${tick}.`;
  }

  /** Forgets the tick that was held. */
  resume() {
    [this.#held, this.#swapped] = [null, ""];
  }

  /**
   * @param {string} state
   * @param {string} word
   */
  #setState(state, word) {
    const { dataset } = document.body;
    if (state === "well" && dataset.state !== "well") this.#onRecovery();
    if (dataset.state !== state) dataset.state = state;
    fill("verdict", word);
  }
}
