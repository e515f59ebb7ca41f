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

export const logReader: Reader = {
  understands:
    'the logs of the API server, the controllers, the kubelet, its runtime, k3s and Talos; events; the output of kubeadm and minikube; kubectl -v=6; /readyz?verbose',
  start: (_, logs) => ({
    line: (line, claim) => {
      const stream = line.text === '' || claim ? undefined : logs.add(line);
      if (!stream) return undefined;
      if (parseEventRow(line.text)) return 'events';
      return stream.program ? labels[stream.program] : 'log lines';
    },
    finish: ({ now, subjects }) => {
      const timeline = new Timeline(logs.streams);
      return logs.streams.map((stream) => {
        const { member, program, host, first } = stream;
        return {
          kind: 'log',
          subject: member && program === 'etcd' ? subjects.member(member) : (host ?? first.block.file),
          peer: cite(first),
          source: cite(first),
          from: now,
          to: now,
          value: timeline.summaryOf(stream),
        };
      });
    },
  }),
};
