import type { Sign } from '../../core/log-signs.ts';
import type { Observation } from '../../core/observation.ts';
import type { Program } from '../../parse/log/pattern.ts';
import { Timeline } from '../../parse/log/timeline.ts';
import { parseEventRow } from '../../parse/event-row.ts';
import { cite, type Reader } from '../../parse/reader.ts';

const labels: Record<Program, string> = {
  etcd: 'etcd log',
  'kube-apiserver': 'API server log',
  'kube-controller-manager': 'controller manager log',
  'kube-scheduler': 'scheduler log',
  kubelet: 'kubelet log',
  runtime: 'container runtime log',
  k3s: 'RKE2 or k3s journal',
  kubectl: "kubectl's output",
  kubeadm: "kubeadm's output",
  minikube: "minikube's output",
  systemd: 'journal',
  kernel: 'kernel log',
  talos: 'Talos log',
};

const tableHeader = /^NAME(?:SPACE)? +[A-Z]/;

export const logReader: Reader = {
  understands:
    'the logs of the API server, the controllers, the kubelet, its runtime, k3s and Talos; ' +
    'events; the output of kubeadm and minikube; kubectl -v=6; /readyz?verbose',
  start: (_, logs) => ({
    readsRecords: true,
    line: (line, claim) => {
      if (line.block.command && tableHeader.test(line.text)) logs.addTable(line);
      const stream = line.text === '' || claim ? undefined : logs.add(line);
      if (!stream) return undefined;
      if (parseEventRow(line.text)) return 'events';
      return stream.program ? labels[stream.program] : 'log lines';
    },
    finish: ({ now, subjects }) => {
      const timeline = new Timeline(logs.streams);
      return logs.streams.flatMap((stream): Observation[] => {
        const { member, program, host, first } = stream;
        const value = timeline.summaryOf(stream);
        const stamp = { kind: 'log', peer: cite(first), source: cite(first), from: now, to: now } as const;
        const subject = host ?? first.block.file;
        if (!member) return [{ ...stamp, subject, value }];
        const ofMember = { ...stamp, subject: subjects.member(member) };
        if (program === 'etcd') return [{ ...ofMember, value }];
        // k3s writes etcd's lines among its own, and so does a paste.
        const signsOf = (isEtcd: boolean): Sign[] =>
          value.signs.filter(({ log }) => (log === 'etcd') === isEtcd);
        return [
          { ...ofMember, value: { ...value, signs: signsOf(true), healthy: null } },
          { ...stamp, subject, value: { ...value, signs: signsOf(false) } },
        ];
      });
    },
  }),
};
