// The socket to the server. It reconnects by itself, and notices a server that has stopped answering.

import { same } from "./dom.js";
import { Frame } from "./protocol.js";

/** @import { Address, Subscription } from "./protocol.js" */

const firstRetryMS = 250;
const lastRetryMS = 4000;
/** A frame is overdue this long after the server said that it would come. After giveUpMS another socket is tried. */
const graceMS = 1500;
const giveUpMS = 30000;

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  /** The subscriptions that a frame may yet answer, by serial. The last is the newest. @type {Map<number, Subscription>} */
  #asked = new Map();
  #serial = 0;
  #retryMS = firstRetryMS;
  /** For the next try, or for the frame that is awaited. */
  #timer = 0;
  /** Whether the server asks for a token that the page lacks. One that is made up changes with each start. */
  #lockedOut = false;
  #onFrame;
  #onLost;

  /**
   * @param {(frame: Frame, answered: Subscription | undefined) => Promise<void>} onFrame  The server sends no other frame until this has settled.
   * @param {(why: string) => void} onLost
   */
  constructor(onFrame, onLost) {
    this.#onFrame = onFrame;
    this.#onLost = onLost;
  }

  /**
   * Replaces the subscription, if it differs from the last.
   * @param {Subscription} subscription
   * @param {boolean} [anyway]  Asks for a frame even if it does not.
   */
  ask(subscription, anyway = false) {
    if (!anyway && same(subscription, this.#asked.get(this.#serial))) return;
    if (this.#socket?.readyState !== WebSocket.OPEN) this.#asked.clear();
    this.#asked.set(++this.#serial, subscription);
    this.#sendSubscription();
  }

  #sendSubscription() {
    if (this.#asked.size > 0 && this.#socket?.readyState === WebSocket.OPEN) {
      this.#socket.send(JSON.stringify({ subscription: { ...this.#asked.get(this.#serial), serial: this.#serial } }));
    }
  }

  /**
   * Leaves the socket that it has, for one to an address.
   * @param {Address} address
   */
  open(address) {
    clearTimeout(this.#timer);
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    const url = new URL(`live?${new URLSearchParams(address)}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url);
    let refusal = "";
    /** @param {number} [nextMS]  The first frame may take long, and until then the page shows nothing as live. */
    const ready = (nextMS) => {
      if (socket !== this.#socket || socket.readyState !== WebSocket.OPEN) return;
      socket.send(JSON.stringify({ drawn: true }));
      if (nextMS) this.#expect(address, performance.now(), nextMS + graceMS);
    };
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#sendSubscription();
      ready();
    };
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") {
        refusal = data;
        return;
      }
      clearTimeout(this.#timer);
      [this.#retryMS, this.#lockedOut] = [firstRetryMS, false];
      const frame = new Frame(data);
      for (const serial of this.#asked.keys()) if (serial < frame.header.serial) this.#asked.delete(serial);
      this.#onFrame(frame, this.#asked.get(frame.header.serial)).then(
        () => ready(frame.header.nextMS),
        (error) => {
          this.#onLost(`The page could not show a frame. Reload it. (${error})`);
          throw error;
        },
      );
    };
    socket.onclose = (event) => {
      clearTimeout(this.#timer);
      const absence = this.#lockedOut ? "The server has another token now. Open /?token=TOKEN." : "The server is gone. Reconnecting…";
      this.#onLost(refusal || event.reason || absence);
      this.#askWhy();
      this.#timer = setTimeout(() => this.open(address), this.#retryMS);
      this.#retryMS = Math.min(2 * this.#retryMS, lastRetryMS);
    };
  }

  /** A script cannot read the status of a refused handshake, but can that of a page. */
  async #askWhy() {
    const response = await fetch(".", { method: "HEAD", signal: AbortSignal.timeout(lastRetryMS) }).catch(() => null);
    this.#lockedOut = response?.status === 401;
  }

  /**
   * @param {Address} address
   * @param {number} since
   * @param {number} patienceMS
   */
  #expect(address, since, patienceMS) {
    this.#timer = setTimeout(() => {
      const waitedMS = performance.now() - since;
      this.#onLost(`The server has not answered for ${Math.round(waitedMS / 1000)} s.`);
      if (waitedMS > giveUpMS) this.open(address);
      else this.#expect(address, since, 1000);
    }, patienceMS);
  }
}
