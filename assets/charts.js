// Draws the charts that the server sent as data, with one cursor and one zoom for all. uPlot is prepended to this file.

const dashes = [[], [6, 4], [1.5, 3.5], [8, 4, 1.5, 4], [3, 6]];
/** Above the plot, for the letters of the marks. */
const headroom = 14;
const leastPoints = 4;

/** By the element that holds it. A refresh leaves those elements alone. */
const plots = new Map();
let shared;
/** Both are times and not places, so that they outlast a refresh. */
let cursor;
let zoom = null;
let pressed = false;

function number(value) {
  const digits = [10, 1].filter((bound) => value < bound).length;
  return value.toLocaleString('en', { maximumFractionDigits: digits });
}
const formats = {
  number,
  flag: number,
  percent: (value) => `${number(value)}%`,
  seconds: (value) => `${number(value)} s`,
  ms: (value) => (value >= 1000 ? `${number(value / 1000)} s` : `${number(value)} ms`),
  bytes(value) {
    const power = Math.max(0, Math.min(4, Math.floor(Math.log10(value) / 3)));
    return `${Number((value / 1000 ** power).toPrecision(3))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
  },
};
const clock = (at, from = 11, to = 19) => new Date(at).toISOString().slice(from, to).replace('T', ' ');
/** With its date, unless that is the date of `from`. */
const clockAfter = (at, from) => clock(at, clock(at, 0, 10) === clock(from, 0, 10) ? 11 : 0);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

const shown = () => zoom ?? [shared.from, shared.to];
/** The moment that the page is about, or else none: the legends then show the latest point. */
const restingCursor = () => (shared.cursor < shared.to ? shared.cursor : null);
const pointAt = (at) => Math.floor((at - shared.from) / shared.stepMs);
const startOf = (point) => shared.from + point * shared.stepMs;

/** Fills a span of time from `top` down, in the canvas's pixels. However short it is, it stays visible. */
function fillSpan(u, from, to, top = u.bbox.top, height = u.bbox.height) {
  const [left, right] = [from, to].map((at) => Math.round(u.valToPos(at, 'x', true)));
  u.ctx.fillRect(left, top, Math.max(2 * uPlot.pxRatio, right - left), height);
}

function hatching(ctx) {
  const size = Math.round(7 * uPlot.pxRatio);
  const tile = Object.assign(document.createElement('canvas'), { width: size, height: size }).getContext(
    '2d',
  );
  tile.strokeStyle = colour('soft');
  tile.stroke(new Path2D(`M0 ${size}L${size} 0`));
  return ctx.createPattern(tile.canvas, 'repeat');
}

/** Incidents, pauses, outages and marks. */
function drawBehind(u, lines) {
  const { ctx, bbox } = u;
  const px = uPlot.pxRatio;
  ctx.save();
  ctx.clip(new Path2D(`M${bbox.left} 0h${bbox.width}V${ctx.canvas.height}H${bbox.left}z`));
  for (const [start, end, , status] of shared.incidents.toReversed()) {
    ctx.fillStyle = colour(status);
    ctx.globalAlpha = status === 'critical' ? 0.16 : 0.1;
    fillSpan(u, start, end ?? shared.to);
    ctx.globalAlpha = 1;
    fillSpan(u, start, end ?? shared.to, bbox.top + bbox.height, 3 * px);
  }
  for (const [start, end] of shared.pauses) {
    [ctx.fillStyle, ctx.globalAlpha] = [colour('card'), 1];
    fillSpan(u, start, end);
    [ctx.fillStyle, ctx.globalAlpha] = [hatching(ctx), 0.55];
    fillSpan(u, start, end);
  }
  ctx.globalAlpha = 1;
  ctx.fillStyle = colour('critical');
  for (const point of new Set(lines.flatMap(({ down }) => down)))
    fillSpan(u, startOf(point), startOf(point + 1), bbox.top, 6 * px);

  Object.assign(ctx, { font: `700 ${10 * px}px system-ui`, textAlign: 'center', textBaseline: 'top' });
  const labels = [];
  for (const [at, letter] of shared.marks) {
    const x = Math.round(u.valToPos(at, 'x', true));
    ctx.fillStyle = colour('soft');
    ctx.fillRect(x, bbox.top - 3 * px, px, 3 * px);
    // Marks too close to label one by one share a label.
    if (x - (labels.at(-1)?.x ?? -Infinity) > 22 * px) labels.push({ x, letters: new Set() });
    labels.at(-1).letters.add(letter);
  }
  ctx.fillStyle = colour('text');
  for (const { x, letters } of labels) ctx.fillText([...letters].join(''), x, px);
  ctx.restore();
}

/** A line spans the whole of its first and last step, and leaps to the top while its subject is down. */
function pathOf(u, { values, down }) {
  const failed = new Set(down);
  function heightOf(point) {
    if (failed.has(point)) return u.bbox.top;
    const value = values[point] ?? null;
    return value === null ? null : u.valToPos(value, 'y', true);
  }
  const stroke = new Path2D();
  values.forEach((_, point) => {
    const [before, y, after] = [point - 1, point, point + 1].map(heightOf);
    if (y === null) return;
    const x = (share) => u.valToPos(startOf(point + share), 'x', true);
    const leaps = (other) => failed.has(point) || failed.has(other);
    if (before === null) stroke.moveTo(x(0), y);
    else if (leaps(point - 1)) stroke.lineTo(x(0), y);
    stroke.lineTo(x(0.5), y);
    if (after === null || leaps(point + 1)) stroke.lineTo(x(1), y);
  });
  const { left, top, width, height } = u.bbox;
  return { stroke, clip: new Path2D(`M${left} ${top}h${width}v${height + 2}H${left}z`) };
}

function create(element, { unit, floor, lines }) {
  const axis = { stroke: colour('soft'), font: '11px system-ui', ticks: { show: false }, gap: 3 };
  const daily = (step) => step >= 86_400_000;
  const options = {
    width: element.clientWidth,
    height: element.clientHeight,
    ms: 1,
    padding: [headroom, 8, 0, 0],
    legend: { show: false },
    tzDate: (at) => uPlot.tzDate(new Date(at), 'Etc/UTC'),
    cursor: {
      y: false,
      points: { show: false },
      drag: { setScale: false, dist: 6 },
      bind: { dblclick: () => null },
    },
    scales: {
      x: { range: shown },
      y: { range: (_u, _least, most) => [0, Math.max(floor, most ?? 0) * 1.15] },
    },
    axes: [
      {
        ...axis,
        size: 22,
        gap: 5,
        space: 64,
        grid: { show: false },
        values: (_u, times, _axis, _space, step) =>
          times.map((at) =>
            daily(step) || at % 86_400_000 === 0 ? clock(at, 5, 10) : clock(at, 11, step < 60_000 ? 19 : 16),
          ),
      },
      {
        ...axis,
        size: 50,
        space: 26,
        grid: { stroke: colour('rule'), width: 1 },
        values: (_u, levels) => levels.map(formats[unit]),
      },
    ],
    series: [
      {},
      ...lines.map((line) => ({
        stroke: colour(`s${line.style}`),
        width: 1.75,
        dash: dashes[line.style].map((length) => length * uPlot.pxRatio),
        points: { show: false },
        paths: (u) => pathOf(u, line),
      })),
    ],
    hooks: {
      drawAxes: [(u) => drawBehind(u, lines)],
      ready: [placeCursor],
      setSelect: [
        (u) => zoomTo(u.posToVal(u.select.left, 'x'), u.posToVal(u.select.left + u.select.width, 'x')),
      ],
    },
  };
  const times = lines[0].values.map((_, point) => startOf(point + 0.5));
  // uPlot draws no series that has no value, and one that was down throughout has none.
  const data = lines.map(({ values, down }) =>
    values.map((value, point) => value ?? (down.includes(point) ? 0 : null)),
  );
  return new uPlot(options, [times, ...data], element);
}

function placeCursor(u) {
  u.setCursor({ left: cursor === null ? -10 : u.valToPos(cursor, 'x'), top: 10 }, false);
}

/** What went on in the cursor's step, and the moment in it that is best opened. */
function reading() {
  const [from, to] = [0, 1].map((next) => startOf(pointAt(cursor) + next));
  const within = (at) => at >= from && at < to;
  const incidents = shared.incidents.filter(([start, end]) => start < to && (end ?? to) > from);
  const pauses = shared.pauses.filter(([start, end]) => start < to && end > from);
  const dated = (at) => clockAfter(at, from);
  const [start, end, worstAt] =
    incidents.find(([first, last]) => first <= cursor && cursor < (last ?? to)) ?? incidents[0] ?? [];
  const at = within(worstAt) ? worstAt : clamp(cursor, start ?? from, (end ?? to) - 1);
  return {
    time: `${clock(from, 0)} to ${clock(to)} UTC`,
    events: [
      ...incidents.map(
        ([first, last, , , title]) =>
          `${title}, from ${dated(first)}${last === null ? '' : ` to ${dated(last)}`}`,
      ),
      ...pauses.map(
        ([first, last]) =>
          `planeprobe was not running ${first > shared.from ? `from ${dated(first)} ` : ''}until ${dated(last)}`,
      ),
      ...shared.marks.filter(([when]) => within(when)).map(([when, , text]) => `${text} at ${clock(when)}`),
    ],
    // The text must leave a phone's chart in view, but an incident matters more than that.
    room: clamp(incidents.length, 3, 8),
    link: shared.link && `${shared.link}&at=${new Date(Math.min(at, shared.until)).toISOString()}`,
  };
}

/** The last step may have just begun, and have no round yet. */
function latestPoint() {
  const last = pointAt(shared.to - 1);
  const lines = [...plots.values()].flatMap(({ chart }) => chart.lines);
  return lines.some(({ values, down }) => values[last] !== null || down.includes(last)) ? last : last - 1;
}

function showCursor() {
  const point = cursor === null ? latestPoint() : pointAt(cursor);
  // The last point is the worst of up to an hour, and may hold a fault that is over.
  const failed = cursor === null ? 'was down' : 'down';
  const { time, events, room, link } = cursor === null ? { time: '', events: [], room: 0 } : reading();
  for (const [element, { u, chart }] of plots) {
    const texts = chart.lines.map(({ values, down }) => {
      if (down.includes(point)) return failed;
      const value = values[point] ?? null;
      return value === null ? '–' : formats[chart.unit](value);
    });
    const [head, ...cells] = element.parentElement.querySelectorAll('.now');
    head.textContent = cursor === null ? 'last point' : clock(startOf(point));
    cells.forEach((cell, index) => {
      cell.textContent = texts[index];
      cell.classList.toggle('is-down', texts[index] === failed);
    });
    const spoken = chart.lines.map(
      ({ label }, index) => `${label} ${texts[index].replace('–', 'not measured')}`,
    );
    Object.assign(element, {
      ariaValueNow: point,
      ariaValueText: [time, ...spoken, ...events].filter(Boolean).join('; '),
    });
    if (u.status === 1) placeCursor(u);
  }

  const more = events.length > room ? [`${events.length - room} more`] : [];
  const note = textElement('span', [...events.slice(0, room), ...more].join(' · '), { className: 'note' });
  document.getElementById('reading').replaceChildren(timeElement(time, link), note);
}

function textElement(tag, textContent, more) {
  return Object.assign(document.createElement(tag), { textContent, ...more });
}

/** The cursor's step, or else the span that is shown. */
function timeElement(time, link) {
  if (link) return textElement('a', time, { href: link, title: 'Open the report as it was then' });
  if (cursor !== null) return textElement('strong', time);
  const [from, to] = shown();
  return textElement('span', `${zoom ? 'Zoomed to ' : ''}${clock(from, 0)} to ${clockAfter(to, from)} UTC`);
}

/** Makes every visible chart again: after a refresh, a zoom, or a change of width or theme. */
function draw() {
  const holder = document.getElementById('plots');
  // A drag would be lost with its chart. Its end draws.
  if (pressed) return;
  for (const { u } of plots.values()) u.destroy();
  plots.clear();
  if (!holder) return;
  shared = JSON.parse(holder.dataset.plots);
  if (cursor === undefined) cursor = restingCursor();
  if (zoom && zoom[1] <= shared.from) zoom = null;
  if (cursor !== null && cursor < shared.from) cursor = null;
  for (const button of holder.querySelectorAll('[data-pan]')) button.hidden = zoom === null;
  for (const element of holder.querySelectorAll('.charts:not(details:not([open]) *) .plot')) {
    const { dataset } = element.parentElement;
    const chart = JSON.parse(dataset.chart);
    for (const [index, [values, down]] of JSON.parse(dataset.points).entries())
      Object.assign(chart.lines[index], { values, down });
    const range = { ariaValueMin: 0, ariaValueMax: pointAt(shared.to - 1) };
    Object.assign(element, { role: 'slider', tabIndex: 0, ariaLabel: `${chart.title}: time`, ...range });
    plots.set(element, { chart, u: create(element, chart) });
  }
  showCursor();
}

/** To whole steps, and within the range. */
function zoomTo(from, to) {
  const all = pointAt(shared.to);
  const points = clamp(pointAt(to - 1) + 1 - pointAt(from), Math.min(leastPoints, all), all);
  const first = clamp(
    Math.round(((from + to) / 2 - shared.from) / shared.stepMs - points / 2),
    0,
    all - points,
  );
  zoom = points === all ? null : [startOf(first), startOf(first + points)];
  setTimeout(draw);
}

function zoomBy(how) {
  const [from, to] = shown();
  const half = (to - from) * { in: 0.25, out: 1 }[how];
  const middle = cursor ?? (from + to) / 2;
  zoomTo(middle - half, middle + half);
}

function pan(direction) {
  const [from, to] = shown();
  const shift = (direction * (to - from)) / 2;
  cursor = null;
  zoomTo(from + shift, to + shift);
}

function reset() {
  [cursor, zoom] = [restingCursor(), null];
  draw();
}

function moveTo(at) {
  cursor = clamp(at, shared.from, shared.to - 1);
  const [from, to] = shown();
  const shift = shared.stepMs * (pointAt(cursor) - clamp(pointAt(cursor), pointAt(from), pointAt(to - 1)));
  if (shift !== 0) zoomTo(from + shift, to + shift);
  showCursor();
}

function follow({ target, clientX }) {
  const { u } = plots.get(target.closest('.plot')) ?? {};
  if (u?.status !== 1) return;
  const [from, to] = shown();
  moveTo(clamp(u.posToVal(clientX - u.over.getBoundingClientRect().left, 'x'), from, to - 1));
}

function open() {
  const link = cursor !== null && reading().link;
  if (link) location.assign(link);
}

let pressedAt = null;
document.addEventListener('pointermove', follow);
document.addEventListener('pointerdown', (event) => {
  if (!event.target.closest('.plot') || event.button !== 0) return;
  [pressed, pressedAt] = [true, event.clientX];
  follow(event);
});
for (const type of ['pointerup', 'pointercancel'])
  document.addEventListener(type, ({ pointerType, clientX }) => {
    if (!pressed) return;
    pressed = false;
    // A finger only moves the cursor, since it has no other way to read a value. The time below is its link.
    if (type === 'pointerup' && pointerType === 'mouse' && Math.abs(clientX - pressedAt) < 6) open();
    else setTimeout(draw);
  });
document.addEventListener('pointerout', ({ pointerType, target, relatedTarget }) => {
  if (pointerType !== 'mouse' || pressed || !target.closest('.plot') || relatedTarget?.closest('.plot'))
    return;
  cursor = restingCursor();
  showCursor();
});
// uPlot hides its own cursor when the mouse leaves, though the page may have one.
document.addEventListener('mouseout', () =>
  requestAnimationFrame(() => plots.forEach(({ u }) => u.status === 1 && placeCursor(u))),
);

document.addEventListener('click', ({ target }) => {
  const { zoom: how, pan: direction } = target.closest('.zoom button')?.dataset ?? {};
  if (how === 'all') reset();
  else if (how) zoomBy(how);
  else if (direction) pan(Number(direction));
});

document.addEventListener('keydown', (event) => {
  if (!plots.has(event.target) || event.ctrlKey || event.metaKey || event.altKey) return;
  const [from, to] = shown();
  const by = (steps) => () => moveTo(startOf(pointAt(cursor ?? to - 1) + steps + 0.5));
  const action = {
    ArrowLeft: by(-1),
    ArrowRight: by(1),
    PageUp: by(10),
    PageDown: by(-10),
    Home: () => moveTo(from + shared.stepMs / 2),
    End: () => moveTo(to - shared.stepMs / 2),
    '+': () => zoomBy('in'),
    '=': () => zoomBy('in'),
    '-': () => zoomBy('out'),
    Escape: reset,
    Enter: open,
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

let width = innerWidth;
addEventListener('resize', () => width !== (width = innerWidth) && draw());
matchMedia('screen and (prefers-color-scheme: dark)').addEventListener('change', draw);
document.addEventListener('toggle', ({ target }) => target.querySelector('.plot') && draw(), true);
document.addEventListener('refreshed', () => (pressed ? showCursor() : draw()));
draw();
