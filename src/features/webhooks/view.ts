import { list, millis, number, percent, plural } from '../../core/format.ts';
import { each, ratio } from '../../core/metric.ts';
import type { Metric } from '../../core/metric.ts';
import type { ClusterReport } from '../../core/report.ts';
import { notApplicable } from '../../core/table.ts';
import type { Cell } from '../../core/table.ts';
import type { Section } from '../../core/view.ts';
import { known } from '../../core/words.ts';
import type { WebhookFacts } from './measure.ts';
import { guardedBy, spanPhrase } from './words.ts';

const shownRows = 15;

function figures(it: WebhookFacts): Cell[] {
  const { state, calls, failed, meanMs, writeSharePercent, type } = it;
  const marked = (text: string | null, fault: typeof state): Cell =>
    text !== null && state === fault ? { text, tone: 'warning' } : text;
  return [
    calls > 0 && meanMs === null ? null : number(calls),
    calls === 0 ? notApplicable : marked(known(meanMs, millis), 'slow'),
    marked(calls === 0 && state === 'failing' ? 'down' : number(failed), 'failing'),
    number(it.denied),
    calls === 0 || type === 'conversion' ? notApplicable : known(writeSharePercent, percent),
  ];
}

function settings(it: WebhookFacts): Cell[] {
  const all = (read: (one: WebhookFacts['settings'][number]) => string): string | null =>
    list(new Set(it.settings.map(read))) || null;
  return [
    it.type,
    all(({ service, url }) => service ?? url ?? notApplicable),
    all(({ timeoutSeconds }) => `${timeoutSeconds} s`),
    all(({ failurePolicy }) => failurePolicy),
    guardedBy(it),
  ];
}

export function webhooksSection({ webhooks }: ClusterReport): Section {
  const all = webhooks?.all ?? [];
  const shown = all.slice(0, shownRows);
  const head = ['Webhook', 'Calls', 'Mean', 'Failed', 'Denied', 'Of write time'];
  const busy = shown.filter(({ calls, state }) => calls > 0 || state === 'failing');
  const span = `Calls that ended ${spanPhrase(webhooks?.spanSeconds ?? null, webhooks?.sinceStart ?? false)}.`;
  const more =
    all.length > shownRows ? [`${plural(all.length - shownRows, 'more webhook')} in the JSON report.`] : [];
  const label = 'Webhooks by the time that they take';
  return {
    id: 'webhooks',
    title: 'Webhooks',
    wide: true,
    blocks: [
      {
        only: 'page',
        label,
        table: {
          head: [...head, 'Type', 'Service', 'Time-out', 'On failure', 'Guards'],
          rows: shown.map((it) => [it.name, ...figures(it), ...settings(it)]),
          notes: [span, ...more],
        },
      },
      {
        only: 'terminal',
        label,
        table: { head, rows: busy.map((it) => [it.name, ...figures(it)]), notes: [span] },
      },
    ],
  };
}

/** Before there are two readings, no calls were counted, which is not the same as none. */
function counted({ webhooks }: ClusterReport): WebhookFacts[] {
  return webhooks?.spanSeconds ? webhooks.all : [];
}

const webhook = each(counted, { webhook: ({ name }) => name, type: ({ type }) => type });

export const webhookMetrics: Metric[] = [
  webhook('webhook_calls', 'Calls to the webhook that ended in the window', (it) => it.calls),
  webhook(
    'webhook_calls_failed',
    'Calls in the window that got no valid answer; a denial is an answer',
    (it) => it.failed,
  ),
  webhook('webhook_write_time_ratio', 'Its time as a share of the time of all writes', (it) =>
    ratio(it.writeSharePercent),
  ),
];
