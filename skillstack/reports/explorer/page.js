"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const now = { episode: 0, step: 0, playing: true, held: 0, azimuth: 0 };
const seconds = (step) => (step / data.rate).toFixed(2);
const HOLD_SECONDS = 1.5; // on the last frame, before the episode starts again
const GOAL = { fill: "#1b8a5a33", stroke: "#1b8a5a", class: "goal" };
const episode = () => data.episodes[now.episode];
const lastStep = () => episode().returns.length;
const current = (decisions) => decisions.findLast((each) => each.step <= now.step);

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// Text only ever goes in through textContent: the names in it are the user's.
function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const space = drawn ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
  const element = set(document.createElementNS(space, tag), attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

// Each panel draws what never changes, and returns what to do on a `pick` and on each `tick`.

function picker() {
  const list = byId("episode"), svg = byId("picker");
  data.episodes.forEach((each, index) => add(list, "option", { value: index }, [each.label, each.outcome].filter(Boolean).join(": ")));
  const successes = data.episodes.filter((each) => each.outcome.startsWith("reached")).length;
  const falls = data.episodes.filter((each) => /^(fell|ended on)/.test(each.outcome)).length;
  byId("total").textContent = [`${data.episodes.length} episodes`, successes && `${successes} reached the goal`, falls && `${falls} fell`].filter(Boolean).join(", ");
  list.onchange = () => pick(Number(list.value));
  byId("copy").onclick = () => {
    getSelection().selectAllChildren(byId("typed").firstChild);
    navigator.clipboard?.writeText(episode().typed);
  };
  const name = () => {
    list.value = now.episode;
    byId("typed").hidden = !episode().typed;
    byId("typed").firstChild.textContent = episode().typed;
  };
  byId("plane").hidden = !data.planar;
  if (!data.planar) return { pick: name };

  add(svg, "circle", { r: 1, fill: "#f4f5f7" });
  const [across, up] = data.readout?.names ?? ["skill[0]", "skill[1]"], small = "font-size: 0.14px";
  add(svg, "path", { d: "M-1 0H1M0 -1V1", stroke: "#d5d9e0", "stroke-width": 0.015 });
  add(svg, "text", { x: 0.85, y: 0.17, "text-anchor": "end", style: small }, `${across} →`);
  add(svg, "text", { x: 0.04, y: -0.7, style: small }, `↑ ${up}`);
  const arrow = add(svg, "line", { "stroke-width": 0.04 });
  const dots = data.episodes.map(({ command: [x, y], colour }) =>
    add(svg, "circle", { cx: x, cy: -y, fill: colour }));
  const pickNearest = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const gaps = data.episodes.map(({ command: [x, y] }) => Math.hypot(x - at.x, y + at.y));
    const nearest = gaps.indexOf(Math.min(...gaps));
    if (nearest !== now.episode) pick(nearest);
  };
  // A swipe up or down scrolls the page, and so a finger picks only by a tap or a drag across.
  svg.onclick = pickNearest;
  svg.onpointerdown = svg.onpointermove = (event) => {
    if (!event.buttons || (event.pointerType === "touch" && Math.abs(event.movementX) <= Math.abs(event.movementY))) return;
    svg.setPointerCapture(event.pointerId);
    pickNearest(event);
  };
  return {
    pick() {
      const { command: [x, y], colour } = episode();
      name();
      set(arrow, { x2: x, y2: -y, stroke: colour });
      dots.forEach((dot, index) => set(dot, { r: index === now.episode ? 0.13 : 0.06 }));
    },
  };
}

// The corners of a box are ordered by the bits of x, y and z.
const FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];
const triples = (flat) => Array.from({ length: flat.length / 3 }, (_, n) => flat.slice(3 * n, 3 * n + 3));

function body() {
  byId("scene").hidden = !data.body;
  if (!data.body) return {};
  const svg = byId("body"), { radii, sides, poses, stride, goals, boxes, corners, fixed, follows } = data.body;
  const own = [...radii.keys()].filter((index) => !(index in boxes) || radii.length === 1);
  const ranges = [0, 1, 2].map((axis) => {
    const values = (follows ? own : [...radii.keys()]).flatMap((index) => triples(poses[0][0][index])).map((end) => end[axis]);
    return [Math.min(...values) - Math.max(...radii), Math.max(...values) + Math.max(...radii)];
  });
  // Seen at first from the south: from above for a flat body, and from the side for a tall one.
  const spans = ranges.map(([low, high]) => high - low), size = Math.max(...spans);
  const tilt = spans[2] === size || !follows ? 0.3 : 0.6, scale = (follows ? 220 : 320) / size;
  const cell = 10 ** Math.round(Math.log10(size) - 0.3 * !follows);
  const floor = add(svg, "path", { stroke: "#d5d9e0" }), ground = add(svg, "g", { class: "ground" });
  const target = goals.length && add(svg, "ellipse", {
    ...GOAL, rx: 1000 * scale * data.tolerance, ry: 1000 * scale * data.tolerance * Math.sin(tilt),
  });
  const shadows = add(svg, "g", { opacity: 0.13 }), limbs = add(svg, "g", { class: "limbs" });
  const pushed = add(svg, "text", { x: -190, y: -175, class: "push", style: "font-size: 20px; fill: #d1495b" });
  svg.onpointermove = (event) => {
    if (!event.buttons) return;
    now.azimuth += event.movementX / 100;
    show(now.step);
  };

  return {
    tick() {
      const frames = poses[now.episode], last = now.step === lastStep();
      const frame = last ? frames.length - 1 : Math.min(Math.floor(now.step / stride), frames.length - 1), pose = frames[frame];
      const middle = (shape, axis) => (shape[axis] + shape[axis + 3]) / 2;
      const [cx, cy] = [0, 1].map((axis) => (follows ? middle(pose[0], axis) : (ranges[axis][0] + ranges[axis][1]) / 2));
      const lowest = Math.min(...own.map((index) => Math.min(pose[index][2], pose[index][5]) - radii[index]));
      const base = follows && fixed.length ? middle(pose[0], 2) - spans[2] * 0.8 : 0;
      const cosine = Math.cos(now.azimuth), sine = Math.sin(now.azimuth);
      const away = (x, y) => sine * (x - cx) + cosine * (y - cy);
      const seen = (x, y, z) =>
        [scale * (cosine * (x - cx) - sine * (y - cy)), -scale * (away(x, y) * Math.sin(tilt) + (z - base - spans[2] / 2) * Math.cos(tilt))];
      const stroke = (parent, from, to, width, colour) => add(parent, "path", {
        d: `M${from}L${to}`, stroke: colour, "stroke-width": width, "stroke-linecap": "round",
      });
      const box = (parent, flat, fill, floorHeight = -Infinity) => {
        const points = triples(flat).map(([x, y, z]) => seen(x, y, Math.max(z, floorHeight)));
        for (const [a, b, c, d] of FACES.map((face) => face.map((index) => points[index]))) {
          const facing = (c[0] - a[0]) * (d[1] - b[1]) - (c[1] - a[1]) * (d[0] - b[0]);
          if (facing < 0) add(parent, "path", { d: `M${a}L${b}L${c}L${d}Z`, fill, stroke: "#566070", "stroke-linejoin": "round" });
        }
      };
      let lines = "";
      for (let n = -12; n <= 12; n++) {
        const [x, y] = [cx, cy].map((value) => (Math.round(value / cell) + n) * cell), far = 12 * cell;
        lines += `M${seen(x, cy - far, 0)}L${seen(x, cy + far, 0)}M${seen(cx - far, y, 0)}L${seen(cx + far, y, 0)}`;
      }
      set(floor, { d: lines });
      if (target) {
        const [x, y] = seen(...goals[now.episode], 0);
        set(target, { cx: x, cy: y });
      }
      for (const layer of [ground, shadows, limbs]) layer.replaceChildren();
      const isNear = (flat) => [cx, cy].every((at, axis) => {
        const values = triples(flat).map((corner) => corner[axis]);
        return Math.min(...values) < at + 2 * size && Math.max(...values) > at - 2 * size;
      });
      const top = (flat) => Math.max(...triples(flat).map(([, , z]) => z));
      for (const each of fixed.filter(isNear).sort((a, b) => top(a) - top(b))) box(ground, each, "#e9e4da", Math.min(0, lowest));
      const depth = (index) => away(middle(pose[index], 0), middle(pose[index], 1)) - tilt * middle(pose[index], 2);
      for (const index of [...pose.keys()].sort((a, b) => depth(b) - depth(a))) {
        const [x, y, z, u, v, w] = pose[index], width = 2 * scale * radii[index];
        if (!fixed.length) stroke(shadows, seen(x, y, 0), seen(u, v, 0), width, "#000");
        if (index in boxes) {
          box(limbs, corners[now.episode][frame][Object.keys(boxes).indexOf(String(index))], boxes[index]);
          continue;
        }
        stroke(limbs, seen(x, y, z), seen(u, v, w), width + 2, "#1d2430");
        stroke(limbs, seen(x, y, z), seen(u, v, w), width, follows && sides[index] > 0 ? "#e9ecf1" : episode().colour);
      }
      const time = now.step / data.rate, period = data.push_seconds;
      pushed.textContent = period && time >= period && time % period < 0.4 ? "pushed" : "";
    },
  };
}

function readout() {
  byId("readout").hidden = !data.readout;
  if (!data.readout) return {};
  byId("meaning").textContent = `The command is ${data.readout.meaning}.`;
  const isRate = data.readout.meaning.includes("velocity"), span = isRate ? Math.ceil(data.rate / 2) : 1;
  const table = add(byId("readout"), "table"), row = (...cells) => {
    const line = add(table, "tr");
    return cells.map((text) => add(line, "td", {}, text));
  };
  row("", "commanded", isRate ? "achieved, over 0.5 s" : "achieved");
  const rows = data.readout.names.map((name) => row(name, "", ""));
  return {
    tick() {
      const { commanded, achieved } = episode(), end = Math.min(now.step + 1, achieved.length);
      const recent = achieved.slice(Math.max(end - span, 0), end);
      rows.forEach(([, wanted, got], n) => {
        wanted.textContent = commanded[n].toFixed(2);
        got.textContent = (recent.reduce((sum, each) => sum + each[n], 0) / recent.length).toFixed(2);
      });
    },
  };
}

function paths(view) {
  const section = add(document.querySelector("main"), "section");
  add(section, "h2", {}, view.title);
  const svg = add(section, "svg", { viewBox: "0 0 400 400", class: "paths" });
  const hasPlaces = view === data.views[0] && data.episodes[0].decisions.some(([first]) => first.place);
  const legend = [
    "Click a path to play it.",
    view.goals.length && `★ is the goal${data.tolerance ? `, and the disc is within ${data.tolerance} of it` : ""}.`,
    hasPlaces && "◆ is the place that was commanded.",
    view.predicted.length && "Dashed: what the skill model predicted.",
  ];
  add(section, "p", {}, legend.filter(Boolean).join(" "));
  const error = add(section, "p", { class: "error" });
  const reach = data.tolerance ?? 0;
  const points = [
    ...view.paths.flat(), ...view.predicted.flat(),
    ...view.goals.flatMap(([x, y]) => [[x - reach, y - reach], [x + reach, y + reach]]),
    ...(hasPlaces ? data.episodes.flatMap((each) => each.decisions.flat().flatMap(({ place }) => (place ? [place] : []))) : []),
  ];
  const ranges = [0, 1].map((axis) => points.reduce(
    ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [0, 0]));
  let spans = ranges.map(([low, high]) => high - low || 1);
  if (view.square && Math.max(...spans) < 30 * Math.min(...spans)) spans = spans.map(() => Math.max(...spans));
  const middles = ranges.map(([low, high]) => (low + high) / 2);
  const place = ([x, y]) => [222 + (330 * (x - middles[0])) / spans[0], 180 - (330 * (y - middles[1])) / spans[1]];
  const outline = (path) => path.map(place).join(" ");

  for (const axis of [0, 1]) {
    const unit = 10 ** Math.floor(Math.log10(spans[axis] / 3));
    const gap = unit * [5, 2, 1].find((factor) => factor * unit <= (1.001 * spans[axis]) / 3);
    for (let n = Math.ceil((middles[axis] - spans[axis] / 2) / gap); n * gap <= middles[axis] + spans[axis] / 2; n++) {
      const [x, y] = place([n * gap, n * gap]), label = Number((n * gap).toPrecision(4));
      add(svg, "path", { d: axis ? `M52 ${y}H392` : `M${x} 10V350`, stroke: "#e6e9ee" });
      add(svg, "text", axis ? { x: 48, y: y + 4, "text-anchor": "end" } : { x, y: 366, "text-anchor": "middle" }, label);
    }
  }
  add(svg, "text", { x: 222, y: 390, "text-anchor": "middle" }, view.labels[0]);
  add(svg, "text", { transform: "translate(12 180) rotate(-90)", "text-anchor": "middle" }, view.labels[1]);
  const disc = add(svg, "ellipse", view.goals.length ? { ...GOAL, rx: (330 * reach) / spans[0], ry: (330 * reach) / spans[1] } : {});
  const lines = view.paths.map((path, index) => {
    return add(svg, "polyline", { points: outline(path), fill: "none", stroke: data.episodes[index].colour, cursor: "pointer" });
  });
  svg.onclick = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const gaps = view.paths.map((path) => Math.min(...path.map(place).map(([x, y]) => Math.hypot(x - at.x, y - at.y))));
    if (Math.min(...gaps) < 30) pick(gaps.indexOf(Math.min(...gaps)));
  };
  const predicted = add(svg, "polyline", { class: "predicted", fill: "none", stroke: "#1d2430", "stroke-width": 1.5, "stroke-dasharray": "5 4" });
  const goal = add(svg, "text", { "text-anchor": "middle", dy: 8, style: "font-size: 24px; fill: #1d2430" }, view.goals.length ? "★" : "");
  const commanded = add(svg, "text", { class: "place", "text-anchor": "middle", dy: 6, style: "font-size: 18px; fill: #7b3fb8" }, hasPlaces ? "◆" : "");
  const expected = add(svg, "circle", { class: "expected", r: view.predicted.length ? 5 : 0, fill: "#fff", stroke: "#1d2430", "stroke-width": 1.5 });
  const dot = add(svg, "circle", { class: "here", r: 6, stroke: "#1d2430" });
  return {
    pick() {
      lines.forEach((line, index) =>
        set(line, index === now.episode ? { opacity: 1, "stroke-width": 3.5 } : { opacity: 0.25, "stroke-width": 1.5 }));
      set(predicted, { points: outline(view.predicted[now.episode] ?? []) });
      set(dot, { fill: episode().colour });
      const [x, y] = place(view.goals[now.episode] ?? [0, 0]);
      set(goal, { x, y });
      set(disc, { cx: x, cy: y });
    },
    tick() {
      const real = view.paths[now.episode][now.step], [cx, cy] = place(real);
      set(dot, { cx, cy });
      if (hasPlaces) {
        const [x, y] = place(current(episode().decisions.findLast(([first]) => first.place)).place);
        set(commanded, { x, y });
      }
      if (!view.predicted.length) return;
      const guess = view.predicted[now.episode][now.step], [x, y] = place(guess);
      // With one dimension, the first axis is time.
      const length = ([u, v]) => Math.hypot(view.square ? u : 0, v).toPrecision(3);
      set(expected, { cx: x, cy: y });
      error.textContent = `The prediction ○ is off by ${length([guess[0] - real[0], guess[1] - real[1]])}, after a move of ${length(real)}.`;
    },
  };
}

function effects() {
  const rows = Object.entries(data.effects);
  if (!rows.length) return {};
  const section = add(document.querySelector("main"), "section", { id: "effects", style: "overflow-x: auto" });
  add(section, "h2", {}, "What each dimension of the skill does");
  const table = add(section, "table", { style: "width: 100%; font-size: 13px; text-align: center; overflow-wrap: normal" });
  const head = add(table, "tr"), picked = add(table, "tr");
  ["", ...rows[0][1].keys()].forEach((text) => add(head, "th", {}, text));
  const cells = ["this skill", ...rows[0][1]].map((text) => add(picked, "td", {}, text));
  for (const [name, values] of rows) {
    const line = add(table, "tr");
    add(line, "td", {}, name);
    for (const value of values) add(line, "td", { style: `background: rgb(${value > 0 ? "214 96 77" : "67 147 195"} / ${Math.abs(value)})` }, value.toFixed(1));
  }
  add(section, "p", {}, "Correlations over the episodes.");
  return { pick: () => episode().command.forEach((value, n) => (cells[n + 1].textContent = value.toFixed(2))) };
}

function map() {
  if (!data.map) return {};
  const { walls, edges, found, failures, failed_from: failedFrom, episodes } = data.map;
  const section = add(document.querySelector("main"), "section", { id: "map" });
  const title = add(section, "h2");
  const points = [walls, edges, episodes.map((each) => each.path), episodes.map((each) => each.route)].flat(2);
  const [[left, right], [bottom, top]] = [0, 1].map((axis) => points.reduce(
    ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [Infinity, -Infinity]));
  const scale = 600 / (Math.max(right - left, top - bottom) || 1);
  const place = ([x, y]) => [12 + scale * (x - left), 12 + scale * (top - y)];
  const outline = (line) => line.map(place).join(" ");
  const svg = add(section, "svg", { viewBox: `0 0 ${24 + scale * (right - left)} ${24 + scale * (top - bottom)}` });
  for (const wall of walls) add(svg, "polygon", { points: outline(wall), fill: "#c3c8d2", stroke: "#c3c8d2" });
  const graph = add(svg, "path", { class: "graph", stroke: "#9db9dd", "stroke-width": 0.8 });
  const crosses = add(svg, "path", { stroke: "#d1495b" });
  const route = add(svg, "polyline", { class: "route", fill: "none", stroke: "#1d2430", "stroke-width": 1.5, "stroke-dasharray": "5 4" });
  const path = add(svg, "polyline", { fill: "none", "stroke-width": 2.5 });
  const goal = add(svg, "text", { "text-anchor": "middle", dy: 8, style: "font-size: 24px; fill: #1d2430" }, "★");
  const dot = add(svg, "circle", { class: "here", r: 6, stroke: "#1d2430" });
  const label = add(section, "label"), caption = add(label, "p");
  const growth = add(label, "input", { id: "growth", type: "range", min: 0, max: 100, value: 100, autocomplete: "off", style: "width: 100%; margin: 0" });
  add(section, "p", {}, `Drawn in ${data.map.space}. Dashed: the route planned at the start. Crosses: moves that failed.`);
  growth.oninput = () => {
    const share = growth.value / 100;
    caption.textContent = `The cells found in the first ${growth.value}% of training`;
    set(graph, { d: edges.filter((_, n) => found[n] <= share).map((edge) => `M${outline(edge)}`).join("") });
    set(crosses, { d: failures.filter((_, n) => failedFrom[n] <= share).map((at) => `M${place(at)}m-2 -2l4 4m0 -4l-4 4`).join("") });
  };
  growth.oninput();
  return {
    pick() {
      const own = episodes[now.episode], [x, y] = place(own.route.at(-1));
      title.textContent = `The map: it ${own.outcome}`;
      set(route, { points: outline(own.route) });
      set(path, { stroke: own.colour });
      set(dot, { fill: own.colour });
      set(goal, { x, y });
    },
    tick() {
      const walked = episodes[now.episode].path.slice(0, now.step + 1), [cx, cy] = place(walked.at(-1));
      set(path, { points: outline(walked) });
      set(dot, { cx, cy });
    },
  };
}

function timeline() {
  const root = byId("timeline");
  let rows = [];
  if (data.levels.length < 2) return {};
  return {
    pick() {
      root.replaceChildren();
      rows = episode().decisions.map((decisions, depth) => {
        const svg = add(root, "svg", { viewBox: `0 0 ${lastStep()} 1`, preserveAspectRatio: "none" });
        const line = add(root, "div", { class: "caption" }), caption = add(line, "div", { class: "command" });
        const key = add(line, "div", { class: "key" }, `A block is one command, coloured by ${data.keys[depth].meaning}:`);
        for (const { label, colour } of data.keys[depth].examples) {
          add(key, "span", { style: `border-color: ${colour}` }, label);
          add(key, "wbr");
        }
        decisions.forEach(({ step, label, colour }, index) => {
          const width = (decisions[index + 1]?.step ?? lastStep()) - step;
          const block = add(svg, "rect", { x: step, width, height: 1, fill: colour, stroke: decisions.length < 80 ? "#fff" : colour, "vector-effect": "non-scaling-stroke" });
          add(block, "title", {}, `step ${step}: ${label}`);
          block.onclick = () => seek(step);
        });
        const cursor = [["#fff", 7], ["#000", 3]].map(([stroke, width]) =>
          add(svg, "line", { y2: 1, stroke, "stroke-width": width, "vector-effect": "non-scaling-stroke" }));
        return { decisions, caption, cursor };
      });
    },
    tick() {
      rows.forEach(({ decisions, caption, cursor }, depth) => {
        const { step, label } = current(decisions);
        caption.replaceChildren();
        add(caption, "b", {}, data.levels[depth]);
        add(caption, "span", {}, " told ");
        add(caption, "b", {}, data.levels[depth + 1]);
        add(caption, "span", {}, `: ${label} at step ${step}`);
        for (const line of cursor) set(line, { x1: now.step, x2: now.step });
      });
    },
  };
}

const panels = [picker(), readout(), body(), map(), ...data.views.map(paths), effects(), timeline()];

function show(step) {
  now.step = byId("time").value = Math.min(step, lastStep());
  const gained = now.step ? episode().returns[now.step - 1] : 0;
  byId("clock").textContent = `${seconds(now.step)} s, step ${now.step} of ${lastStep()}, return ${gained.toFixed(2)}`;
  byId("outcome").textContent = episode().outcome && `This episode ${episode().outcome}.`;
  byId("play").textContent = now.playing ? "Pause" : "Play";
  panels.forEach((panel) => panel.tick?.());
}

function seek(step) {
  now.playing = false;
  show(step);
}

function pick(index) {
  Object.assign(now, { episode: index, held: 0 });
  history.replaceState(null, "", `#${index + 1}`);
  byId("time").max = lastStep();
  panels.forEach((panel) => panel.pick?.());
  show(0);
}

byId("time").oninput = (event) => seek(Number(event.target.value));
byId("play").onclick = () => {
  now.playing = !now.playing;
  show(now.step);
};
pick(Number(location.hash.slice(1)) - 1 in data.episodes ? Number(location.hash.slice(1)) - 1 : 0);
let due = 0; // the share of the next step that has gone by
setInterval(() => {
  if (!now.playing || (due += Number(byId("speed").value)) < 1) return;
  due = 0;
  now.held = now.step === lastStep() ? now.held + 1 / data.rate : 0;
  if (!now.held) show(now.step + 1);
  else if (now.held > HOLD_SECONDS) show(0);
}, 1000 / data.rate);
