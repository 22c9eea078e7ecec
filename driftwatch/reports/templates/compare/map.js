// The controls, the list and the item's dialog. Text from items and models is only ever set as text.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent), size = data.ids.length, places = data.ids.map((id, item) => item);
const PAGE = 15;

data.runs.forEach((run, given) => {
  Object.assign(run, { given: -given, line: byId("runs").children[given], passes: new Uint32Array(size), missing: new Uint32Array(size) });
  for (let at = 0; at < run.marks.length; at++) {
    if (run.marks[at] !== "0") (run.marks[at] === "1" ? run.passes : run.missing)[Math.floor(at / run.attempts)]++;
  }
});
data.zones.reduce((start, zone) => (zone.start = start) + zone.items, 0);

const rate = (run, item) => run.passes[item] / run.attempts;
const rates = places.map(item => data.runs.reduce((sum, run) => sum + rate(run, item), 0) / data.runs.length);
const zoneOf = item => data.zones.find(zone => item < zone.start + zone.items);
const view = byId("view"), picture = new Picture(view, byId("picture"), data.runs, data.zones, rates);
const cursor = { item: 0, row: 0 };
let order = data.runs, listed = [], listedOver = data.runs;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function standing(run, item) {
  const passes = run.passes[item], missing = run.missing[item];
  if (run.attempts === 1) return passes ? "passed" : missing ? "no grade" : "failed";
  return `${passes} of ${run.attempts} passed` + (missing ? `, ${missing} without a grade` : "");
}

function tell({ item, row }) {
  byId("readout").textContent = `Item ${data.ids[item]} · ${zoneOf(item).title} · ${order[row].name}: ${standing(order[row], item)}`;
}

function draw() {
  picture.draw(order, byId("cells").value === "stripes", document.activeElement === view ? cursor : null);
}

function layOut() {
  picture.layOut(byId("zoom").value === "close");
  picture.reveal(cursor.item);
  draw();
}

function sortRows() {
  const key = byId("sort").value, shown = key === "given" ? "average" : key;
  order = [...data.runs].sort((a, b) => b[key] - a[key] || b.average - a.average);
  const label = (height, name, figure) => {
    const line = element("li", "", element("span", "", name), element("b", "", figure));
    line.style.height = `${height}px`;
    line.title = name;
    return line;
  };
  const rows = order.map(run => label(picture.rowHeight, run.name, run[shown].toFixed(1)));
  byId("rows").replaceChildren(label(STRIP_HEIGHT, "Zone", ""), label(TOP - STRIP_HEIGHT, "Solve rate, 0 to 100%", ""), ...rows);
  byId("runs").append(...order.map(run => run.line));
}

function moveTo(item, row = cursor.row) {
  cursor.item = Math.max(0, Math.min(size - 1, item));
  cursor.row = Math.max(0, Math.min(order.length - 1, row));
  picture.reveal(cursor.item);
  tell(cursor);
  draw();
}

function said(title, text, className = "", detail = "") {
  const body = Object.assign(element("pre", "", text), { dir: "auto", tabIndex: text.length > 400 ? 0 : -1 });
  return element("div", `said ${className}`, element("b", "", title), body, detail ? element("small", "", detail) : "");
}

function repliesOf(run, item, replies) {
  const blocks = replies.map(([attempts, status, text, detail]) => {
    const which = run.attempts > 1 ? `Attempt${attempts.length > 1 ? "s" : ""} ${attempts.join(", ")}: ` : "Reply: ";
    return said(which + status.replace("_", " "), text === null ? "(no reply is stored)" : text || "(empty)", status, detail);
  });
  const summary = element("summary", "", element("b", "", run.name), ` ${standing(run, item)}`);
  return Object.assign(element("details", "item", summary, ...blocks), { open: run === order[cursor.row] || order.length <= 4 });
}

function openItem(item, row) {
  if (document.readyState === "loading") return addEventListener("DOMContentLoaded", () => openItem(item, row));
  moveTo(item, row);
  item = cursor.item;
  const block = JSON.parse(byId(`block-${Math.floor(item / data.perBlock)}`).textContent);
  const [asked, expected, replies] = block[item % data.perBlock];
  const facts = [zoneOf(item).title, `solve rate ${(100 * rates[item]).toFixed(0)}%`, data.slices[item] && `slice ${data.slices[item]}`];
  byId("item-title").textContent = `Item ${data.ids[item]}`;
  byId("item-body").replaceChildren(
    element("p", "soft", facts.filter(Boolean).join(" · ")),
    asked && said("Asked", asked),
    expected && said("Expected", expected),
    ...order.map(run => repliesOf(run, item, replies[data.runs.indexOf(run)])),
  );
  if (!byId("item").open) byId("item").showModal();
}

function tally(item) {
  const passes = listedOver.reduce((sum, run) => sum + run.passes[item], 0);
  const graded = listedOver.reduce((sum, run) => sum + run.attempts - run.missing[item], 0);
  return { item, passes, graded, trainability: passes * (graded - passes) / Math.max(1, graded) ** 2 };
}

const lists = [
  ...(data.runs.length > 1 ? [{ title: "those that separate the runs", items: data.separating }] : []),
  ...data.runs.filter(run => run.attempts > 1).map(run => ({
    title: `those that ${run.name} passes only sometimes`,
    items: places.filter(item => run.passes[item] && run.passes[item] + run.missing[item] < run.attempts),
    over: [run],
  })),
  ...data.zones.map(zone => ({ title: `the zone “${zone.title}”`, items: places.slice(zone.start, zone.start + zone.items) })),
];

function chooseList() {
  const chosen = lists[byId("list").value];
  listedOver = chosen.over || data.runs;
  listed = chosen.items.map(tally).sort((a, b) => b.trainability - a.trainability);
  byId("listed").replaceChildren();
  listMore(PAGE);
}

function extremes(item) {
  const graded = data.runs.filter(run => run.missing[item] < run.attempts), all = graded.map(run => rate(run, item));
  const most = Math.max(...all), least = Math.min(...all);
  return [most, least].map(end => {
    const names = graded.filter(run => rate(run, item) === end).map(run => run.name);
    return most > least ? names.slice(0, 2).join(", ") + (names.length > 2 ? ` and ${names.length - 2} more` : "") : "–";
  });
}

function listMore(number) {
  const body = byId("listed"), start = body.children.length;
  for (const { item, passes, graded, trainability } of listed.slice(start, start + number)) {
    const link = Object.assign(element("button", "link", data.ids[item]), { type: "button", onclick: () => openItem(item) });
    const cells = [trainability.toFixed(3), `${passes}/${graded}`, zoneOf(item).title, ...extremes(item)];
    body.append(element("tr", "", Object.assign(element("th", "", link, element("small", "", data.openings[item])), { scope: "row" }), ...cells.map(text => element("td", "", text))));
  }
  byId("more").hidden = body.children.length >= listed.length;
  byId("shown").textContent = `${body.children.length.toLocaleString("en")} of ${listed.length.toLocaleString("en")} shown`;
}

function nextZone(direction) {
  const starts = data.zones.filter(zone => zone.items).map(zone => zone.start);
  return direction > 0 ? starts.find(start => start > cursor.item) ?? size - 1 : starts.filter(start => start < cursor.item).pop() ?? 0;
}

const KEYS = {
  ArrowLeft: stride => moveTo(cursor.item - stride),
  ArrowRight: stride => moveTo(cursor.item + stride),
  ArrowUp: () => moveTo(cursor.item, cursor.row - 1),
  ArrowDown: () => moveTo(cursor.item, cursor.row + 1),
  Home: () => moveTo(0),
  End: () => moveTo(size - 1),
  PageUp: () => moveTo(nextZone(-1)),
  PageDown: () => moveTo(nextZone(1)),
  Enter: () => openItem(cursor.item),
  " ": () => openItem(cursor.item),
};

view.onkeydown = event => {
  if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key](event.shiftKey ? 25 : 1);
};
view.onfocus = () => { tell(cursor); draw(); };
view.onblur = view.onscroll = byId("cells").onchange = draw;
picture.canvas.onmousemove = event => tell(picture.cellAt(event.offsetX, event.offsetY));
picture.canvas.onclick = event => {
  const { item, row } = picture.cellAt(event.offsetX, event.offsetY);
  openItem(item, row);
};
byId("sort").onchange = () => { sortRows(); draw(); };
byId("zoom").onchange = layOut;
byId("list").onchange = chooseList;
byId("more").onclick = () => listMore(100);
byId("previous").onclick = () => openItem(cursor.item - 1);
byId("next").onclick = () => openItem(cursor.item + 1);
byId("close").onclick = () => byId("item").close();
byId("find").onsubmit = event => {
  event.preventDefault();
  const wanted = byId("wanted").value.trim(), exact = data.ids.indexOf(wanted);
  const item = exact >= 0 ? exact : data.ids.findIndex(id => id.toLowerCase().includes(wanted.toLowerCase()));
  if (item >= 0) openItem(item);
  else byId("readout").textContent = `No item has “${wanted}” in its id.`;
};

byId("list").append(...lists.map((list, number) => new Option(`${list.title} (${list.items.length.toLocaleString("en")})`, number)));
sortRows();
layOut();
chooseList();
new ResizeObserver(() => view.clientWidth !== picture.width && layOut()).observe(view);
