import { z } from 'zod';
import type { Observation, Value } from '../../../core/observation.ts';
import { readIperfJson } from './iperf.ts';
import { parseJson } from '../../../core/json.ts';
import { readPing } from '../../../parse/ping.ts';
import { cite, type Block, type Line, type Note, type Reader, type Sighting } from '../../../parse/reader.ts';
import { Latest } from '../../../parse/latest.ts';

interface Test {
  /** Where it ran, and the other end. */
  near: Sighting;
  far: Sighting;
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

const iperfRow =
  /^\[ *(?:\d+|SUM)\](?:\[(?<direction>TX|RX)-[CS]\])? +[\d.]+-[\d.]+ +sec +[\d.]+ \w?Bytes +(?<digits>[\d.]+) (?<prefix>[KMGT]?)(?<unit>bits|Bytes)\/sec(?<rest>.*)/;
const iperfNoise = /^(?:\[ ID\]|(?:- ){10}|iperf Done|Server listening on)/;

export const networkReader: Reader = {
  understands: 'ping and iperf3',
  start: () => {
    const tests = new Latest<Test>();
    const notes: Note[] = [];
    let block: Block | null = null;
    let ping: (Pick<Test, 'near' | 'far'> & { summary?: Line }) | null = null;
    let iperf: { far: Sighting; near: Sighting; inward: boolean; first: Line } | null = null;

    const here = (line: Line): Sighting => ({
      hostName: line.host ?? undefined,
      unnamed: `the host of ${line.block.file}`,
      hint: line.block.file,
    });

    function readPingLine(text: string, line: Line): boolean {
      const { name, address, from } =
        /^PING (?<name>\S+?) ?\((?:\S+ \()?(?<address>[\da-f.:]+)\)\)?(?: from (?<from>\S+))?/i.exec(text)
          ?.groups ?? {};
      const target = /^--- (?<host>\S+) ping6? statistics ---$/.exec(text)?.groups?.host;
      if (name || (target && (!ping || ping.summary)))
        ping = { near: { ...here(line), address: from }, far: { hostName: name ?? target, address } };
      if (name ?? target) return true;
      const isSummary = text.includes(' packets transmitted, ');
      if (!isSummary && !(ping?.summary && text.includes('min/avg/max')))
        return /^(?:\d+ bytes from|From \S+ .*icmp_seq)/.test(text);
      const typed = /\bping6? (?:\S+ )*?(?<host>[a-z\d][\w.:-]*[a-z.:][\w.:-]+)(?: |$)/i.exec(
        line.block.command ?? '',
      )?.groups?.host;
      if (isSummary && (!ping || ping.summary))
        ping = { near: here(line), far: { hostName: typed, unnamed: `the target of ${cite(line)}` } };
      if (!ping) return false;
      const summary = (ping.summary ??= line);
      const value = readPing(`${summary.text}\n${text}`);
      if (value?.sent)
        tests.set(cite(summary), { near: ping.near, far: ping.far, line: summary, ping: value });
      return value !== null;
    }

    function readIperfLine(text: string, line: Line): boolean {
      const { verb, target } =
        /^(?<verb>Connecting to host|Accepted connection from) (?<target>\S+),/.exec(text)?.groups ?? {};
      if (target)
        iperf = {
          near: here(line),
          far: { hostName: target },
          inward: verb?.startsWith('A') === true,
          first: line,
        };
      const { local, remote } =
        /^\[ *\d+\] local (?<local>\S+) port \d+ connected to (?<remote>\S+) port/.exec(text)?.groups ?? {};
      const row = iperfRow.exec(text);
      if (local ?? row)
        iperf ??= {
          near: here(line),
          far: { unnamed: `the target of ${cite(line)}` },
          inward: / -R\b/.test(line.block.command ?? ''),
          first: line,
        };
      if (!iperf) return false;
      if (local)
        [iperf.near.address, iperf.far.address] = [
          local.replace('::ffff:', ''),
          remote?.replace('::ffff:', ''),
        ];
      const reversed = text.startsWith('Reverse mode');
      if (reversed) iperf.inward = true;
      const { direction, digits, prefix = '', unit, rest = '' } = row?.groups ?? {};
      // With several streams the sum comes last. A UDP test runs at the rate asked for, so it says nothing.
      if (rest.endsWith('receiver') && !rest.includes('%') && Number(digits) > 0) {
        const bitsPerSecond = Math.round(
          Number(digits) *
            (unit === 'bits' ? 1000 : 1024) ** (prefix ? 'KMGT'.indexOf(prefix) + 1 : 0) *
            (unit === 'bits' ? 1 : 8),
        );
        const inward = direction ? direction === 'RX' : iperf.inward;
        tests.set(`${cite(iperf.first)} ${String(inward)}`, {
          near: iperf.near,
          far: iperf.far,
          line,
          bitsPerSecond,
          inward,
        });
      }
      return Boolean(target ?? local ?? row) || reversed || iperfNoise.test(text);
    }

    return {
      line: (line) => {
        if (block !== line.block) [block, ping, iperf] = [line.block, null, null];
        const text = line.text.trim().slice(0, 400);
        return readPingLine(text, line) ? 'ping' : readIperfLine(text, line) ? 'iperf3' : undefined;
      },
      json: (text, line) => {
        const json = text.includes('"sum_received"') ? parseJson(text) : null;
        const { connected: [ends] = [], test_start: start } = iperfStart.safeParse(json).data?.start ?? {};
        const result = readIperfJson(json);
        if (!ends || 'error' in result) return undefined;
        tests.set(cite(line), {
          near: { ...here(line), address: ends.local_host },
          far: { address: ends.remote_host },
          line,
          inward: start?.reverse === 1,
          ...result,
        });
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
          return [
            value
              ? { ...stamp, kind: 'ping', value }
              : { ...stamp, kind: 'throughput', value: { bitsPerSecond } },
          ];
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
