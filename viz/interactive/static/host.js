// Starts a hosted widget's module (hosted.py), and looks after the dashboard round it.
import { element, whenOnPage } from "./dom.js";

const STOPPED = "The kernel has stopped or restarted, so this is the last view. Run the cell again to go on.";

export default {
  async render({ model, el }) {
    try {
      const state = await model.widget_manager.get_model(model.get("owner"));
      const widget = await importWidget(state.get("_esm"));
      await widget.initialize?.({ model: state });
      const area = el.appendChild(element("div", ""));
      await whenOnPage(area); // a chart measures its room when it is drawn
      const remove = await widget.render({ model: state, el: area });
      area.classList.add("ragcn-started");
      const outermost = el.closest(".ragcn-live") ?? el.closest(".ragcn-dashboard") ?? el.parentElement;
      const cleanups = [remove, keepKeys(outermost), watchKernel(state, () => sayStopped(outermost))];
      return () => cleanups.forEach((cleanup) => cleanup());
    } catch (error) {
      el.replaceChildren(element("div", "notice", `This could not be drawn (${error.message}). Run the cell again.`));
      throw error;
    }
  },
};

async function importWidget(source) {
  const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const { default: widget } = await import(address);
  URL.revokeObjectURL(address);
  return typeof widget === "function" ? widget() : widget;
}

// To Jupyter, "a" adds a cell and "d d" deletes one. It still gets Ctrl-S, Shift-Enter and the like.
// Notebook 7 takes keys on their way down from the document, so the choice is made earlier still, on the window.
function keepKeys(root) {
  const choose = (event) => {
    const forJupyter = event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter");
    // The mark counts only on the focused element itself.
    if (root.contains(event.target)) event.target.toggleAttribute("data-lm-suppress-shortcuts", !forJupyter);
  };
  root.tabIndex = -1;
  addEventListener("keydown", choose, true);
  return () => removeEventListener("keydown", choose, true);
}

// The widget manager reports a restart. Only the kernel's own connection reports a crash or a shutdown.
function watchKernel(state, onStop) {
  const { kernel } = state.widget_manager;
  const check = () => {
    if (!state.comm_live || kernel?.isDisposed || ["dead", "autorestarting"].includes(kernel?.status)) onStop();
  };
  const signals = kernel?.statusChanged ? [kernel.statusChanged, kernel.disposed] : [];
  state.on("comm_live_update", check);
  for (const signal of signals) signal.connect(check);
  check();
  return () => {
    state.off("comm_live_update", check);
    for (const signal of signals) signal.disconnect(check);
  };
}

function sayStopped(root) {
  if (root.classList.contains("ragcn-stopped")) return;
  root.classList.add("ragcn-stopped");
  root.append(Object.assign(element("div", "notice", STOPPED), { role: "alert" }));
}
