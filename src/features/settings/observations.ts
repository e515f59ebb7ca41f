import { z } from 'zod';
import { maybeText, time } from '../../core/fields.ts';

export const programs = {
  etcd: 'etcd',
  'kube-apiserver': 'apiserver',
  'kube-controller-manager': 'controller',
  'kube-scheduler': 'controller',
} as const;
export type Program = keyof typeof programs;

const values = z.record(z.string(), z.string());
/** By program. */
const ofPrograms = z.record(z.string(), values);

export const settingsKinds = {
  /** The subject is a host's address: the flags of its processes, and the identity of their files. */
  'process-settings': ofPrograms,
  /** Subject `cluster`: the flags and images of the static pods, by the host's address. */
  'pod-settings': z.record(z.string(), ofPrograms),
  /** Subject `cluster`, and `peer` a resource: its objects that were written in the last hour. */
  'written-objects': z.array(z.object({ name: z.string(), at: time, by: maybeText, created: z.boolean() })),
  /** The subject is an API server's ID: deletions since its start, by resource. */
  deletions: z.object({ startedAt: time.nullable(), counts: z.record(z.string(), z.number()) }),
};

/** Objects that decide how every request is treated. */
export const watchedResources = {
  mutatingwebhookconfigurations: 'admissionregistration.k8s.io',
  validatingwebhookconfigurations: 'admissionregistration.k8s.io',
  validatingadmissionpolicies: 'admissionregistration.k8s.io',
  flowschemas: 'flowcontrol.apiserver.k8s.io',
  prioritylevelconfigurations: 'flowcontrol.apiserver.k8s.io',
  clusterrolebindings: 'rbac.authorization.k8s.io',
  clusterroles: 'rbac.authorization.k8s.io',
} as const;
