import { analyze } from '../../sources/files/analyze.ts';
import { Progress } from '../../sources/files/progress.ts';
import { findSources } from '../../sources/files/sources.ts';
import { exitCodes, reportOf } from '../../core/report.ts';
import { InputError } from '../../core/errors.ts';
import { renderReport, type Format } from '../../outputs/report/render.ts';

interface AnalyzeOptions {
  output: Format;
  baseline?: string;
}

export async function run(paths: string[], options: AnalyzeOptions): Promise<number> {
  if (paths.length === 0 && process.stdin.isTTY)
    throw new InputError('name files or folders to read, or - to paste');
  const named = paths.length > 0 ? paths : ['-'];
  if (options.baseline === '-' && named.includes('-'))
    throw new InputError('standard input can be read only once');
  const sources = await findSources(named);
  const [baseline, ...others] = options.baseline === undefined ? [] : await findSources([options.baseline]);
  if (others.length > 0) throw new InputError('--baseline takes one file');
  if (named.includes('-') && process.stdin.isTTY)
    process.stderr.write('Paste, then press Ctrl-D on a new line.\n');

  const progress = new Progress(process.stderr);
  const watched = sources.map((source) =>
    source.name === 'stdin' && process.stdin.isTTY ? source : progress.watch(source),
  );
  const report = await analyze({ sources: watched, baseline, clock: Date.now() }).finally(() =>
    progress.end(),
  );
  process.stdout.write(await renderReport(reportOf([report]), options.output));
  return exitCodes[report.status];
}
