import { AccessError, explain } from '../../../access/failure.ts';
import type { ProbeContext } from '../../../access/probe.ts';
import { hostSettings } from '../../../core/config/hosts.ts';
import type { Sample } from '../../../core/mapping.ts';
import type { Member } from '../../../core/topology.ts';
import { fillHost } from '../../../core/urls.ts';
import { parseSamples } from '../../../parse/prometheus.ts';

type EtcdScraper = (context: ProbeContext, member: Member) => Promise<Sample[]>;

/** Reads a member's metrics from a configured URL, else its client port, else an SSH forward. */
export function etcdScraper(families: readonly string[]): EtcdScraper {
  const forwarded = new Set<string>();
  return async ({ config, access }, { id, host, endpoint }) => {
    const read = async (page: Promise<string>): Promise<Sample[]> => {
      const samples = parseSamples(await page, ['etcd_server_id', ...families]);
      const owner = samples.find(({ name }) => name === 'etcd_server_id')?.labels.server_id;
      if (owner === id) return samples;
      const whose = owner === undefined ? "is not etcd's" : `belongs to member ${owner.slice(0, 16)}`;
      throw new AccessError('invalid', `the metrics page ${whose}`);
    };
    const configured = hostSettings(config, host)?.etcdMetricsUrl ?? config.etcd.metricsUrl;
    if (configured && host) return read(access.metrics(fillHost(configured, host), true));

    const { hosts } = access;
    const forward =
      host && hosts?.reaches(host) && (() => read(hosts.loopbackMetrics(host, config.etcd.metricsPort)));
    if (forward && forwarded.has(id)) return forward();
    return read(access.metrics(`${endpoint ?? ''}/metrics`, true)).catch(async (error: unknown) => {
      const { reason, detail } = explain(error);
      // A member that is down is just as down through a forward.
      if (reason === 'timeout' || reason === 'refused' || (reason === 'tls' && !forward)) throw error;
      // No other place was configured, so this does not count as a failing access.
      if (!forward)
        throw new AccessError(
          'absent',
          `no metrics on the client port (${detail}): set etcd.metricsUrl, or add ssh`,
        );
      const samples = await forward().catch((second: unknown) => {
        throw new AccessError(reason, `${detail}; over SSH: ${explain(second).detail}`);
      });
      forwarded.add(id);
      return samples;
    });
  };
}
