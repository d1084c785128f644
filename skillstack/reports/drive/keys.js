// viser reports neither a key's release nor a gamepad, so this writes both into one of its fields.
const page = parent, held = new Set();
const AXES = [[["KeyW", "ArrowUp"], ["KeyS", "ArrowDown"]], [["KeyQ"], ["KeyE"]], [["KeyA", "ArrowLeft"], ["KeyD", "ArrowRight"]]];
page.document.title = "skillstack drive";
let sent = "0 0 0";

function send() {
  const pad = [...(page.navigator.getGamepads?.() ?? [])].find(Boolean);
  const sticks = [1, 0, 2].map((axis) => (Math.abs(pad?.axes[axis] ?? 0) > 0.15 ? -pad.axes[axis] : 0));
  const isHeld = (codes) => Number(codes.some((code) => held.has(code)));
  const text = AXES.map(([up, down], n) => Number((isHeld(up) - isHeld(down) || sticks[n]).toFixed(1))).join(" ");
  const label = [...page.document.querySelectorAll("label")].find((each) => each.textContent === "held");
  const field = label && (label.control ?? label.closest("div:has(input)").querySelector("input"));
  if (text === sent || !field) return;
  Object.getOwnPropertyDescriptor(page.HTMLInputElement.prototype, "value").set.call(field, (sent = text));
  field.dispatchEvent(new page.Event("input", { bubbles: true }));
}

for (const kind of ["keydown", "keyup"]) {
  page.addEventListener(kind, (event) => {
    const isTyping = event.target.matches?.("input[type=text]") || event.ctrlKey || event.metaKey;
    if (!AXES.flat(2).includes(event.code) || (isTyping && kind === "keydown")) return;
    event.stopImmediatePropagation(); // or the camera would move too
    event.preventDefault();
    held[kind === "keydown" ? "add" : "delete"](event.code);
    send();
  }, true);
}
page.addEventListener("blur", () => (held.clear(), send()));
setInterval(send, 50);
