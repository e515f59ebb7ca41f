import type { Kind } from '../../observations/observation.ts';
import { duration, list, plural } from '../../text/format.ts';
import { isStandIn } from '../../topology/topology.ts';
import type { MemberFacts } from '../facts.ts';
import { namesCause } from '../findings.ts';
import { known, lowest } from '../measure/numbers.ts';
import type { ClusterReport, Finding, Suspect, SuspectId } from '../report.ts';
import type { Situation } from '../rule.ts';
import { coursePhrases, endingPhrase, quietAfter } from './course.ts';

/** What each finding rests on, for those whose rules cite no line. */
const findingBasis: Record<string, Kind[] | undefined> = {
  'peer-network-loss': ['ping'],
  'peer-network-slow': ['ping', 'throughput'],
  'master-memory-uneven': ['host-memory'],
  'etcd-memory-outlier': ['etcd-process', 'etcd-metrics'],
  'etcd-quota-near': ['etcd-status', 'etcd-metrics'],
  'etcd-not-compacting': ['etcd-metrics'],
  'etcd-slow-disk': ['etcd-metrics'],
  'etcd-slow-requests': ['etcd-reads', 'etcd-metrics'],
  'etcd-member-defragmenting': ['etcd-metrics'],
  'etcd-member-isolated': ['etcd-status'],
  'etcd-leader-flapping': ['etcd-log'],
  'apiserver-down': ['apiserver-ready'],
};
const suspectBasis: Partial<Record<SuspectId, Kind[]>> = {
  network: ['ping', 'throughput'],
  disk: ['etcd-metrics'],
  memory: ['host-memory'],
  database: ['etcd-status', 'etcd-metrics'],
};

function sources({ evidence }: Situation, kinds: Kind[] = []): string {
  const all = [...new Set(kinds.flatMap((kind) => evidence.each(kind)).map(({ source }) => source))];
  return all.length > 6 ? `${all.slice(0, 6).join(', ')} and more` : all.join(', ');
}

function annotatedFinding(situation: Situation, finding: Finding, toPaste: string): Finding {
  const { evidence, window } = situation;
  const id = window.members.find(({ subject }) => subject === finding.subject)?.id ?? '';
  const lines = [...finding.evidence];
  if (finding.id === 'etcd-slow-requests') lines.push(...coursePhrases(evidence, id));
  if (finding.id === 'etcd-slow-disk') lines.push(...endingPhrase(evidence, id, 'slowSyncs'));
  const from = lines.some((line) => /:\d+\)/.test(line)) ? '' : sources(situation, findingBasis[finding.id]);
  const asks = finding.id === 'etcd-slow-requests' && finding.severity !== 'info' && toPaste !== '';
  return {
    ...finding,
    evidence: from ? [...lines, `from ${from}`] : lines,
    next: asks ? `${toPaste} ${finding.next}` : finding.next,
  };
}

function annotatedSuspect(situation: Situation, suspect: Suspect, members: number): Suspect {
  const { window } = situation;
  const from =
    suspect.state === 'ruled-out' || suspect.state === 'inconclusive'
      ? sources(situation, suspectBasis[suspect.id])
      : '';
  const because = from ? `${suspect.because} From ${from}.` : suspect.because;
  const undated = window.apiServers.filter(
    ({ restartsTotal, lastRestartAt }) => restartsTotal && lastRestartAt === null,
  );
  if (suspect.id === 'apiserver' && undated.length > 0) {
    return {
      ...suspect,
      gaps: [
        ...suspect.gaps,
        `${list(undated.map(({ subject }) => subject))}: the paste does not say when it last restarted`,
      ],
    };
  }
  if (suspect.id === 'requests' && window.slowRequests.count === 0 && (window.windowSeconds ?? 0) < 60) {
    return {
      ...suspect,
      state: 'inconclusive',
      because: 'The logs hold no slow request, but cover less than a minute.',
    };
  }
  const covered = {
    memory: window.masters.filter(({ memory }) => memory).length,
    disk: window.members.filter(({ fsync }) => fsync).length,
  };
  const seen = suspect.id === 'memory' || suspect.id === 'disk' ? covered[suspect.id] : Infinity;
  if (suspect.state !== 'ruled-out' || seen >= Math.max(3, members)) return { ...suspect, because };
  const gap = `the files cover only ${plural(seen, 'master')}, and another may be the guilty one`;
  return { ...suspect, because, state: 'inconclusive', gaps: [...suspect.gaps, gap] };
}

/** A log that names no member is most likely that of one already listed, so it is not listed as one more. */
function distinctMembers({ evidence, window: { members } }: Situation): MemberFacts[] {
  const certain = members.filter(({ id }) => !isStandIn(id) || evidence.latest('etcd-status', id));
  const hasAddress = ({ address, host }: MemberFacts): boolean =>
    address !== null && address !== host && /^[\da-f.:]+$/.test(address);
  const differs = (a: MemberFacts, b: MemberFacts): boolean =>
    (a.host !== null && b.host !== null) || (hasAddress(a) && hasAddress(b));
  return members.filter(
    (member) => certain.includes(member) || certain.every((other) => differs(member, other)),
  );
}

function pasteNext({ suspects, findings }: ClusterReport): string {
  const open = (id: SuspectId): boolean =>
    suspects.some((suspect) => suspect.id === id && ['not-measured', 'inconclusive'].includes(suspect.state));
  const wanted = [
    open('disk') && "two readings of each member's /metrics a minute apart",
    open('memory') && '`free` from each master',
    open('network') && '`ping` and `iperf3` between the masters',
  ].filter((item) => typeof item === 'string');
  return wanted.length === 0 || findings.some(namesCause)
    ? ''
    : `These files cannot tell why. Add ${list(wanted)}, or run \`planeprobe check\`.`;
}

/** An alarm that only a log tells of may be long gone. */
function alarmDoubt({ evidence }: Situation, { findings }: ClusterReport): string | false {
  return (
    findings.some(({ id, role }) => id === 'etcd-alarm' && role === 'cause') &&
    evidence.each('etcd-status').every(({ value }) => !value) &&
    'From 3.6 etcd does not log a disarm: add `etcdctl endpoint status` to see whether the alarm still stands.'
  );
}

/** Adds what only files need: their own time, citations, the limits of a partial picture, and what to paste next. */
export function annotateFiles(situation: Situation, report: ClusterReport): ClusterReport {
  const members = distinctMembers(situation);
  const suspects = report.suspects.map((suspect) => annotatedSuspect(situation, suspect, members.length));
  const toPaste = pasteNext({ ...report, suspects });
  const slow = report.members.filter(({ subject }) => report.slowThrough.includes(subject));
  const quiet = slow.map(({ id }) => quietAfter(situation.evidence, id, 'slowRequests'));
  const endedMs = known(quiet).length === slow.length ? lowest(quiet) : null;
  return {
    ...report,
    headline: [
      report.headline,
      alarmDoubt(situation, report),
      endedMs !== null && `The slowness had ended ${duration(endedMs)} before the last line.`,
    ]
      .filter(Boolean)
      .join(' '),
    members,
    suspects,
    findings: report.findings.map((finding) => annotatedFinding(situation, finding, toPaste)),
  };
}
