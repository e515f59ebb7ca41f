import { AccessError } from '../../access/failure.ts';
import { matching } from '../../core/config/selector.ts';
import { list } from '../../core/format.ts';
import { hostOfInstance } from './targets.ts';
import type { Labels } from './targets.ts';

const clusterLabel =
  /^(?:(?:k8s_|kube_|kubernetes_)?cluster(?:_?name|_?id)?|_*tenant(?:_id_*)?|env(?:ironment)?)$/i;
const shown = 6;

export function severalClusters(choices: string[]): AccessError {
  const more = choices.length > shown ? [`${choices.length - shown} more`] : [];
  return new AccessError(
    'invalid',
    `it holds several clusters (${list([...choices.slice(0, shown), ...more])}): pick one with --prometheus-selector`,
  );
}

function valuesOf(targets: Labels[], label: string): string[] {
  return [...new Set(targets.flatMap((labels) => labels[label] ?? []))].sort();
}

function clusterLabelsOf(targets: Labels[]): string[] {
  return [...new Set(targets.flatMap((it) => Object.keys(it)))].filter((key) => clusterLabel.test(key));
}

/** Throws if the labels name more than one cluster. */
export function refuseSeveralLabels(targets: Labels[]): void {
  for (const label of clusterLabelsOf(targets)) {
    const choices = valuesOf(targets, label).map((value) => matching(label, value));
    if (choices.length > 1) throw severalClusters(choices);
  }
}

/** The matchers that keep other clusters' hosts out. */
export function clusterMatchers(targets: Labels[]): string[] {
  return clusterLabelsOf(targets)
    .filter((label) => targets.every((it) => it[label]))
    .flatMap((label) => valuesOf(targets, label).map((value) => matching(label, value)));
}

/** Jobs or namespaces that share no API server are clusters, unless each has just one: that may be a job per master. */
export function refuseSeparateJobs(apiServers: Labels[]): void {
  for (const label of ['job', 'namespace']) {
    const values = valuesOf(apiServers, label);
    const groups = values.map((value) => apiServers.filter((it) => it[label] === value).map(hostOfInstance));
    const hosts = groups.flatMap((group) => [...new Set(group)]);
    // One job may know by name the masters that another knows by address.
    const alike = new Set(hosts.map((host) => /^[\d.]+$|:/.test(host))).size === 1;
    if (values.length > 1 && hosts.length > values.length && new Set(hosts).size === hosts.length && alike)
      throw severalClusters(values.map((value) => matching(label, value)));
  }
}

export function clusterNameOf(targets: Labels[]): string | undefined {
  const [name] = targets.flatMap((labels) =>
    Object.entries(labels).flatMap(([key, value]) =>
      clusterLabel.test(key) && /cluster/i.test(key) ? value : [],
    ),
  );
  return name
    ?.match(/\w[\w.-]*/g)
    ?.join('-')
    .slice(0, 63);
}
