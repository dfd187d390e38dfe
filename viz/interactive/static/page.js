// The player in a page of its own, with a plain object where the kernel would be.
import { element, slider } from "./dom.js";
import { createPlayer } from "./player.js";

const decode = (text) => new DataView(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
const values = JSON.parse(document.getElementById("ragcn-data").textContent, (_, value) =>
  value?.base64 === undefined ? value : decode(value.base64),
);
const events = new EventTarget();
const pageModel = {
  get: (name) => values[name],
  set(name, value) {
    values[name] = value;
    events.dispatchEvent(new Event(`change:${name}`));
  },
  save_changes() {},
  on: (name, listener) => events.addEventListener(name, listener),
};

const readout = element("span", "counter", values.threshold.toFixed(2));
const threshold = slider("Threshold", 1, 0.01, (value) => {
  readout.textContent = value.toFixed(2);
  pageModel.set("threshold", value);
});
threshold.value = values.threshold;
const main = document.querySelector("main");
main.append(element("label", "threshold", "Threshold", threshold, readout));
createPlayer(main, pageModel, null);
