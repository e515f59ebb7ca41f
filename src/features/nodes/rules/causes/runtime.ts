import { number } from '../../../../core/format.ts';
import { quoted } from '../../../../core/log-signs.ts';
import type { NodeCase } from '../cases.ts';
import { condition, isReporting, runs, signOf } from './cause.ts';
import type { CauseFinder } from './cause.ts';

const runtimeDown = /container runtime is down|runtime status check may not have completed/i;

/** The kubelet's own complaint, which misleads when read alone. */
function complaint(node: NodeCase): string[] {
  const told = condition(node, runtimeDown);
  return told ? [told] : quoted(signOf(node, ['cri-unknown', 'runtime-down'])).slice(0, 1);
}

export const runtimeConfigInvalid: CauseFinder = (node) => {
  const sign = signOf(node, ['config-invalid']);
  const config = node.host?.runtimeConfig;
  // A containerd that still runs read its config before it broke, and a config that parses has been fixed.
  if (config ? config.error === null : !sign) return undefined;
  if (runs(node, 'containerd', 'crio', 'k3s') === true && !sign) return undefined;
  return {
    id: 'node-runtime-config-invalid',
    proof: sign || runs(node, 'containerd') === false ? 'confirmed' : 'unconfirmed',
    summary: `containerd on ${node.name} cannot start, because its config does not parse.`,
    evidence: [
      ...quoted(sign),
      config?.error && `containerd config dump: ${config.error}`,
      ...complaint(node),
    ],
    next: 'Fix a copy of /etc/containerd/config.toml, check it with `containerd --config FILE config dump`, put it in place and restart containerd.',
  };
};

/** One `kubectl logs -f` that finds no watcher logs this, and the kubelet carries on. */
function isHarmless(line: string): boolean {
  return /fsnotify watcher/i.test(line) && !/plugin|failed to (?:start|run)/i.test(line);
}

export const inotifyExhausted: CauseFinder = (node, setting) => {
  const names = ['inotify-instances', 'inotify-watches'] as const;
  // A kubelet that is running can log these for weeks; if its heartbeats fail, they are not why it is silent.
  const cutOff = signOf(node, ['no-route', 'api-timeout', 'api-refused', 'unauthorized']);
  const signs =
    cutOff || isReporting(node, setting) ? [] : node.signs.filter(({ line }) => !isHarmless(line));
  const sign = signOf(node, [...names], 'runtime') ?? signOf({ ...node, signs }, [...names]);
  const what = sign?.name === 'inotify-watches' ? 'watches' : 'instances';
  const limit = node.host?.sysctls.find(({ key }) => key.endsWith(what));
  const held = what === 'instances' ? (node.host?.inotifyInstances ?? null) : null;
  const full = limit !== undefined && held !== null && held >= limit.running && complaint(node).length > 0;
  if (!sign && !full) return undefined;
  const effect =
    sign?.log === 'kubelet'
      ? 'which the kubelet needs'
      : 'so the container runtime is up but its CRI plugin failed';
  return {
    id: 'node-inotify-exhausted',
    proof: sign ? 'confirmed' : 'unconfirmed',
    summary: `${node.name} has run out of inotify ${what}, ${effect}.`,
    evidence: [
      ...quoted(sign),
      limit &&
        `${limit.key} is ${number(limit.running)}${held === null ? '' : `, and root's processes hold ${number(held)}`}.`,
      limit &&
        held !== null &&
        held < limit.running * 0.9 &&
        'That is well under the limit. Either the shortage has passed and a restart is enough, or the runtime is in a user namespace with a lower user.max_inotify_instances.',
      limit?.boot &&
        limit.boot.value !== limit.running &&
        `${limit.boot.file} says ${number(limit.boot.value)}, which is not in effect.`,
      ...complaint(node).map((line) => `A consequence: ${line}`),
    ],
    next: `Raise fs.inotify.max_user_${what} in a file under /etc/sysctl.d, apply it with \`sysctl --system\`, then restart the runtime and the kubelet.`,
  };
};

export const criUnavailable: CauseFinder = (node, { past }) => {
  const failed = signOf(node, ['cri-failed']);
  const seen = complaint(node);
  const { name } = node;
  const id = 'node-cri-unavailable';
  // With CRI-O or cri-dockerd, a containerd that Docker brought along has its CRI plugin off by design.
  const other =
    runs(node, 'crio') === true || (runs(node, 'dockerd') === true && !signOf(node, ['cri-unknown']));
  if (node.host?.runtimeConfig?.criDisabled && seen.length > 0 && !other) {
    return {
      id,
      proof: 'confirmed',
      summary: `containerd on ${name} has its CRI plugin disabled, so the kubelet cannot use it.`,
      evidence: ['/etc/containerd/config.toml lists the CRI plugin in disabled_plugins.', ...seen],
      next: 'Take "cri" out of disabled_plugins and restart containerd.',
    };
  }
  if (failed && !other) {
    return {
      id,
      proof: 'confirmed',
      summary: `containerd on ${name} is up, but its CRI plugin failed to load.`,
      evidence: [...quoted(failed), ...seen],
      next: "Fix what that line of containerd's log names, and restart containerd.",
    };
  }
  if (seen.length === 0) return undefined;
  if (runs(node, 'containerd', 'crio', 'dockerd') === false) {
    return {
      id,
      proof: 'confirmed',
      summary: `No container runtime is running on ${name}.`,
      evidence: [...seen, 'There is no containerd, crio or dockerd process.'],
      next: 'Read why it stopped (`journalctl -u containerd -n 100`), then start it.',
    };
  }
  const sign = signOf(node, ['cri-unknown', 'runtime-down']);
  const read = node.log?.logs.includes('runtime') === true;
  const unknownService = sign?.name === 'cri-unknown';
  return {
    id,
    proof: 'indirect',
    summary: `The kubelet on ${name} ${unknownService ? 'finds no CRI service in its container runtime' : 'cannot reach its container runtime'}, for a reason that is not yet known.`,
    evidence: [
      ...new Set([...seen, ...quoted(sign)]),
      unknownService &&
        'Exhausted inotify, disabled_plugins and a containerd older than 1.6 all look like this.',
      read && "The part of the runtime's log that was read names no cause.",
    ],
    next:
      read || !past
        ? "Read containerd's log from its last start (`journalctl -u containerd -b`), and look for cri in disabled_plugins."
        : "Add containerd's log from its last start (`journalctl -u containerd -b`) and analyze again.",
  };
};

export const plegStuck: CauseFinder = (node, { past }) => {
  const told = condition(node, /pleg was last seen active/i);
  const sign = signOf(node, ['pleg']);
  if (!told && (!past || !sign)) return undefined;
  return {
    id: 'node-pleg-stuck',
    proof: 'confirmed',
    summary: `The kubelet on ${node.name} cannot finish listing its containers (PLEG): the runtime hangs or is overloaded.`,
    evidence: [told, ...quoted(sign)],
    next: 'Find the container on which `crictl inspect` hangs and any process stuck in state D, before restarting the runtime.',
  };
};
