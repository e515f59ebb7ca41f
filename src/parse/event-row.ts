export interface EventRow {
  isWarning: boolean;
  /** Kubernetes folds repeats into one event. */
  times: number;
  /** The reason, and all that follows it. */
  text: string;
  node: string | undefined;
}

const row =
  /^\s*(?:\S+\s+){0,8}?(?<type>Normal|Warning)\s+(?<reason>[A-Z][A-Za-z]+)\s+(?:<\w+>|\d\w*|[a-z]+\/\S+|\{?kubelet|Node )/;
const node = /(?:Node (?=\S+ (?:status is now|event:))|\snode\/|kubelet, )(?<name>[\w.-]+)/;

/** A row of `kubectl get events`, `kubectl events`, or the end of `kubectl describe`. */
export function parseEventRow(line: string): EventRow | null {
  if (!line.includes('Normal') && !line.includes('Warning')) return null;
  const { type, reason = '' } = row.exec(line.slice(0, 1000))?.groups ?? {};
  if (!type) return null;
  const repeats = /\s(?:\S+ )?\(x(?<times>\d{1,9}) over \S+\)/;
  return {
    isWarning: type === 'Warning',
    times: Number(repeats.exec(line.slice(0, 1000))?.groups?.times ?? 1),
    text: line.slice(line.indexOf(reason), 2000).replace(repeats, ''),
    node: node.exec(line.slice(0, 1000))?.groups?.name,
  };
}
