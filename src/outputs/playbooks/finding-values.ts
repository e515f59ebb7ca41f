// The names that a report holds about a finding's subject, for the commands of its playbook.
import type { ClusterReport } from '../../core/report.ts';
import type { Values } from './placeholders.ts';

type Read = (report: ClusterReport, subject: string) => Values;

/** From `namespace/name`. */
function serviceValues(service: string | null | undefined): Values {
  const [NAMESPACE, SERVICE] = service?.split('/') ?? [];
  return { NAMESPACE, SERVICE };
}

/** From `Kind namespace/name`. */
function objectOf(label = ''): Partial<Record<'kind' | 'namespace' | 'name', string>> {
  return /^(?<kind>\w+) (?<namespace>[^/ ]+)\/(?<name>\S+)$/.exec(label)?.groups ?? {};
}

const webhook: Read = ({ webhooks }, subject) => {
  const settings = webhooks?.all.find(({ name }) => name === subject)?.settings[0];
  if (!settings) return { WEBHOOK: subject };
  const kind = settings.type === 'conversion' ? 'crd' : `${settings.type}webhookconfiguration`;
  return {
    WEBHOOK: subject,
    WEBHOOK_CONFIG: `${kind}/${settings.configuration}`,
    ...serviceValues(settings.service),
  };
};

const apiService: Read = ({ apiServices }, subject) => ({
  API_SERVICE: subject,
  ...serviceValues(apiServices.find(({ name }) => name === subject)?.service),
});

const client: Read = ({ clients }, subject) => {
  const { kind, namespace, name } = objectOf(clients.find(({ user }) => user === subject)?.workloads[0]);
  return { NAMESPACE: namespace, WORKLOAD: kind && `${kind.toLowerCase()}/${name ?? ''}` };
};

/** The one that expires first. */
const certificate: Read = ({ certificates }, subject) => {
  const own = certificates.filter((it) => it.subject === subject);
  return { CERT_FILE: own.toSorted((a, b) => a.expiresAt.localeCompare(b.expiresAt))[0]?.file };
};

const clusterApiObject: Read = (_report, subject) => {
  const { kind, namespace, name } = objectOf(subject);
  return {
    NAMESPACE: namespace,
    CLUSTER: kind === 'Cluster' ? name : null,
    MACHINE_SET: kind === 'MachineSet' ? name : null,
  };
};

/** By the finding's ID. */
export const findingValues: Partial<Record<string, Read>> = {
  'webhook-slow': webhook,
  'webhook-failing': webhook,
  'apiservice-unavailable': apiService,
  'client-overload': client,
  'certificate-expired': certificate,
  'certificate-expiring': certificate,
  'capi-machine-stalled': clusterApiObject,
  'capi-template-invalid': clusterApiObject,
  'service-failing': (_report, subject) => ({ UNIT: subject }),
};
