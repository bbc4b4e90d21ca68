// Joins the parts of the page. Whatever the user does changes the subscription that
// the server is asked, and each frame that comes back changes what is shown.

import { colorFactions, colors } from "./colors.js";
import { Connection } from "./connection.js";
import { showDemo } from "./demo.js";
import { element, fill, input, number, typed } from "./dom.js";
import { FormulaPanel } from "./formula.js";
import { Legend, showKey } from "./legend.js";
import { QueryPanels } from "./queries.js";
import { Scene } from "./scene.js";
import { gateBox } from "./scenery.js";
import { Space } from "./space.js";
import { showStrip } from "./strip.js";
import { Tools } from "./tools.js";
import { Vector3 } from "./vendor/three.bundle.js";

/** @import { Frame, Gate, Header, SceneInfo, WorldInfo } from "./protocol.js" */

/** More gates than this go without their names. */
const maxGateLabels = 40;
/** A cluster's tick is called old after this long, and three tick periods. */
const oldTickMS = 2000;

export class App {
  #scene = new Scene(typed("scene", HTMLCanvasElement), element("labels"), () => this.#ask());
  #queries = new QueryPanels(() => this.#changed());
  #formula = new FormulaPanel(() => {
    this.#queries.showFormula();
    this.#changed();
  });
  #tools = new Tools(this.#scene, this.#queries, () => this.#changed());
  #legend = new Legend();
  #connection = new Connection(
    (frame) => this.#receive(frame),
    (why) => fill("notice", why),
  );
  /** @type {Space | null} */
  #space = null;
  /** @type {WorldInfo | null} */
  #world = null;
  /** @type {Gate[]} */
  #gates = [];
  /** Why the server refused the formula. */
  #heatError = "";

  constructor() {
    for (const id of ["show-agents", "show-links", "show-gates", "show-obstacles", "show-solids", "mirror", "cut", "scale"]) {
      element(id).oninput = () => this.#changed();
    }
    this.#changed();
  }

  /** Follows anything that the user has done. */
  #changed() {
    const { scenery, ground, obstacles } = this.#scene;
    if (ground) ground.links.visible = input("show-links").checked;
    obstacles.group.visible = input("show-obstacles").checked;
    scenery.gates.visible = input("show-gates").checked;
    scenery.solids.visible = input("show-solids").checked;
    this.#scene.setMirrored(input("mirror").checked);
    this.#applyCut();
    this.#legend.update();
    this.#showPanels();
    this.#ask();
    this.#scene.draw();
  }

  /** The slider runs from just above the lowest ground to head height above the highest. Its end cuts nothing. */
  #applyCut() {
    if (!this.#space) return;
    const share = input("cut").valueAsNumber / Number(input("cut").max);
    const [low, high] = [this.#space.bounds.min.y + 0.1, this.#space.bounds.max.y + 2];
    const height = share < 1 ? low + share * (high - low) : null;
    this.#scene.setCut(height);
    fill("cut-value", height === null ? "none" : this.#space.formatHeight(height));
  }

  #ask() {
    this.#connection.ask({
      paused: this.#tools.paused,
      view: this.#space && this.#scene.view(),
      agents: input("show-agents").checked,
      formula: this.#queries.ownMap || this.#formula.formula,
      faction: this.#formula.faction,
      agent: this.#queries.agent,
      queries: this.#queries.queries(this.#formula.formula),
    });
  }

  /** @param {Frame} frame */
  async #receive(frame) {
    const { header } = frame;
    if (header.scene) this.#setLevel(frame, header.scene);
    if (header.world) this.#setWorld(header.world);
    const redraw = this.#updateScene(frame);
    this.#heatError = header.heat ? (header.heat.error ?? "") : this.#heatError;
    if (this.#connection.isCurrent(frame)) this.#formula.showError(this.#queries.ownMap ? "" : this.#heatError);
    this.#queries.setSelected(header.selected);
    this.#showPanels();
    showStrip(header, this.#world?.tickRate ?? 1);
    showDemo(this.#world?.controls ?? false, this.#gates, header.propagators ?? []);
    fill("notice", this.#noticeFor(header));
    this.#ask();
    // A hidden tab has no animation frames, and so is sent nothing.
    await (redraw ? this.#scene.draw() : new Promise(requestAnimationFrame));
  }

  /**
   * @param {Frame} frame
   * @param {SceneInfo} info
   */
  #setLevel(frame, info) {
    const before = this.#space?.info;
    const space = new Space(info);
    this.#space = this.#tools.space = space;
    this.#scene.setLevel(frame, space);
    this.#queries.answers = {};
    // After a reconnection, or a small edit of the level, the user's view and picks still hold.
    if (!before || !space.resembles(before)) {
      // Z-up levels in metres come from right-handed tools, and those in centimetres from Unreal.
      input("mirror").checked = info.up === "z" && info.metre === 1;
      input("show-solids").checked = !info.indoors;
      this.#scene.rig.fit(space.bounds);
      this.#queries.setSpace(space);
      this.#queries.clear();
    }
    input("show-solids").disabled = this.#scene.scenery.solids.children.length === 0;
    if (this.#scene.ground) this.#scene.ground.links.visible = input("show-links").checked;
  }

  /** @param {WorldInfo} world */
  #setWorld(world) {
    this.#world = world;
    document.title = `${world.name} · Kehai`;
    fill("world", world.name);
    this.#scene.agents.setFactions(colorFactions(world.factions));
    this.#queries.setWorld(world);
    this.#formula.setWorld(world);
  }

  /**
   * Reports whether the picture has changed.
   * @param {Frame} frame
   */
  #updateScene(frame) {
    const { gates, heat, shownAgents, answers } = frame.header;
    const [scene, space] = [this.#scene, this.#space];
    if (!space) return false;
    if (gates) {
      this.#gates = gates;
      scene.scenery.setGates(gates, space);
    }
    if (answers) {
      this.#queries.answers = answers;
      scene.scenery.setPaths(answers, space);
    }
    if (shownAgents) scene.agents.update(frame, shownAgents);
    const [ground, obstacles] = [scene.ground?.update(frame), scene.obstacles.update(frame)];
    const rescaled = heat && this.#legend.update(heat);
    return Boolean(gates || answers || shownAgents || rescaled || ground || obstacles);
  }

  #showPanels() {
    this.#tools.show();
    element("faction").toggleAttribute("disabled", this.#queries.agent !== null); // an agent reads for its own
    const [space, { agents, scenery, ground }] = [this.#space, this.#scene];
    if (!space || !ground || !this.#world) return;
    input("show-links").disabled = ground.linkKinds.length === 0;
    const named = scenery.gates.visible && this.#gates.length <= maxGateLabels ? this.#gates : [];
    const gateLabels = named.map((gate) => {
      const box = gateBox(gate, space);
      const at = box.getCenter(new Vector3()).setY(box.max.y);
      return gate.shut ? { at, text: `${gate.name}: shut`, color: colors.shut } : { at, text: gate.name, color: colors.open };
    });
    this.#scene.setLabels([...gateLabels, ...this.#queries.show(space)]);
    showKey(this.#world, agents.profiles, ground.links.visible ? ground.linkKinds : []);
    const sampled = agents.shown < agents.inView;
    const tooSolid = space.info.solids > 0 && scenery.solids.children.length === 0;
    fill(
      "view-note",
      sampled ? `Showing ${number(agents.shown)} of the ${number(agents.inView)} agents in view. ` : "",
      tooSolid ? `The geometry's ${number(space.info.solids)} triangles are too many to show.` : "",
    );
  }

  /** @param {Header} header */
  #noticeFor(header) {
    if (header.waiting) return "Waiting for the world's first tick…";
    if (this.#tools.paused) return `Paused at tick ${header.tick}. The world goes on.`;
    const old = header.health && header.ageMS > oldTickMS + 3000 / (this.#world?.tickRate ?? 1);
    return old ? `No new tick for ${Math.round(header.ageMS / 1000)} s.` : "";
  }
}
