import { percent } from '../../core/format.ts';
import { cpuFigures, starvation } from './rules/cpu.ts';
import { availablePercent, distress, memoryPhrase } from './rules/memory.ts';
import type { MasterFacts } from '../../core/facts.ts';
import { highest } from '../../core/numbers.ts';
import { within } from '../../core/phrases.ts';
import { clearIf, notMeasured, reasons, uncovered, worstBy } from '../../core/verdict.ts';
import type { Assess, Unseen } from '../../core/verdict.ts';

function unseen({ name, address }: MasterFacts): Unseen {
  return { label: name, subject: address };
}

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
    return notMeasured(gaps);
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
    return notMeasured(gaps);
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
    [...gaps, ...uncovered(situation, seen.length)],
    pressure === null ? ['memory pressure was not measured'] : [],
  );
};
