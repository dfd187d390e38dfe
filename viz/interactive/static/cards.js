// The words round the canvases: a row's heading, and a panel's title, share and probabilities.
import { button, element, percent, styled } from "./dom.js";

export function heading(row) {
  const verdict = element("span", "verdict", `${row.predicted} ${percent(row.probability)}`);
  if (row.correct !== null) verdict.classList.add(row.correct ? "ragcn-right" : "ragcn-wrong");
  const caveats = row.caveats.map((words) => element("span", "caveat", words));
  const question = element("span", "quiet", row.question);
  return element("div", "heading", element("b", "", row.title), verdict, question, ...caveats);
}

export function panelCard(panel, canvas, { ask, enlarge }) {
  const color = panel.color ?? "currentColor";
  const bars = panel.bars.map(({ name, probability, explained }) => {
    const hint = ask ? `${name}\nClick: why this? Shift-click: why not this?` : name;
    const bar = button("", hint, (event) => ask?.({ [event.shiftKey ? "against" : "target"]: name }), "bar");
    bar.classList.toggle("ragcn-explained", explained);
    const fill = styled(element("i", ""), { width: percent(probability), background: color });
    bar.append(fill, element("span", "", name), element("span", "", percent(probability)));
    return bar;
  });
  Object.assign(canvas, { role: "img", ariaLabel: `${panel.title}: skeleton` });
  const title = button(panel.title, `${panel.title}\nClick to enlarge it, or to go back (E)`, enlarge, "panel-title");
  title.prepend(styled(element("i", "dot"), { background: color }));
  const top = element("div", "panel-top", title, panel.share === null ? null : shareOf(panel.share));
  return element("div", "panel", top, canvas, element("div", "bars", ...bars));
}

function shareOf(share) {
  const made = element("span", "share", `${percent(share).replace("-", "−")} of the decision`);
  made.title = "This stream's share of the explained class's lead. A negative share speaks against that class.";
  return made;
}
