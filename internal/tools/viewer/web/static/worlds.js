// The menus of worlds and instances. The choice is kept in the page's address, after the #.

import { count, element, fill, input, offer, same, select } from "./dom.js";

/** @import { Address, Listing } from "./protocol.js" */

/** The menus are filled again this often, or less if listing takes the server long. */
const listEveryMS = 2000;
const listTimeoutMS = 10000;

export class WorldMenus {
  /** Its world is "" until the server has said which is its home. @type {Address} */
  address = chosenAddress();
  /** @type {Listing} */
  #listing = { worlds: [], instances: [], total: 0 };
  #timer = 0;

  /** @param {() => void} onSwitch */
  constructor(onSwitch) {
    /** @param {Address} address */
    const choose = ({ world, instance }) => {
      location.hash = String(new URLSearchParams(instance ? { world, instance } : { world }));
    };
    select("world").onchange = () => choose({ world: select("world").value, instance: "" });
    select("instance").onchange = () => choose({ ...this.address, instance: select("instance").value });
    element("instance-prefix").oninput = () => this.#list();
    window.onhashchange = () => {
      const { world } = this.address;
      this.address = chosenAddress();
      if (this.address.world !== world) {
        this.#listing = { ...this.#listing, instances: [], total: 0 };
        input("instance-prefix").value = "";
      }
      this.#show();
      this.#list();
      onSwitch();
    };
    this.#list();
  }

  /**
   * Reports whether the server's home is another than it was before the page reconnected.
   * @param {Address} address  The one that the server shows.
   */
  confirm(address) {
    if (same(address, this.address)) return false;
    const known = this.address.world !== "";
    this.address = address;
    this.#show();
    return known;
  }

  async #list() {
    clearTimeout(this.#timer);
    const question = () => String(new URLSearchParams({ world: chosenAddress().world, prefix: input("instance-prefix").value.trim() }));
    const asked = question();
    try {
      const response = !document.hidden && (await fetch(`worlds?${asked}`, { signal: AbortSignal.timeout(listTimeoutMS) }));
      const listing = response && (await response.json());
      if (listing && asked === question()) this.#listing = listing;
    } catch {
      // The page says by now that the server is gone.
    }
    this.#show();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#list(), Math.max(listEveryMS, this.#listing.restMS ?? 0));
  }

  #show() {
    const [{ world, instance }, { worlds, instances, total, error }] = [this.address, this.#listing];
    /** @type {(names: string[], chosen: string) => [string, string][]} */
    const choices = (names, chosen) => (names.includes(chosen) || !chosen ? names : [chosen, ...names]).map((name) => [name, name]);
    const ids = instances.map(({ id }) => id);
    offer("world", choices(worlds, world));
    offer("instance", [["", error ? "instances unknown" : "no instance"], ...choices(ids, instance)]);
    select("world").value = world;
    select("instance").value = instance;
    const filtered = input("instance-prefix").value !== "";
    element("instance").title = error ?? "";
    element("instance").hidden = total === 0 && !instance && !filtered;
    element("finder").hidden = total === instances.length && !filtered;
    fill("finder-count", `The menu has ${instances.length} of ${count(total, "instance")}`);
    document.title = [instance, world, "Kehai"].filter(Boolean).join(" · ");
  }
}

/** @returns {Address} */
function chosenAddress() {
  const chosen = new URLSearchParams(location.hash.slice(1));
  return { world: chosen.get("world") ?? "", instance: chosen.get("instance") ?? "" };
}
