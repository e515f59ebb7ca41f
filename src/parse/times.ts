import { sequence } from './regex.ts';

const day = 86_400_000;

/** What `clockAt` reads. */
export const timeOfDay = /\d\d:\d\d:\d\d(?:[.,]\d{1,9})?/;
const stampPattern = sequence([
  /^(?<year>\d{4})[-/](?<month>\d\d)[-/](?<date>\d\d)[T ]/,
  timeOfDay,
  /(?: ?(?:Z|(?<sign>[+-])(?<zoneHours>\d\d):?(?<zoneMinutes>\d\d)))?/,
]);

/** The last minute seen. A log's next line is nearly always in it, and then only its seconds need reading. */
let known = { minute: '', zone: '', at: 0 };
const secondsPart = /[0-5]\d\.\d{3,9}/y;

/** ISO 8601 as logs vary it, or epoch seconds. A time without a zone is taken as UTC. */
export function parseTime(text: string): number | null {
  secondsPart.lastIndex = 17;
  if (!secondsPart.test(text)) return parseWhole(text);
  const [minute, zone] = [text.slice(0, 17), text.slice(secondsPart.lastIndex)];
  if (minute !== known.minute || zone !== known.zone) {
    const at = parseWhole(`${minute}00${zone}`);
    if (at === null) return null;
    known = { minute, zone, at };
  }
  const digit = (index: number): number => text.charCodeAt(index) - 48;
  return known.at + digit(17) * 10_000 + digit(18) * 1000 + digit(20) * 100 + digit(21) * 10 + digit(22);
}

function parseWhole(text: string): number | null {
  const found = stampPattern.exec(text)?.groups;
  if (!found)
    return /^\d{10}(?:\.\d+)?$|^\d\.\d+e\+?0?9$/.test(text) ? Math.floor(Number(text) * 1000) : null;
  const { year, month, date, sign, zoneHours, zoneMinutes } = found;
  const clock = clockAt(text, 'YYYY-MM-DD '.length);
  const zone = sign ? Number(`${sign}1`) * (Number(zoneHours) * 60 + Number(zoneMinutes)) * 60_000 : 0;
  const at = Date.UTC(Number(year), Number(month) - 1, Number(date)) + clock - zone;
  // Go prints an unset time as the year 1, which Date.UTC takes for 1901.
  return at > 0 && Number(year) >= 1970 && Number(month) <= 12 && Number(date) <= 31 ? at : null;
}

/** The milliseconds since midnight of the `timeOfDay` that begins at `index`. */
export function clockAt(text: string, index: number): number {
  const digit = (offset: number): number => text.charCodeAt(index + offset) - 48;
  const pair = (offset: number): number => digit(offset) * 10 + digit(offset + 1);
  let ms = ((pair(0) * 60 + pair(3)) * 60 + pair(6)) * 1000;
  if (text[index + 8] !== '.' && text[index + 8] !== ',') return ms;
  for (let offset = 9, worth = 100; worth >= 1 && digit(offset) >= 0 && digit(offset) <= 9; worth /= 10)
    ms += digit(offset++) * worth;
  return ms;
}

/** By the day of `near`, month and date. A log has few days, and the calendar is slow. */
const midnights = new Map<number, [thisYear: number, lastYear: number]>();

/** klog and syslog give no year: take the last such date that is not after `near`, give or take a time zone. */
export function placeInYear(month: number, date: number, clock: number, near: number): number {
  const key = Math.floor(near / day) * 10_000 + month * 100 + date;
  let both = midnights.get(key);
  if (!both) {
    const year = new Date(near + day).getUTCFullYear();
    both = [Date.UTC(year, month - 1, date), Date.UTC(year - 1, month - 1, date)];
    if (midnights.size >= 1000) midnights.clear();
    midnights.set(key, both);
  }
  return clock + (both[0] + clock <= near + day ? both[0] : both[1]);
}

const unitMs: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: day,
  y: 365 * day,
};

/** Go's durations (`893µs`, `11m54.6s`) and kubectl's ages (`2d3h`), in milliseconds. Anything else is null. */
export function parseGoDuration(text: string): number | null {
  if (/^\d+\.\d+ms$/.test(text)) return parseFloat(text);
  if (/^\d+\.\d+s$/.test(text)) return Math.round(parseFloat(text) * 1e9) / 1e6;
  if (/^\d+\.\d+µs$/.test(text)) return Math.round(parseFloat(text) * 1e3) / 1e6;
  const part = /(?<amount>\d+(?:\.\d+)?)(?<unit>ns|[uµμm]s|[smhdy])/y;
  let total = 0;
  do {
    const { amount, unit } = part.exec(text)?.groups ?? {};
    if (!unit) return null;
    total += Number(amount) * (unitMs[unit] ?? 0);
  } while (part.lastIndex < text.length);
  return Math.round(total * 1e6) / 1e6;
}
