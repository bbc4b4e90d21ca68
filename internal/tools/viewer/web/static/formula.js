// The Heat panel: the formula, its menu of layers and maps, and who reads it.

import { fill, make, offer, select, typed } from "./dom.js";

/** @import { WorldInfo } from "./protocol.js" */

/** A formula is sent once typing has paused for this long. */
const typingPauseMS = 200;
/** The menu's value for a route is this and its name. Any other is a formula. */
const routeMark = "route:";
/** And this is what it shows while the heat is an agent's own map. */
const ownMark = "own:";

export class FormulaPanel {
  /** The formula as it was last sent. */
  formula = "";
  #field = typed("formula", HTMLTextAreaElement);
  #timer = 0;
  /** @type {WorldInfo | null} */
  #world = null;
  /** The route whose formula is shown, and is followed through edits of the world file, or "". */
  #route = "";
  #aside = false;
  #onChange;

  /**
   * @param {(byUser: boolean) => void} onChange
   * @param {() => void} onFaction  Called when the user chooses one.
   */
  constructor(onChange, onFaction) {
    this.#onChange = onChange;
    this.#field.oninput = () => {
      this.#route = "";
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#commit(), typingPauseMS);
    };
    this.#field.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.#commit();
    };
    select("preset").onchange = () => {
      const { value } = select("preset");
      this.#route = value.startsWith(routeMark) ? value.slice(routeMark.length) : "";
      this.#set(value);
      this.#commit();
    };
    select("faction").onchange = onFaction;
  }

  get faction() {
    return select("faction").value;
  }

  set faction(name) {
    select("faction").value = name;
  }

  /** @param {string} formula  Unless a route's is shown. */
  #set(formula) {
    const avoided = this.#world?.routes.find(({ name }) => name === this.#route)?.formula.trim();
    if (!avoided) this.#route = "";
    this.#field.value = avoided || formula;
  }

  #commit(byUser = true) {
    this.formula = this.#field.value.trim();
    this.#showChoice();
    this.#onChange(byUser);
  }

  #showChoice() {
    const menu = select("preset");
    menu.value = this.#aside ? ownMark : this.#route ? routeMark + this.#route : this.formula;
    if (menu.selectedIndex < 0) menu.value = "";
  }

  /** @param {boolean} aside  Whether the heat is an agent's own map, and not the formula. */
  setAside(aside) {
    if (aside === this.#aside) return;
    this.#aside = aside;
    this.#field.classList.toggle("muted", aside);
    this.#showChoice();
  }

  /** @param {WorldInfo} world */
  setWorld(world) {
    if (world.name !== this.#world?.name) this.#field.value = this.#route = "";
    this.#world = world;
    /** @type {(label: string, options: HTMLOptionElement[]) => HTMLElement[]} */
    const group = (label, options) => (options.length > 0 ? [Object.assign(make("optgroup", "", ...options), { label })] : []);
    const layers = world.kinds.flatMap((kind) => {
      const formulas = ["all", "enemies", "allies", ...world.factions].map((who) => `${kind}(${who})`);
      return group(
        kind,
        formulas.map((formula) => new Option(formula, formula)),
      );
    });
    const avoiding = world.routes.filter((route) => route.formula);
    fill(
      "preset",
      new Option("a typed formula", ""),
      Object.assign(new Option("the agent's own map", ownMark), { hidden: true, disabled: true }),
      ...group(
        "Named maps",
        world.maps.map((map) => new Option(map.name, map.name)),
      ),
      ...group(
        "Routes",
        avoiding.map((route) => new Option(`what ${route.name} avoids`, routeMark + route.name)),
      ),
      ...layers,
    );
    offer(
      "faction",
      world.factions.map((name) => [name, name]),
    );
    const kind = world.kinds.includes("threat") ? "threat" : world.kinds[0];
    this.#set(this.#field.value || (kind ? `${kind}(all)` : ""));
    this.#commit(false);
  }

  /**
   * Shows why the formula was refused, with the column that the message names.
   * @param {string} message  Empty if it was not.
   */
  showError(message) {
    this.#field.ariaInvalid = String(message !== "");
    const column = Number(/\bcolumn (\d+)/.exec(message)?.[1]);
    const letters = [...this.formula, " "];
    if (!(column <= letters.length)) {
      fill("formula-error", message);
      return;
    }
    const context = 16;
    const before = letters.slice(Math.max(0, column - 1 - context), column - 1).join("");
    const after = letters.slice(column, column + context).join("");
    const letter = letters[column - 1].trim() || "\u00a0";
    fill("formula-error", make("code", "", before, make("mark", "", letter), after), message.replace(/^formula: /, ""));
  }
}
