import { bytes, percent, plural } from '../../text/format.ts';
import { busyApiServer } from '../control-plane/cpu.ts';
import { fragmentedPercent, quotaUse } from '../control-plane/database.ts';
import type { MemberFacts } from '../facts.ts';
import { highest, sum } from '../measure/numbers.ts';
import { within } from '../phrases.ts';
import { clearIf, notMeasured, reasons, worstBy } from './verdict.ts';
import type { Assess, Unseen } from './verdict.ts';

function unseen({ id, subject }: MemberFacts): Unseen {
  return { label: subject, subject: id };
}

export const database: Assess = (situation) => {
  const { window, limits, topology, evidence } = situation;
  const blind = window.members.filter(({ dbSizeBytes }) => dbSizeBytes === null);
  const gaps = reasons(situation, 'etcd-status', blind.map(unseen), 'size unknown');
  const largest = worstBy(window.members, ({ dbSizeBytes }) => dbSizeBytes);
  if (!largest?.dbSizeBytes) {
    return notMeasured(
      situation,
      'Access to etcd would measure it.',
      'The output of `etcdctl endpoint status --cluster -w json` would measure it.',
    );
  }
  const use = quotaUse(window.members);
  const free = highest(window.members.map(fragmentedPercent));
  const asked = window.members.some(({ id }) => evidence.value('etcd-status', id));
  const defrags = window.members.some(({ state }) => state === 'defragmenting');
  const because = [
    `The largest file is ${use?.phrase ?? bytes(largest.dbSizeBytes)}`,
    asked && 'no alarm',
    free !== null &&
      free >= limits.fragmentedPercent &&
      `${percent(free)} is free pages, which alone slows nothing`,
  ].filter(Boolean);
  const caveats = [
    free === null && 'the in-use size is unknown, and so is fragmentation',
    largest.quotaBytes === null && 'the quota was not read',
    !asked && 'alarms were not read',
  ].filter((gap) => typeof gap === 'string');
  // Every member holds the same data, so in files one member's size speaks for the rest.
  const [blocking, noted] = topology.origin === 'live' ? [gaps, caveats] : [[], [...gaps, ...caveats]];
  return clearIf(
    !defrags && (use?.share ?? Infinity) < limits.quotaWarningPercent,
    `${because.join('; ')}.`,
    blocking,
    noted,
  );
};

export const requests: Assess = (situation) => {
  const { window, limits, evidence } = situation;
  const { count, by, groups } = window.slowRequests;
  const blind = window.members.filter(({ slowRequests }) => slowRequests === null);
  if (count === null) {
    return notMeasured(
      situation,
      "etcd's metrics or its log would measure it.",
      "etcd's log would measure it.",
    );
  }
  const gaps = [
    ...reasons(situation, 'etcd-metrics', blind.map(unseen), 'its slow requests were not counted'),
    // Large LISTs may come from its cache, or have left etcd just before the window.
    ...window.masters.flatMap((master) => busyApiServer(window, master) ?? []),
  ];
  const sent = highest(window.members.map(({ clientSentBytesPerSecond }) => clientSentBytesPerSecond));
  const traffic = sent === null ? '' : `; no member sends over ${bytes(sent)} a second to its clients`;
  // Large answers can be quick for etcd and still crush the API server.
  const quiet = (sent ?? 0) < limits.clientSentBytesPerSecond / 4;
  if (count === 0) return clearIf(quiet, `No slow request ${within(window)}${traffic}.`, gaps);

  const unread = window.members.filter(
    ({ id, slowRequests }) => slowRequests && !evidence.value('etcd-log', id),
  );
  const logGaps = reasons(
    situation,
    'etcd-log',
    unread.map(unseen),
    "etcd's log, through a kubeconfig or SSH, would show their size",
  );
  if (!by)
    return clearIf(false, `${plural(count, 'slow request')} of unknown size ${within(window)}${traffic}.`, [
      ...gaps,
      ...logGaps,
    ]);
  const most = highest(groups.map(({ maxBytes }) => maxBytes)) ?? 0;
  const sized = sum(groups.map((group) => group.count));
  const because = `${by.range} of ${plural(count, 'slow request')} were large ranges; the largest answer was ${bytes(most)} (large is ${bytes(limits.largeResponseBytes)})${traffic}.`;
  return clearIf(quiet && by.range === 0 && sized > 0 && most < limits.largeResponseBytes, because, [
    ...gaps,
    ...logGaps,
  ]);
};
