// Webhooks, aggregated APIs and what fills etcd. Each fault stands among innocents of its kind.
import { faults, repeating, startExtensions, waitFor } from '../../lab/index.ts';
import type { Extensions, Lab, Undo } from '../../lab/index.ts';
import type { WebhookOptions } from '../../lab/kubernetes/extensions.ts';
import type { Dice } from './dice.ts';
import type { Cause, Injected, Scenario } from './scenario.ts';

let extensions: Extensions;

async function innocents(lab: Lab): Promise<void> {
  extensions = await startExtensions(lab);
  await extensions.webhook('quick.lab.example', { type: 'mutating', afterMs: 20 });
  await extensions.webhook('policy.lab.example', { does: 'deny' });
  await extensions.apiService('well.lab.example');
}

const undoing = (undos: Undo[]) => async () => void (await Promise.all(undos.map((undo) => undo())));
const writers = (count: number, write = extensions.write) =>
  Array.from({ length: count }, () => repeating(write));
const through = (lab: Lab, number = 1) => [lab.kube.apiserver(number).host.address];

function webhook(id: string, choose: (dice: Dice) => WebhookOptions, more: Partial<Cause> = {}) {
  return async (lab: Lab, dice: Dice): Promise<Injected> => {
    // The API server keeps the counters of an earlier run's webhook.
    const subject = `guard-${dice.between(1000, 9999)}.lab.example`;
    const options = { type: dice.pick(['mutating', 'validating'] as const), ...choose(dice) };
    return {
      what: Object.entries(options).flat().join(' '),
      causes: [{ ids: [id], hosts: through(lab), subject, suspect: 'webhooks', ...more }],
      undo: undoing([await extensions.webhook(subject, options), ...writers(dice.between(2, 4))]),
    };
  };
}

function conversion(id: string, options: WebhookOptions) {
  return async (lab: Lab, dice: Dice): Promise<Injected> => {
    const plural = `things${dice.between(1000, 9999)}`;
    const remove = await extensions.conversion(plural, options);
    return {
      what: Object.entries(options).flat().join(' '),
      causes: [{ ids: [id], hosts: through(lab), subject: `${plural}.lab.example`, suspect: 'webhooks' }],
      undo: undoing([remove, ...writers(3, () => extensions.writeConverted(plural)), ...writers(1)]),
    };
  };
}

/** One that failed and was removed, and one that failed and was repaired. The counters still hold both. */
async function pastFaults(lab: Lab): Promise<void> {
  await innocents(lab);
  const names = ['removed.lab.example', 'repaired.lab.example'];
  const undos = await Promise.all(names.map((name) => extensions.webhook(name, { does: 'error' })));
  const counted = async (pattern: RegExp) => {
    await extensions.write().catch(() => undefined);
    return pattern.test(await lab.kube.request('/metrics', { timeoutMs: 30_000 }));
  };
  await waitFor(() => counted(/calling_webhook_error",name="repaired.* [3-9]$/m), { intervalMs: 200 });
  await undoing(undos)();
  await extensions.webhook(names[1]);
  await waitFor(() => counted(/_count\{name="repaired.*rejected="false"/), { intervalMs: 200 });
}

function apiService(from: number, services: string[]) {
  return async (lab: Lab, dice: Dice): Promise<Injected> => {
    const service = dice.pick(services);
    const subject = 'v1beta1.metrics.k8s.io';
    return {
      what: `Service ${service}`,
      causes: [{ ids: ['apiservice-unavailable'], hosts: through(lab, from), subject, early: true }],
      undo: await extensions.apiService('metrics.k8s.io', service),
    };
  };
}

const failsOpen = { failurePolicy: 'Ignore' } as const;
const hanging = (dice: Dice) => ({ ...failsOpen, afterMs: 60_000, timeoutSeconds: dice.between(10, 20) });

type Case = Pick<Scenario, 'name' | 'inject'> & Partial<Scenario>;

const cases = (sized: boolean): Case[] => [
  {
    name: 'webhook-slow',
    places: ['service/calls'],
    inject: webhook('webhook-slow', (dice) => ({ afterMs: dice.between(800, 2500) })),
  },
  {
    name: 'webhook-dead',
    places: ['service/calls', 'service/process'],
    inject: webhook('webhook-failing', () => ({ service: 'no-pods' })),
  },
  { name: 'webhook-hanging', places: ['service/calls'], inject: webhook('webhook-failing', hanging) },
  {
    name: 'webhook-failing-open',
    places: ['service/calls'],
    inject: webhook('webhook-failing', () => ({ ...failsOpen, does: 'error' }), { early: true }),
  },
  {
    name: 'conversion-slow',
    places: ['service/calls'],
    inject: conversion('webhook-slow', { afterMs: 1200 }),
  },
  {
    name: 'conversion-failing',
    places: ['service/calls'],
    inject: conversion('webhook-failing', { does: 'error' }),
  },
  {
    name: 'harmless-webhooks',
    kind: 'none',
    prepare: pastFaults,
    inject: async () => ({
      what: 'quick, denying, removed and repaired',
      causes: [],
      undo: undoing(writers(3)),
    }),
  },
  {
    name: 'apiservice-down',
    places: ['service/calls', 'service/process'],
    inject: apiService(1, ['no-pods', 'gone']),
  },
  {
    name: 'apiservice-cut-off',
    places: ['service/calls', 'service/network', 'network/network'],
    loopback: { members: 2, apiservers: 2 },
    async prepare(lab) {
      await faults.cutOffFromPods(lab, lab.kube.apiserver(2));
      extensions = await startExtensions(lab);
    },
    inject: apiService(2, ['extension']),
  },
  {
    name: 'etcd-filled',
    places: ['etcd/data'],
    idle: true,
    // Values this large leave megabytes of free pages, so a fuller file could run into the quota.
    thresholds: { quotaWarningPercent: 50 },
    loopback: {
      etcdFlags: [`--quota-backend-bytes=${2 ** 25}`],
      apiserverFlags: ['--etcd-count-metric-poll-period=5s'],
    },
    // It has no undo, so every run finds it there.
    prepare: (lab) => faults.filledBySecrets(lab, 18),
    inject: async () => ({
      what: '18 MB in 36 Secrets, beside 136 ServiceAccounts',
      // With only counts, the quota leads, and the finding says that the resource is not known.
      causes: ['etcd-filled-by', ...(sized ? [] : ['etcd-quota-near'])].map((id) => ({
        ids: [id],
        hosts: [],
        early: true,
      })),
    }),
  },
];

export const extensionScenarios = (['1.30', '1.34'] as const).flatMap((kubernetes) =>
  cases(kubernetes === '1.34').map((it): Scenario => ({
    kind: 'statistical',
    prepare: innocents,
    ...it,
    name: `${it.name}-${kubernetes}`,
    loopback: { members: 1, apiservers: 1, kubernetes, ...it.loopback },
  })),
);
