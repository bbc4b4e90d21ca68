// The socket to the server, which reconnects by itself, and the demo's controls.

import { Frame } from "./protocol.js";

/** @import { Point, Subscription } from "./protocol.js" */

const firstRetryMS = 250;
const lastRetryMS = 4000;

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Subscription | null} */
  #subscription = null;
  #serial = 0;
  #retryMS = firstRetryMS;
  #onFrame;
  #onLost;

  /**
   * @param {(frame: Frame) => Promise<void>} onFrame  The server sends no other frame until this has settled.
   * @param {(why: string) => void} onLost
   */
  constructor(onFrame, onLost) {
    this.#onFrame = onFrame;
    this.#onLost = onLost;
    this.#open();
  }

  /**
   * Replaces the subscription, if it differs from the last.
   * @param {Subscription} subscription
   */
  ask(subscription) {
    if (JSON.stringify(subscription) !== JSON.stringify(this.#subscription)) {
      this.#subscription = subscription;
      this.#serial++;
      this.#sendSubscription();
    }
  }

  /**
   * Reports whether a frame answers the newest subscription.
   * @param {Frame} frame
   */
  isCurrent(frame) {
    return frame.header.serial === this.#serial;
  }

  #sendSubscription() {
    if (this.#subscription && this.#socket?.readyState === WebSocket.OPEN) {
      this.#socket.send(JSON.stringify({ subscription: { ...this.#subscription, serial: this.#serial } }));
    }
  }

  #open() {
    const url = new URL("live", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url);
    const ready = () => {
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ drawn: true }));
    };
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#sendSubscription();
      ready();
    };
    socket.onmessage = (event) => {
      this.#retryMS = firstRetryMS;
      this.#onFrame(new Frame(event.data)).finally(ready);
    };
    socket.onclose = (event) => {
      this.#onLost(event.reason || "The server is not answering. Reconnecting…");
      setTimeout(() => this.#open(), this.#retryMS);
      this.#retryMS = Math.min(2 * this.#retryMS, lastRetryMS);
    };
  }
}

/** @typedef {{threat: Point} | {gate: string, shut: boolean} | {propagator: number, running: boolean}} Control */

/**
 * Works one of the demo's controls, and returns why that failed, or "".
 * @param {Control} control
 */
export async function sendControl(control) {
  try {
    const response = await fetch("control", { method: "POST", body: JSON.stringify(control) });
    return await response.text();
  } catch {
    return "The server is not answering.";
  }
}
