// Starts the page.

import { App } from "./app.js";
import { fill } from "./dom.js";

try {
  new App();
} catch (error) {
  fill("notice", `The viewer could not start. It needs WebGL 2. (${error})`);
  throw error;
}
