// Fetches the page again and changes only what differs. Idiomorph is prepended to this file.

const timeoutMs = 8000;
const page = document.getElementById('page');
const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });

// Ages count from the last answer, so a wrong clock on either side does not matter.
let answeredAt = Date.now();
let title = document.title;
let failed = false;
let busy = false;
let timer;

/** The page of an incident stops once that is over. */
const isFinal = () => page.dataset.refreshMs === undefined;

function showAge() {
  if (isFinal()) return;
  const silentMs = Date.now() - answeredAt;
  // A phone that wakes up has not failed a fetch yet, but what it shows is old all the same.
  const lost = failed || silentMs > Number(page.dataset.refreshMs) + timeoutMs;
  document.getElementById('lost').hidden = !lost;
  page.classList.toggle('lost', lost);
  document.title = lost ? `Not updating · ${title}` : title;

  if (page.dataset.ageMs === '') return;
  const seconds = Math.round((Number(page.dataset.ageMs) + silentMs) / 1000);
  const [unit, size] = Object.entries({ hour: 3600, minute: 60 }).find(([, each]) => seconds >= 2 * each) ?? [
    'second',
    1,
  ];
  document.getElementById('age').textContent = relative.format(-Math.floor(seconds / size), unit);
}

/** Holds still what the reader is looking at, also in browsers that do not anchor the scroll themselves. */
function keepingPlace(change) {
  const candidates = page.querySelectorAll('main [id], main h2, main p, main tr, main figure');
  const visible = [...candidates]
    .map((element) => ({ element, top: element.getBoundingClientRect().top }))
    .filter(({ element, top }) => top >= 0 && top < innerHeight && element.checkVisibility?.() !== false);
  change();
  const kept = visible.find(({ element }) => element.isConnected);
  if (kept && scrollY > 0) scrollBy(0, kept.element.getBoundingClientRect().top - kept.top);
}

const controls = 'a[href], button, summary, [tabindex]';

/** A control may be made again or moved. Its successor is the one with its words, or its place, under the same ID. */
function keepingFocus(change) {
  const focused = document.activeElement;
  const holder = focused.closest('#page [id]');
  if (!holder) return change();
  const controlsOf = (element) => [element, ...element.querySelectorAll(controls)];
  const [id, words, place] = [holder.id, focused.textContent, controlsOf(holder).indexOf(focused)];
  change();
  const found = document.getElementById(id);
  if (!found || (document.activeElement === focused && focused.textContent === words)) return;
  const candidates = controlsOf(found);
  const same = [candidates[place], ...candidates.slice(1)].find((it) => it?.textContent === words);
  (same ?? candidates[place])?.focus({ preventScroll: true });
}

function show(next) {
  const beforeAttributeUpdated = (name) => name !== 'open' && name !== 'data-copied';
  // charts.js fills these.
  const beforeNodeMorphed = (node) => !node.matches?.('.plot, #reading');
  Idiomorph.morph(page, next, { callbacks: { beforeAttributeUpdated, beforeNodeMorphed } });
  document.dispatchEvent(new Event('refreshed'));
  showAge();
}

async function refresh() {
  if (busy || isFinal()) return;
  busy = true;
  clearTimeout(timer);
  try {
    const response = await fetch(location.href, {
      headers: { accept: 'text/html' },
      cache: 'no-store',
      signal: AbortSignal.timeout(timeoutMs),
    });
    const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
    // An error page, or a proxy's login page, must not replace the report.
    const next = fresh.querySelector(response.ok ? '#page' : '#page[data-refresh-ms]');
    failed = !next;
    if (next) {
      answeredAt = Date.now();
      document.title = title = fresh.title;
      keepingPlace(() => keepingFocus(() => show(next)));
    }
  } catch {
    failed = true;
  }
  busy = false;
  showAge();
  timer = setTimeout(refresh, Number(page.dataset.refreshMs));
}

showAge();
setInterval(showAge, 1000);
timer = setTimeout(refresh, Number(page.dataset.refreshMs));
document.addEventListener('visibilitychange', () => document.hidden || refresh());
