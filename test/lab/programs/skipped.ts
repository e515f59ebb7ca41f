// Ends a test run with what it skipped, and why.
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestCase, TestProject, TestSuite } from 'vitest/node';

/** Test files run in other processes, so their reasons meet in a file. */
export function noteSkip(reasons: string[]): void {
  const file = process.env.LAB_SKIP_REASONS;
  if (file) appendFileSync(file, reasons.map((reason) => `${reason}\n`).join(''));
}

/** Joins the lines "NAME is missing: REMEDY" that have the same remedy. */
export function byRemedy(reasons: string[]): string[] {
  const names = new Map<string, Set<string>>();
  for (const reason of [...reasons].sort()) {
    const { name, remedy } = /^(?<name>\S+) is missing(?<remedy>.*)/.exec(reason)!.groups!;
    names.set(remedy!, (names.get(remedy!) ?? new Set<string>()).add(name!));
  }
  return [...names].map(
    ([remedy, set]) => `${[...set].join(', ')} ${set.size > 1 ? 'are' : 'is'} missing${remedy}`,
  );
}

const outermost = (task: TestCase | TestSuite): TestCase | TestSuite =>
  task.parent.type === 'module' ? task : outermost(task.parent);

function skippedGroups({ vitest }: TestProject): string[] {
  const wanted = vitest.config.testNamePattern ?? /^/;
  const counts = new Map<string, number>();
  for (const file of vitest.state.getTestModules()) {
    for (const test of file.children.allTests()) {
      if (test.options.mode !== 'skip' || !wanted.test(test.fullName.replaceAll(' > ', ' '))) continue;
      const group = `${file.relativeModuleId}: ${outermost(test).name}`;
      counts.set(group, (counts.get(group) ?? 0) + 1);
    }
  }
  return [...counts].map(([group, count]) => `${group} (${count})`).sort();
}

/** Vitest's global set-up. What it returns runs after the summary. */
export default function listSkipped(project: TestProject): () => void {
  const folder = mkdtempSync(join(tmpdir(), 'planeprobe-skips-'));
  const file = (process.env.LAB_SKIP_REASONS = join(folder, 'reasons'));
  writeFileSync(file, '');
  return () => {
    const reasons = readFileSync(file, 'utf8').split('\n').filter(Boolean);
    rmSync(folder, { recursive: true });
    if (reasons.length === 0) return;
    const list = (lines: string[]) => lines.map((line) => `  ${line}\n`).join('');
    process.stderr.write(`Skipped:\n${list(skippedGroups(project))}Because:\n${list(byRemedy(reasons))}`);
  };
}
