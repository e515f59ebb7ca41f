import { AccessError, explain } from '../../../access/failure.ts';
import type { ProbeContext } from '../../../access/probe.ts';
import { hostSettings } from '../../../core/config/hosts.ts';
import type { Sample } from '../../../core/mapping.ts';
import type { Member } from '../../../core/topology.ts';
import { fillHost } from '../../../core/urls.ts';
import { parseSamples } from '../../../parse/prometheus.ts';
import { etcdFamilies, mapEtcdMetrics } from '../readers/metrics.ts';
import type { EtcdPage } from '../readers/metrics.ts';

type Scraped = EtcdPage & { samples: Sample[] };
export type EtcdScraper = (context: ProbeContext, member: Member) => Promise<Scraped>;

function pageOf(text: string, member: Member, families: readonly string[]): Scraped {
  const samples = parseSamples(text, families);
  const page = mapEtcdMetrics(samples);
  if (page.memberId === member.id) return { ...page, samples };
  const whose = page.memberId === null ? "is not etcd's" : `belongs to member ${page.memberId.slice(0, 16)}`;
  throw new AccessError('invalid', `the metrics page ${whose}`);
}

/** Reads a member's metrics from a configured URL, else its client port, else an SSH forward. */
export function etcdScraper(families: readonly string[] = etcdFamilies): EtcdScraper {
  const pageOfMember = (text: string, member: Member): Scraped => pageOf(text, member, families);
  const forwarded = new Set<string>();
  return async ({ config, access }, member) => {
    const { id, host, endpoint } = member;
    const configured = hostSettings(config, host)?.etcdMetricsUrl ?? config.etcd.metricsUrl;
    if (configured && host)
      return pageOfMember(await access.metrics(fillHost(configured, host), true), member);

    const { hosts } = access;
    const forward =
      host && hosts?.reaches(host)
        ? async () => pageOfMember(await hosts.loopbackMetrics(host, config.etcd.metricsPort), member)
        : undefined;
    if (forward && forwarded.has(id)) return forward();
    try {
      return pageOfMember(await access.metrics(`${endpoint ?? ''}/metrics`, true), member);
    } catch (error) {
      const { reason, detail } = explain(error);
      // A member that is down is just as down through a forward.
      if (reason === 'timeout' || reason === 'refused') throw error;
      if (forward) {
        const page = await forward().catch((second: unknown) => {
          throw new AccessError(reason, `${detail}; over SSH: ${explain(second).detail}`);
        });
        forwarded.add(id);
        return page;
      }
      if (reason === 'tls') throw error;
      // No other place was configured, so this is no access that fails.
      throw new AccessError(
        'absent',
        `no metrics on the client port (${detail}): set etcd.metricsUrl, or add ssh`,
      );
    }
  };
}
