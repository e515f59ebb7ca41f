import { millis, percent, plural } from '../../text/format.ts';
import { cpuFigures, starvation } from '../control-plane/cpu.ts';
import { availablePercent, distress, memoryPhrase } from '../control-plane/memory.ts';
import type { MasterFacts } from '../facts.ts';
import { highest } from '../measure/numbers.ts';
import { diskPhrase, within } from '../phrases.ts';
import { clearIf, notMeasured, reasons, worstBy } from './verdict.ts';
import type { Assess, Unseen } from './verdict.ts';

/** Fewer syncs than this say little about a disk. */
const enoughSyncs = 10;

function unseen({ name, address }: MasterFacts): Unseen {
  return { label: name, subject: address };
}

export const disk: Assess = (situation) => {
  const { window, limits } = situation;
  const blind = window.members
    .filter(({ fsync }) => !fsync)
    .map(({ id, subject }) => ({ label: subject, subject: id }));
  // A sync that hangs is never counted, so the quick ones before it prove nothing.
  const stuck = window.members.filter(({ fsync, problem }) => fsync && problem);
  const gaps = [
    ...reasons(situation, 'etcd-metrics', blind, 'needs two readings of its metrics'),
    ...stuck.map(({ subject, problem }) => `${subject}: ${problem ?? ''}`),
  ];
  const worst = worstBy(
    window.members.filter(({ fsync }) => fsync),
    ({ fsync }) => fsync?.p99Ms,
  );
  if (!worst?.fsync) {
    const files =
      "Two readings of etcd's /metrics would measure it; its log shows only syncs of over a second.";
    return notMeasured(
      situation,
      "etcd's metrics would measure it.",
      files,
      situation.topology.origin === 'live' ? gaps : [],
    );
  }
  if (worst.fsync.count === 0)
    return clearIf(false, `Nothing was written ${within(window)}, so the disks were not tried.`, gaps);
  const few = window.members.filter(({ fsync }) => fsync && fsync.count < enoughSyncs);
  const commitMs = highest(window.members.map(({ commit }) => commit?.p99Ms));
  const quick =
    (worst.fsync.p99Ms ?? Infinity) <= limits.fsyncHealthyMs && (commitMs ?? 0) <= limits.commitHealthyMs;
  const commits = commitMs === null ? '' : `; commit p99 ${millis(commitMs)}`;
  const healthy = `healthy is a p99 under ${millis(limits.fsyncHealthyMs)} and ${millis(limits.commitHealthyMs)}`;
  return clearIf(
    quick,
    `Worst member, ${worst.subject}: ${diskPhrase('WAL sync', worst.fsync)}${commits} (${healthy}).`,
    [...gaps, ...few.map(({ subject, fsync }) => `${subject}: only ${plural(fsync?.count ?? 0, 'sync')}`)],
  );
};

export const cpu: Assess = (situation) => {
  const { window, limits } = situation;
  const blind = window.masters.filter((master) => starvation(master, limits) === null);
  const worst = worstBy(
    window.masters.filter((master) => !blind.includes(master)),
    (master) => starvation(master, limits),
  );
  const failed = blind.filter(({ address }) => worst ?? situation.evidence.latest('host-cpu', address));
  const gaps = reasons(situation, 'host-cpu', failed.map(unseen), 'no CPU pressure or run-queue figures yet');
  if (!worst) {
    return notMeasured(
      situation,
      'SSH to the masters, or node_exporter, would measure it.',
      'Only `planeprobe check` with SSH or node_exporter measures it.',
      gaps,
    );
  }
  const limit =
    typeof worst.etcd?.cpuWaitPercent === 'number' ? limits.cpuWaitPercent : limits.cpuPressurePercent;
  const because = `Worst master, ${worst.name}: ${cpuFigures(worst).join(', ')} ${within(window)} (clear is under ${percent(limit / 2)}).`;
  return clearIf((starvation(worst, limits) ?? 1) < 0.5, because, gaps);
};

export const memory: Assess = (situation) => {
  const { window, limits, now } = situation;
  const blind = window.masters.filter((master) => availablePercent(master) === null);
  const seen = window.masters.filter((master) => !blind.includes(master));
  const worst = worstBy(seen, (master) => -(availablePercent(master) ?? 0));
  const failed = blind.filter(({ address }) => worst ?? situation.evidence.latest('host-memory', address));
  const gaps = reasons(situation, 'host-memory', failed.map(unseen), 'not measured');
  if (!worst) {
    return notMeasured(
      situation,
      'SSH to the masters, or node_exporter, would measure it.',
      'The output of `free` on each master would measure it.',
      gaps,
    );
  }
  const signs = [
    ...seen.flatMap((master) =>
      Object.values(distress(situation, master)).map((sign) => `on ${master.name}, ${sign}`),
    ),
    ...window.apiServers
      .filter(
        (server) =>
          server.lastRestartReason === 'OOMKilled' &&
          now - Date.parse(server.lastRestartAt ?? '') < limits.restartRecentMinutes * 60_000,
      )
      .map(({ subject }) => `the API server on ${subject} was OOM-killed`),
  ];
  const pressure = highest(seen.map((master) => master.memory?.pressurePercent));
  const calm =
    pressure === null
      ? ''
      : `; pressure at most ${percent(pressure)} (the limit is ${percent(limits.memoryPressurePercent)}), no OOM kill`;
  const because = `Tightest master, ${worst.name}: ${memoryPhrase(worst)}${signs.length > 0 ? `; but ${signs.join('; ')}` : calm}.`;
  return clearIf(
    signs.length === 0,
    because,
    gaps,
    pressure === null ? ['memory pressure was not measured'] : [],
  );
};
