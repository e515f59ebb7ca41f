import { z } from 'zod';
import type { Observation, Value } from '../../../core/observation.ts';
import { readIperfJson } from './iperf.ts';
import { parseJson } from '../../../core/json.ts';
import { readPing } from '../../../parse/ping.ts';
import { cite, type Block, type Line, type Note, type Reader, type Sighting } from '../../../parse/reader.ts';
import { Latest } from '../../../parse/latest.ts';

/** Where a test ran, and the other end. */
interface Ends {
  near: Sighting;
  far: Sighting;
}

interface Test extends Ends {
  line: Line;
  ping?: Value<'ping'>;
  bitsPerSecond?: number;
  /** iperf3's data flowed toward `near`. */
  inward?: boolean;
}

const iperfStart = z.object({
  start: z.object({
    connected: z.array(z.object({ local_host: z.string(), remote_host: z.string() })),
    test_start: z.object({ reverse: z.number() }).optional(),
  }),
});

const pingStart = /^PING (?<name>\S+?) ?\((?:\S+ \()?(?<address>[\da-f.:]+)\)\)?(?: from (?<from>\S+))?/i;
const pingHeading = /(?<=^--- )\S+(?= ping6? statistics ---$)/;
const pingCommand = /\bping6? (?:\S+ )*?(?<host>[a-z\d][\w.:-]*[a-z.:][\w.:-]+)(?: |$)/i;
const pingReply = /^(?:\d+ bytes from|From \S+ .*icmp_seq)/;
const iperfTarget = /^(?:Connecting to host|Accepted connection from) (?<target>\S+),/;
const iperfSocket =
  /^\[ *\d+\] local (?:::ffff:)?(?<local>\S+) port \d+ connected to (?:::ffff:)?(?<remote>\S+) port/;
const iperfRow =
  /^\[ *(?:\d+|SUM)\](?:\[(?<direction>TX|RX)-[CS]\])? +[\d.]+-[\d.]+ +sec +[\d.]+ \w?Bytes +(?<rate>[\d.]+ [KMGT]?(?:bits|Bytes)\/sec.*)/;
const iperfNoise = /^(?:\[ ID\]|(?:- ){10}|iperf Done|Server listening on|Reverse mode)/;

/** The ends of a test that ran where this line was printed. */
function endsAt(line: Line, hostName?: string): Ends {
  const { file } = line.block;
  return {
    near: { hostName: line.host ?? undefined, unnamed: `the host of ${file}`, hint: file },
    far: { hostName, unnamed: `the target of ${cite(line)}` },
  };
}

/** Reads the runs of ping in one block. Any of their first lines may be missing. */
function pingLines(tests: Latest<Test>): (text: string, line: Line) => boolean {
  let unfinished: Ends | undefined;
  let finished: Test | undefined;
  return (text, line) => {
    const { name = pingHeading.exec(text)?.[0], address, from } = pingStart.exec(text)?.groups ?? {};
    if (name) {
      if (address ?? !unfinished) unfinished = withAddresses(endsAt(line, name), from, address);
      finished = undefined;
      return true;
    }
    if (text.includes(' packets transmitted, ')) {
      finished = { ...(unfinished ?? endsAt(line, typedTarget(line))), line };
      unfinished = undefined;
    } else if (!finished || !text.includes('min/avg/max')) return pingReply.test(text);
    const ping = readPing(`${finished.line.text}\n${text}`);
    if (ping?.sent) tests.set(cite(finished.line), { ...finished, ping });
    return ping !== null;
  };
}

function typedTarget({ block }: Line): string | undefined {
  return pingCommand.exec(block.command ?? '')?.groups?.host;
}

function withAddresses(ends: Ends, near: string | undefined, far: string | undefined): Ends {
  ends.near.address = near;
  ends.far.address = far;
  return ends;
}

/** Of a receiver's row, from its rate on. A UDP test runs at the rate asked for, so it says nothing. */
function receivedBits(rate: string): number {
  if (!rate.endsWith('receiver') || rate.includes('%')) return 0;
  const [digits, unit = ''] = rate.split(' ');
  const power = 'KMGT'.indexOf(unit.charAt(0)) + 1;
  return Math.round(Number(digits) * (unit.includes('bits') ? 1000 ** power : 8 * 1024 ** power));
}

function iperfFields(text: string): Record<string, string | undefined> {
  return (iperfTarget.exec(text) ?? iperfSocket.exec(text) ?? iperfRow.exec(text))?.groups ?? {};
}

/** Reads the runs of iperf3 in one block, as its client or its server prints them. */
function iperfLines(tests: Latest<Test>): (text: string, line: Line) => boolean {
  let run: Test | undefined;
  return (text, line) => {
    const { target, local, remote, direction, rate } = iperfFields(text);
    if (run && text.startsWith('Reverse mode')) run.inward = true;
    if (!(target ?? local ?? rate)) return run !== undefined && iperfNoise.test(text);
    if (target) run = { ...endsAt(line, target), line, inward: text.startsWith('Accepted') };
    run ??= { ...endsAt(line), line, inward: / -R\b/.test(String(line.block.command)) };
    if (local) withAddresses(run, local, remote);
    if (rate) addIperfRow(tests, { ...run, ...(direction && { inward: direction === 'RX' }) }, rate, line);
    return true;
  };
}

/** With several streams the sum comes last, and replaces the rows before it. */
function addIperfRow(tests: Latest<Test>, run: Test, rate: string, line: Line): void {
  const bitsPerSecond = receivedBits(rate);
  if (bitsPerSecond > 0)
    tests.set(`${cite(run.line)} ${String(run.inward)}`, { ...run, line, bitsPerSecond });
}

export const networkReader: Reader = {
  understands: 'ping and iperf3',
  start: () => {
    const tests = new Latest<Test>();
    const notes: Note[] = [];
    let block: Block | null = null;
    let [isPing, isIperf] = [pingLines(tests), iperfLines(tests)];

    return {
      line: (line) => {
        if (block !== line.block)
          [block, isPing, isIperf] = [line.block, pingLines(tests), iperfLines(tests)];
        const text = line.text.trim().slice(0, 400);
        if (isPing(text, line)) return 'ping';
        return isIperf(text, line) ? 'iperf3' : undefined;
      },
      json: (text, line) => {
        const json = text.includes('"sum_received"') ? parseJson(text) : null;
        const { connected: [ends] = [], test_start: start } = iperfStart.safeParse(json).data?.start ?? {};
        const result = readIperfJson(json);
        if (!ends || 'error' in result) return undefined;
        const both = withAddresses(endsAt(line), ends.local_host, ends.remote_host);
        tests.set(cite(line), { ...both, line, inward: start?.reverse === 1, ...result });
        return 'iperf3';
      },
      sightings: () => {
        placePings(tests.all(), notes);
        return tests.all().flatMap(({ near, far }) => [near, far]);
      },
      finish: ({ now, subjects }) =>
        tests.all().flatMap(({ near, far, line, ping: value, bitsPerSecond = 0, inward }): Observation[] => {
          const [subject, peer] = [subjects.host(inward ? far : near), subjects.host(inward ? near : far)];
          const outsider = [near, far].find(subjects.isOutsider);
          if (outsider ?? subject === peer) {
            const why = outsider
              ? `${subjects.host(outsider)} is not one of the masters in the other files`
              : 'both its ends are one host';
            notes.push({
              file: line.block.file,
              text: `the test at line ${line.number} is left out: ${why}`,
            });
            return [];
          }
          const stamp = { subject, peer, from: now, to: now, source: cite(line) };
          if (value) return [{ ...stamp, kind: 'ping', value }];
          return [{ ...stamp, kind: 'throughput', value: { bitsPerSecond } }];
        }),
      notes: () => notes,
    };
  },
};

/** ping does not print where it ran, and iperf3 does. A file's pings are put on the one host that also tested their targets. */
function placePings(tests: Test[], notes: Note[]): void {
  const unplaced = tests.filter(({ ping, near }) => ping && !near.hostName && !near.address);
  for (const file of new Set(unplaced.map(({ line }) => line.block.file))) {
    const pings = unplaced.filter(({ line }) => line.block.file === file);
    const targets = pings.flatMap(({ far }) => far.address ?? far.hostName ?? []);
    const alike = tests.filter(({ ping, far }) => !ping && targets.includes(far.address ?? ''));
    const [only, ...others] = new Set(alike.map(({ near }) => near.address));
    if (!only || others.length > 0 || targets.includes(only)) continue;
    for (const { near } of pings) near.address = only;
    notes.push({ file, text: `its pings are taken to be from ${only}, as iperf3 to the same host was` });
  }
}
