import { InputError } from '../../core/errors.ts';
import { number, plural } from '../../core/format.ts';
import { sum } from '../../core/numbers.ts';
import { redactAll } from '../../core/redact.ts';
import type { ClusterReport, InputUse } from '../../core/report.ts';
import { diagnose } from '../../diagnosis/diagnose.ts';
import { withLosses } from './losses.ts';
import { observe, type Request } from './observe.ts';
import { readers } from './readers.ts';
import { withUnnamedHosts } from './unnamed-hosts.ts';

const shownFiles = 20;
/** Headings, prompts and blank lines are never used, so less than half may still be all that matters. */
const leastUnderstood = 1 / 3;
/** An archive or a dump holds much that is not about the control plane. */
const enoughLines = 30;
const whatToAdd =
  "Add etcd's and the API server's whole logs, saved without a pager, and `etcdctl endpoint status --cluster`.";
const kinds = [...readers.flatMap(({ understands }) => understands ?? []), 'a bundle from check --save'];

/** The diagnosis of some files, or of one saved bundle. Throws if nothing in them is understood. */
export async function analyze(request: Request): Promise<ClusterReport> {
  return withLosses(await diagnoseFiles(request));
}

async function diagnoseFiles(request: Request): Promise<ClusterReport> {
  const { input, uses, bundles } = redactAll(await observe(request));
  const understood = uses.filter(({ linesUsed }) => linesUsed > 0);
  const [bundle] = bundles;
  if (bundle && (understood.length > 1 || bundles.length > 1 || uses.some(({ lost }) => lost))) {
    throw new InputError(`${bundle.file}: a bundle is replayed as it was saved, so give it alone`);
  }
  if (bundle) return diagnose(bundle.input);
  if (understood.length === 0) throw new InputError(nothingUnderstood(uses));
  // Once is enough, however many files were not understood.
  uses.find(({ linesUsed }) => linesUsed === 0)?.notes.push(`analyze understands ${kinds.join('; ')}`);
  return needingEvidence(withUnnamedHosts({ ...diagnose(input), inputs: uses }), uses);
}

/** OK needs evidence of health, in files that were mostly understood. */
function needingEvidence(report: ClusterReport, uses: InputUse[]): ClusterReport {
  if (report.status !== 'ok' && (report.status !== 'unknown' || report.outcomes.length > 0)) return report;
  const [lines, used] = [sum(uses.map((use) => use.lines)), sum(uses.map((use) => use.linesUsed))];
  if (report.status === 'ok' && used >= Math.min(lines * leastUnderstood, enoughLines))
    return withoutNoteAsHeadline(report);
  const why =
    report.status === 'ok'
      ? `only ${number(used)} of ${plural(lines, 'line')} were understood`
      : 'nothing in these files shows that the cluster is well';
  const note = report.findings[0]?.summary.replace(/[^.…]$/, '$&.');
  const headline = `${note ? `${note} No other` : 'No'} known fault was found, but ${why}. ${whatToAdd}`;
  return { ...report, status: 'unknown', headline };
}

/** Under "OK", a note's words would read as a fault. */
function withoutNoteAsHeadline(report: ClusterReport): ClusterReport {
  const { findings, headline } = report;
  if (headline !== findings[0]?.summary) return report;
  return {
    ...report,
    headline: `Nothing wrong was found in what these files cover, beyond ${plural(findings.length, 'note')}.`,
  };
}

function nothingUnderstood(uses: InputUse[]): string {
  const files = uses.slice(0, shownFiles).map(({ file, lines, notes }) => {
    return `  ${file}: ${notes.join('; ')}${lines > 0 ? ` (0 of ${plural(lines, 'line')} used)` : ''}`;
  });
  const more = uses.length > shownFiles ? [`  and ${plural(uses.length - shownFiles, 'more file')}`] : [];
  return [
    'nothing was understood',
    ...files,
    ...more,
    'analyze understands:',
    ...kinds.map((kind) => `  ${kind}`),
  ].join('\n');
}
