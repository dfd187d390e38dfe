// The player in a notebook.
import { createPlayer } from "./player.js";

export default {
  render: ({ model, el }) => createPlayer(el, model, (question) => model.send(question)),
};
