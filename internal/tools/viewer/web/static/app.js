// Joins the parts of the page. Whatever the user does changes the subscription that
// the server is asked, and each frame that comes back changes what is shown.

import { Builder } from "./builder.js";
import { colorFactions } from "./colors.js";
import { Connection } from "./connection.js";
import { Controls } from "./controls.js";
import { count, element, fill, input, make, number, same, typed } from "./dom.js";
import { FormulaPanel } from "./formula.js";
import { Legend, showKey } from "./legend.js";
import { keepUp } from "./panels.js";
import { QueryPanels } from "./queries.js";
import { Scene } from "./scene.js";
import { Space } from "./space.js";
import { Squad } from "./squad.js";
import { showStrip } from "./strip.js";
import { Tools } from "./tools.js";
import { Verdict } from "./verdict.js";
import { WorldMenus } from "./worlds.js";

/** @import { Frame, GateSwitch, SceneInfo, Subscription, WorldInfo } from "./protocol.js" */
/** @import { Stroke } from "./strokes.js" */

export class App {
  #scene = new Scene(typed("scene", HTMLCanvasElement), element("labels"), () => this.#ask());
  #worlds = new WorldMenus(() => this.#switch());
  #controls = new Controls({ address: () => this.#worlds.address, paused: () => this.#tools.paused, refresh: () => this.#ask(true) });
  #queries = new QueryPanels(() => this.#changed());
  #squad = new Squad(this.#controls, () => this.#changed());
  #builder = new Builder(this.#controls, () => this.#changed());
  #formula = new FormulaPanel(
    (byUser) => {
      if (byUser) this.#queries.showFormula();
      this.#changed();
    },
    () => this.#queries.chooseAgent(null), // an agent reads for its own faction
  );
  /** @type {Tools} */
  #tools = new Tools(
    { scene: this.#scene, controls: this.#controls, queries: this.#queries, squad: this.#squad, builder: this.#builder },
    () => this.#changed(),
  );
  #legend = new Legend();
  #verdict = new Verdict(() => this.#controls.forgetFailure());
  #connection = new Connection(
    (frame, answered) => this.#receive(frame, answered),
    (why) => this.#verdict.showLost("Not live", why),
  );
  /** That of the last level, even if the page has left it. @type {Space | null} */
  #space = null;
  /** Null until the address that is chosen has sent a tick. @type {WorldInfo | null} */
  #world = null;
  /** What the last frame answered. @type {Subscription | undefined} */
  #answered;
  /** @type {GateSwitch[]} */
  #switches = [];
  /** @type {Stroke[]} */
  #picks = [];
  /** Why the server refused the formula. */
  #heatError = "";

  constructor() {
    for (const field of document.querySelectorAll(".checks input, #cut, #scale")) field.addEventListener("input", () => this.#changed());
    this.#switch();
  }

  /** Goes to the address that is chosen, and leaves nothing of the last on the page. The camera and the formula stay if they fit. */
  #switch() {
    this.#tools.paused = false;
    this.#tools.clear();
    this.#blank();
    this.#verdict.showLost("Connecting", "Connecting…");
    this.#changed();
    this.#connection.open(this.#worlds.address);
  }

  /** Takes away all that came from a tick. */
  #blank() {
    [this.#world, this.#switches, this.#tools.aim.space] = [null, [], null];
    this.#scene.blank();
    this.#legend.update(null);
    this.#controls.showSwitches([], []);
    for (const id of ["key", "view-note", "tick", "agents"]) fill(id);
  }

  /** Follows anything that the user has done. */
  #changed() {
    const { scenery, ground, obstacles } = this.#scene;
    if (ground) ground.links.visible = input("show-links").checked;
    obstacles.group.visible = scenery.patches.visible = input("show-obstacles").checked;
    scenery.gates.visible = input("show-gates").checked;
    scenery.solids.visible = input("show-solids").checked;
    if (!this.#tools.paused) this.#verdict.resume();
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

  /** @returns {Subscription} */
  #subscription() {
    return {
      paused: this.#tools.paused,
      view: this.#space && this.#scene.view(),
      agents: input("show-agents").checked,
      movers: input("show-agents").checked && input("show-movers").checked,
      squad: this.#squad.agents,
      obstacle: this.#builder.name,
      formula: this.#queries.ownMap || this.#formula.formula,
      faction: this.#formula.faction,
      agent: this.#queries.agent,
      queries: this.#queries.queries(this.#formula.formula),
    };
  }

  #ask(anyway = false) {
    this.#connection.ask(this.#subscription(), anyway);
  }

  /**
   * @param {Frame} frame
   * @param {Subscription | undefined} asked
   */
  async #receive(frame, asked) {
    const { header } = frame;
    // A server that has come back with no tick answers nothing, and what the page has from before is no longer true.
    const answered = header.waiting ? undefined : asked;
    if (header.waiting && this.#world) this.#blank();
    const paused = Boolean(answered?.paused) && this.#tools.paused;
    this.#answered = answered;
    if (this.#worlds.confirm(header.address)) this.#tools.clear();
    if (header.scene) this.#setLevel(frame, header.scene);
    if (header.world) this.#setWorld(header.world);
    const redraw = this.#updateScene(frame, paused);
    this.#heatError = header.heat ? (header.heat.error ?? "") : this.#heatError;
    if (answered?.formula === this.#subscription().formula) this.#formula.showError(this.#queries.ownMap ? "" : this.#heatError);
    const found = this.#queries.receive(answered, header.answers, header.selected);
    const { selected } = this.#queries;
    if (selected) this.#formula.faction = selected.faction;
    if (selected && found && this.#space) this.#scene.reveal(this.#space.toScene(selected.at));
    this.#builder.receive(header, answered?.obstacle);
    this.#switches = header.switches ?? this.#switches;
    this.#controls.showSwitches(this.#switches, header.propagators ?? []);
    this.#verdict.show(header, paused);
    showStrip(header, this.#world?.tickRate ?? 1);
    if (same(answered?.view, this.#subscription().view)) this.#tools.finishClick();
    this.#showPanels();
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
    this.#space = this.#tools.aim.space = space;
    this.#scene.setLevel(frame, space);
    // After a reconnection, or a small edit of the level, the user's view and picks still hold.
    if (!before || !space.resembles(before)) {
      // Z-up levels in metres come from right-handed tools, and those in centimetres from Unreal.
      input("mirror").checked = info.up === "z" && info.metre === 1;
      input("show-solids").checked = !info.indoors;
      input("cut").value = input("cut").max;
      this.#scene.rig.fit(space.bounds);
      for (const unit of document.querySelectorAll(".unit")) unit.textContent = space.unit;
      for (const field of document.querySelectorAll("input")) {
        if (field.dataset.metres) field.valueAsNumber = Number((Number(field.dataset.metres) * info.metre).toPrecision(3));
      }
      this.#tools.clear();
    }
    input("show-solids").disabled = this.#scene.scenery.solids.children.length === 0;
  }

  /** @param {WorldInfo} world */
  #setWorld(world) {
    this.#world = world;
    this.#controls.editable = world.editable;
    this.#scene.movers.colors = colorFactions(world.factions);
    this.#scene.agents.setFactions(this.#scene.movers.colors);
    for (const part of [this.#tools, this.#queries, this.#squad, this.#formula]) part.setWorld(world);
  }

  /**
   * Reports whether the picture has changed.
   * @param {Frame} frame
   * @param {boolean} paused
   */
  #updateScene(frame, paused) {
    const { heat, shownAgents, movers } = frame.header;
    const [scene, space] = [this.#scene, this.#space];
    if (!space) return false;
    if (shownAgents) scene.agents.update(frame, shownAgents);
    if (movers) scene.movers.update(frame, movers);
    const changes = [
      scene.scenery.update(frame, space),
      scene.ground?.update(frame),
      scene.obstacles.update(frame),
      scene.tiles.update(frame, paused, input("show-tiles").checked),
      heat && this.#legend.update(heat),
    ];
    return [shownAgents, movers, ...changes].some(Boolean);
  }

  #showPanels() {
    this.#tools.show();
    this.#formula.setAside(this.#queries.ownMap !== "");
    const [space, scene, asked, { tool }] = [this.#space, this.#scene, this.#subscription(), this.#tools];
    if (!space) return;
    const { labels, strokes } = this.#queries.show(space, asked);
    const picks = [...strokes, ...this.#builder.show(tool === "obstacle", space)];
    this.#squad.show(tool === "order", same(this.#answered?.squad, asked.squad) ? scene.movers.info : null);
    keepUp(same({ ...this.#answered, view: null }, { ...asked, view: null }));
    if (!same(picks, this.#picks)) {
      this.#picks = picks;
      scene.picks.set(picks);
      scene.draw();
    }
    if (!scene.ground || !this.#world) return;
    input("show-links").disabled = scene.ground.linkKinds.length === 0;
    scene.setLabels([...scene.scenery.labels(space), ...labels]);
    const marks = {
      goals: scene.movers.info.movers.some(({ goal }) => goal),
      tiles: input("show-tiles").checked && scene.tiles.last !== null,
    };
    showKey(this.#world, scene.agents.profiles, scene.ground.links.visible ? scene.ground.linkKinds : [], marks);
    fill("view-note", ...this.#notes(space).map((note) => make("p", "", note)));
  }

  /**
   * Returns what the picture leaves out, or does not say by itself.
   * @param {Space} space
   */
  #notes(space) {
    const { agents, movers, tiles, scenery } = this.#scene;
    const { sampled, underWay } = movers.info;
    return [
      agents.shown < agents.inView && `Showing ${number(agents.shown)} of the ${number(agents.inView)} agents in view.`,
      underWay > 0 && `Paths of ${sampled} of the ${count(underWay, "mover")} under way in view.`,
      tiles.last && `${count(tiles.last.count, "tile")} changed by tick ${tiles.last.tick}.`,
      space.info.solids > 0 &&
        scenery.solids.children.length === 0 &&
        `The geometry's ${number(space.info.solids)} triangles are too many to show.`,
    ].filter((note) => typeof note === "string");
  }
}
