import { number } from '../../../../core/format.ts';
import { quoted, type Sign } from '../../../../core/log-signs.ts';
import type { Value } from '../../../../core/observation.ts';
import type { SignName } from '../../patterns.ts';
import type { NodeCase } from '../cases.ts';
import { condition, isReporting, runs, signOf } from './cause.ts';
import type { Cause, CauseFinder } from './cause.ts';

const runtimeDown = /container runtime is down|runtime status check may not have completed/i;

/** The kubelet's own complaint, which misleads when read alone. */
function complaint(node: NodeCase): string[] {
  const reported = condition(node, runtimeDown);
  return reported ? [reported] : quoted(signOf(node, ['cri-unknown', 'runtime-down'])).slice(0, 1);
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

function inotifySign(node: NodeCase, reporting: boolean): Sign | undefined {
  const names: SignName[] = ['inotify-instances', 'inotify-watches'];
  const ofRuntime = signOf(node, names, 'runtime');
  // A kubelet that is running can log these for weeks; if its heartbeats fail, they are not why it is silent.
  const cutOff = signOf(node, ['no-route', 'api-timeout', 'api-refused', 'unauthorized']);
  if (ofRuntime || cutOff || reporting) return ofRuntime;
  return signOf({ signs: node.signs.filter(({ line }) => !isHarmless(line)) }, names);
}

/** `held` is how many instances root's processes hold, if that is known. */
function limitEvidence(
  { key, running, boot }: Value<'node-host'>['sysctls'][number],
  held: number | null,
): string[] {
  const limit = `${key} is ${number(running)}`;
  const lines = [held === null ? `${limit}.` : `${limit}, and root's processes hold ${number(held)}.`];
  if (held !== null && held < running * 0.9) {
    lines.push(
      'That is well under the limit. Either the shortage has passed and a restart is enough, ' +
        'or the runtime is in a user namespace with a lower user.max_inotify_instances.',
    );
  }
  if (boot && boot.value !== running)
    lines.push(`${boot.file} says ${number(boot.value)}, which is not in effect.`);
  return lines;
}

export const inotifyExhausted: CauseFinder = (node, context) => {
  const sign = inotifySign(node, isReporting(node, context));
  const { sysctls, inotifyInstances } = node.host ?? { sysctls: [], inotifyInstances: null };
  const what = sign?.name === 'inotify-watches' ? 'watches' : 'instances';
  const limit = sysctls.find(({ key }) => key.endsWith(what));
  const held = what === 'instances' ? inotifyInstances : null;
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
      ...(limit ? limitEvidence(limit, held) : []),
      ...complaint(node).map((line) => `A consequence: ${line}`),
    ],
    next:
      `Raise fs.inotify.max_user_${what} in a file under /etc/sysctl.d, apply it with \`sysctl --system\`, ` +
      'then restart the runtime and the kubelet.',
  };
};

export const criUnavailable: CauseFinder = (node, { past }) => {
  const failed = signOf(node, ['cri-failed']);
  const complaints = complaint(node);
  const { name } = node;
  const id = 'node-cri-unavailable';
  // With CRI-O or cri-dockerd, a containerd that Docker brought along has its CRI plugin off by design.
  const usesOtherRuntime =
    runs(node, 'crio') === true || (runs(node, 'dockerd') === true && !signOf(node, ['cri-unknown']));
  if (node.host?.runtimeConfig?.criDisabled && complaints.length > 0 && !usesOtherRuntime) {
    return {
      id,
      proof: 'confirmed',
      summary: `containerd on ${name} has its CRI plugin disabled, so the kubelet cannot use it.`,
      evidence: ['/etc/containerd/config.toml lists the CRI plugin in disabled_plugins.', ...complaints],
      next: 'Take "cri" out of disabled_plugins and restart containerd.',
    };
  }
  if (failed && !usesOtherRuntime) {
    return {
      id,
      proof: 'confirmed',
      summary: `containerd on ${name} is up, but its CRI plugin failed to load.`,
      evidence: [...quoted(failed), ...complaints],
      next: "Fix what that line of containerd's log names, and restart containerd.",
    };
  }
  if (complaints.length === 0) return undefined;
  if (runs(node, 'containerd', 'crio', 'dockerd') === false) {
    return {
      id,
      proof: 'confirmed',
      summary: `No container runtime is running on ${name}.`,
      evidence: [...complaints, 'There is no containerd, crio or dockerd process.'],
      next: 'Read why it stopped (`journalctl -u containerd -n 100`), then start it.',
    };
  }
  return criUnexplained(node, past);
};

function criUnexplained(node: NodeCase, past: boolean): Cause {
  const sign = signOf(node, ['cri-unknown', 'runtime-down']);
  const logWasRead = node.log?.logs.includes('runtime') === true;
  const noService = sign?.name === 'cri-unknown';
  const trouble = noService
    ? 'finds no CRI service in its container runtime'
    : 'cannot reach its container runtime';
  return {
    id: 'node-cri-unavailable',
    proof: 'indirect',
    summary: `The kubelet on ${node.name} ${trouble}, for a reason that is not yet known.`,
    evidence: [
      ...new Set([...complaint(node), ...quoted(sign)]),
      noService && 'Exhausted inotify, disabled_plugins and a containerd older than 1.6 all look like this.',
      logWasRead && "The part of the runtime's log that was read names no cause.",
    ],
    next:
      logWasRead || !past
        ? "Read containerd's log from its last start (`journalctl -u containerd -b`), and look for cri in disabled_plugins."
        : "Add containerd's log from its last start (`journalctl -u containerd -b`) and analyze again.",
  };
}

export const plegStuck: CauseFinder = (node, { past }) => {
  const reported = condition(node, /pleg was last seen active/i);
  const sign = signOf(node, ['pleg']);
  if (!reported && (!past || !sign)) return undefined;
  return {
    id: 'node-pleg-stuck',
    proof: 'confirmed',
    summary: `The kubelet on ${node.name} cannot finish listing its containers (PLEG): the runtime hangs or is overloaded.`,
    evidence: [reported, ...quoted(sign)],
    next: 'Find the container on which `crictl inspect` hangs and any process stuck in state D, before restarting the runtime.',
  };
};
