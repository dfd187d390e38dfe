// Elements are built, never parsed from markup, so users' text stays text.

export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes.replace(/\S+/g, "ragcn-$&");
  made.append(...children.filter((child) => child !== null));
  return made;
}

export function button(text, hint, onclick, classes = "button") {
  return Object.assign(element("button", classes, text), { type: "button", title: hint, onclick });
}

export function slider(name, max, step, oninput) {
  const input = Object.assign(element("input", "slider"), { type: "range", min: 0, max, step, ariaLabel: name });
  input.oninput = () => oninput(input.valueAsNumber);
  return input;
}

export function menu(name, onchange) {
  const select = Object.assign(element("select", "menu"), { ariaLabel: name, title: name });
  select.onchange = () => onchange(select.value);
  return select;
}

export function styled(target, style) {
  Object.assign(target.style, style);
  return target;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const percent = (share) => `${Math.round(100 * share)}%`;

export function whenOnPage(target) {
  return new Promise((resolve) => {
    const observer = new ResizeObserver(() => {
      if (!target.clientWidth) return;
      observer.disconnect();
      setTimeout(resolve); // an observer must not resize anything itself
    });
    observer.observe(target);
  });
}
