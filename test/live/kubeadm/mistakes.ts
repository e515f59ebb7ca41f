// What people really do wrong. Each mistake must lead the service's report, and its playbook's own commands must undo it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { Finding } from '../../../src/core/report.ts';
import { packagePath } from '../../../src/package-root.ts';
import { faults, type KubeadmLab } from '../../lab/index.ts';
import { inRounds } from './service.ts';

interface Mistake {
  make: (lab: KubeadmLab) => Promise<unknown>;
  /** The finding's ID and subject. */
  key: string;
  says: RegExp;
  mend: (lab: KubeadmLab, finding: Finding) => Promise<unknown>;
}

/** The first block of a playbook's commands with each of these words, as one script. */
function commands(id: string, ...words: string[]): string {
  const page = readFileSync(packagePath(`playbooks/${id}.md`), 'utf8');
  const blocks = [...page.matchAll(/```sh\n([^]*?)\n *```/g)].map((match) => match[1]!);
  const blockWith = (word: string) =>
    blocks.find((block) => block.includes(word)) ?? assert.fail(`${id} has no command with ${word}`);
  return words.map(blockWith).join('\n');
}

const rewriteManifest =
  (component: string): Mistake['mend'] =>
  (lab, { id, subject }) =>
    lab.host(subject).exec(commands(id, 'configmap kubeadm-config', `phase control-plane ${component}`));

export const mistakes = {
  'bad YAML in a manifest': {
    make: (lab) => faults.badYaml(lab.host('cp-1'), 'kube-apiserver'),
    key: 'component-start-failed@cp-1',
    says: /API server.*manifests\/kube-apiserver\.yaml.*line \d+/,
    mend: rewriteManifest('apiserver'),
  },
  'an unknown flag of the controller manager': {
    make: (lab) => faults.unknownFlag(lab.host('cp-2'), 'kube-controller-manager'),
    key: 'component-start-failed@cp-2',
    says: /kube-controller-manager.*unknown flag: --no-such-flag/,
    mend: rewriteManifest('controller-manager'),
  },
  'a wrong image tag': {
    make: (lab) => faults.wrongImage(lab.host('cp-3'), 'kube-scheduler'),
    key: 'component-start-failed@cp-3',
    says: /image \S+kube-scheduler:v0\.0\.0 cannot be pulled/,
    mend: rewriteManifest('scheduler'),
  },
  'a stopped kubelet': {
    make: (lab) => faults.stoppedKubelet(lab.host('worker-1')),
    key: 'node-kubelet-stopped@worker-1',
    says: /is stopped/,
    mend: (lab, { id, subject }) => lab.host(subject).exec(commands(id, 'unmask')),
  },
  'a blocked port 10250': {
    make: (lab) => faults.blockedKubeletPort(lab, lab.host('worker-1')),
    key: 'node-kubelet-unreachable@worker-1',
    says: /API servers? of cp-.* cannot reach/,
    async mend(lab, { id, subject }) {
      for (const { address } of lab.masters)
        await lab.host(subject).exec(commands(id, 'ACCEPT'), { env: { PEER: address } });
      await lab.kubectl(['-n', 'kube-system', 'logs', `agent-${subject}`]);
    },
  },
  'a master that was wiped and never left etcd': {
    make: (lab) => faults.wipedMaster(lab.host('cp-3')),
    key: 'master-reset@cp-3',
    says: /manifests and data are gone, but it is still a member/,
    async mend(lab, { id, subject, next }) {
      const env = { MEMBER_ID: /member (\w+)/.exec(next)![1]!, NODE: subject };
      const script = commands(id, 'member list', 'member remove', 'print-join-command');
      const { stdout } = await lab.host('cp-1').exec(script, { env });
      await lab.host(subject).exec(/^kubeadm join .*/m.exec(stdout)![0], { timeoutMs: 300_000 });
    },
  },
} satisfies Record<string, Mistake>;

const keyOf = ({ id, subject }: Finding) => `${id}@${subject}`;

/** Makes these mistakes at once. For two rounds in a row they must lead, and nothing else may be called a cause. */
export async function namedAndMended(lab: KubeadmLab, ...made: Mistake[]): Promise<string> {
  for (const { make } of made) await make(lab);
  const since = Date.now();
  const [named] = await inRounds(lab, 2, ({ findings, headline }) => {
    const causes = findings.filter(({ role, state }) => role === 'cause' && state === 'active');
    assert.deepEqual(causes.map(keyOf).sort(), made.map(({ key }) => key).sort(), headline);
    assert.ok(causes.includes(findings[0]!), headline);
    for (const { key, says } of made) assert.match(causes.find((it) => keyOf(it) === key)!.summary, says);
  });
  for (const { key, mend } of made)
    await mend(
      lab,
      named!.findings.find((it) => keyOf(it) === key)!,
    );
  await lab.ready();
  await inRounds(lab, 1, ({ status, headline }) => assert.equal(status, 'ok', headline));
  return `led after ${Math.round((Date.parse(named!.observedAt) - since) / 1000)} s; ok after its playbook`;
}
