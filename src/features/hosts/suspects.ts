import type { MasterFacts } from '../../core/facts.ts';
import { percent } from '../../core/format.ts';
import { highest } from '../../core/numbers.ts';
import type { Kind } from '../../core/observation.ts';
import { within } from '../../core/phrases.ts';
import type { Situation } from '../../core/rule.ts';
import { clearIf, notMeasured, reasons, uncovered, worstBy, type Assess } from '../../core/verdict.ts';
import { cpuPhrase, starvation, waitLimit } from './rules/cpu.ts';
import { availablePercent, memoryPhrase, oomKilledServers, signsOfHarm } from './rules/memory.ts';

/** Why the other masters were not measured. Where none was, only those that were asked are named. */
function gapsBeside(measured: MasterFacts[], situation: Situation, kind: Kind, otherwise: string): string[] {
  const others = situation.window.masters
    .filter(
      (it) => !measured.includes(it) && (measured.length > 0 || situation.evidence.latest(kind, it.address)),
    )
    .map(({ name, address }) => ({ label: name, subject: address }));
  return reasons(situation, kind, others, otherwise);
}

export const cpu: Assess = (situation) => {
  const { window, limits } = situation;
  const measured = window.masters.filter((master) => starvation(master, limits) !== null);
  const gaps = gapsBeside(measured, situation, 'host-cpu', 'no CPU pressure or run-queue figures yet');
  const worst = worstBy(measured, (master) => starvation(master, limits));
  if (!worst) return notMeasured(gaps);
  const clear = `clear is under ${percent(waitLimit(worst, limits) / 2)}`;
  const because = `Worst master, ${worst.name}: ${cpuPhrase(worst)} ${within(window)} (${clear}).`;
  return clearIf((starvation(worst, limits) ?? 1) < 0.5, because, gaps);
};

export const memory: Assess = (situation) => {
  const { window, limits } = situation;
  const measured = window.masters.filter((master) => availablePercent(master) !== null);
  const gaps = gapsBeside(measured, situation, 'host-memory', 'not measured');
  const worst = worstBy(measured, (master) => -(availablePercent(master) ?? 0));
  if (!worst) return notMeasured(gaps);
  gaps.push(...uncovered(situation, measured.length));
  const signs = [
    ...measured.flatMap((it) =>
      Object.values(signsOfHarm(situation, it)).map((sign) => `on ${it.name}, ${sign}`),
    ),
    ...oomKilledServers(situation).map(({ subject }) => `the API server on ${subject} was OOM-killed`),
  ];
  const pressure = highest(measured.map((master) => master.memory?.pressurePercent));
  const caveats = pressure === null ? ['memory pressure was not measured'] : [];
  const tightest = `Tightest master, ${worst.name}: ${memoryPhrase(worst)}`;
  if (signs.length > 0) return clearIf(false, `${tightest}; but ${signs.join('; ')}.`, gaps, caveats);
  if (pressure === null) return clearIf(true, `${tightest}.`, gaps, caveats);
  const limit = `the limit is ${percent(limits.memoryPressurePercent)}`;
  return clearIf(true, `${tightest}; pressure at most ${percent(pressure)} (${limit}), no OOM kill.`, gaps);
};
