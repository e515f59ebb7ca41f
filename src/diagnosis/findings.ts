import { explain, isActive, isClearing, keyOf, namesCause, stateOf } from '../core/causes.ts';
import type { Candidate, Declarations } from '../core/causes.ts';
import { iso, list } from '../core/format.ts';
import { componentAt } from '../core/graph.ts';
import type { Place } from '../core/graph.ts';
import { isBad } from '../core/health.ts';
import type { Outcome } from '../core/health.ts';
import type { Observation } from '../core/observation.ts';
import { fromPhrase, sourcesOf } from '../core/phrases.ts';
import { accountsFor, exposureOf, placeOfFinding } from '../core/places.ts';
import type { Finding } from '../core/report.ts';
import type { Detection, Situation, SuspectId } from '../core/rule.ts';
import { suspectTypes } from '../features/features.ts';
import { clearing, withRelapses } from './clearing.ts';
import { withLocated } from './locate/locate.ts';
import { logDetections, withEnding } from './log-findings.ts';
import { ranked } from './rank.ts';
import { isCovered } from './suspects.ts';

/** A node outage can make thousands of findings. */
const maxRelated = 8;

function detect(situation: Situation, types: Declarations): Detection[] {
  const rules = new Set(Object.values(types).flatMap((type) => type?.rule ?? []));
  const own = [...rules].flatMap((rule) => rule(situation).filter(({ id }) => types[id]?.rule === rule));
  const logged = logDetections(situation, own).filter(({ id }) => types[id]);
  // Where a rule has several readings of one subject, it gives the surest first. A log's trouble outweighs a note.
  const found = new Map<string, Detection>();
  for (const it of own) if (!found.has(keyOf(it))) found.set(keyOf(it), withEnding(situation, it));
  for (const it of logged) {
    const known = found.get(keyOf(it));
    if (!known || (known.severity === 'info' && it.severity !== 'info')) found.set(keyOf(it), it);
  }
  return [...found.values()];
}

/** Called with the bad outcomes when no other finding speaks of trouble. */
function causeNotFound({ past, topology }: Situation, outcomes: Outcome[]): Detection[] {
  const worst = outcomes.find(({ state }) => state === 'failing') ?? outcomes[0];
  if (!worst) return [];
  const lastAt = Math.max(...outcomes.map(({ ended }) => (ended ? Date.parse(ended) : Infinity)));
  return [
    {
      id: 'cause-not-found',
      ended: lastAt === Infinity ? null : lastAt,
      subject: topology.cluster,
      at: [componentAt(worst.part), 'calls'],
      standsAlone: true,
      severity: 'warning',
      proof: 'indirect',
      hosts: [...new Set(outcomes.map((outcome) => outcome.subject))],
      summary: `The control plane ${past ? 'was' : 'is'} ${worst.state}: ${worst.detail}.`,
      evidence: outcomes.map(({ detail }) => detail),
      next: 'Start at the part that the evidence names, and measure the suspects that are not ruled out.',
    },
  ];
}

function candidateOf(situation: Situation, found: Detection, types: Declarations, since: number): Candidate {
  const { cluster } = situation.topology;
  const [component, resource] = found.at ?? types[found.id]?.at ?? ['apiserver', 'calls'];
  const hosts = found.hosts ?? (found.subject === cluster ? [] : [found.subject]);
  const place = placeOfFinding(cluster, { subject: found.subject, component, resource, hosts });
  const exposed = exposureOf(situation, { ...place, hosts: found.dependsOn ?? hosts });
  return { ...found, hosts, place, exposed, since };
}

function suspectsAt(place: Place): SuspectId[] {
  return (Object.keys(suspectTypes) as SuspectId[]).filter((id) => isCovered(suspectTypes[id], place));
}

/** A finding does not rest on what failed, unless the failure is the finding. */
function measuredOrAll(asked: Observation[]): Observation[] {
  const measured = asked.filter(({ missing }) => !missing);
  return measured.length > 0 ? measured : asked;
}

function findingOf(situation: Situation, found: Candidate, all: Candidate[], types: Declarations): Finding {
  const { id, subject, severity, hosts, began, place } = found;
  const ended = found.ended ? iso(found.ended) : null;
  const { area = 'control-plane', implicates = [], restsOn = [] } = types[id] ?? {};
  const { role, causes } = explain(found, all, types, 2 * situation.limits.windowSeconds * 1000);
  const explainedBy = causes
    .map((cause) => ({ id: cause.id, subject: cause.subject }))
    .sort((a, b) => keyOf(a).localeCompare(keyOf(b), 'en'));
  const { summary, next } = { ...found, ...(causes.length > 0 && found.ifExplained) };
  const lines = found.evidence.filter((line) => typeof line === 'string');
  const sources = measuredOrAll(sourcesOf(situation, restsOn, hosts));
  const cited = lines.some((line) => /:\d+\)/.test(line)) ? '' : fromPhrase(sources);
  const planned = causes.some((cause) => types[cause.id]?.planned);
  const overruled = causes.length > 0 && ['confirmed', 'unconfirmed'].includes(found.proof);
  return {
    id,
    subject,
    area,
    component: place.component,
    resource: place.resource,
    state: stateOf({ cleanRounds: 0, ended }),
    severity: planned && severity === 'critical' ? 'warning' : severity,
    role,
    summary,
    evidence: [
      ...lines,
      ...(overruled
        ? [`this may be the effect of ${list(explainedBy.map((it) => `${it.id} on ${it.subject}`))}`]
        : []),
      ...(cited ? [`from ${cited}`] : []),
    ],
    next,
    hosts,
    suspects: id === 'fault-located' ? suspectsAt(place) : [...implicates],
    explainedBy,
    related: [],
    sources: [...new Set(sources.map(({ source }) => source))],
    since: iso(found.since),
    began: began ? iso(began) : null,
    ended,
    cleanRounds: 0,
  };
}

function tied(findings: Finding[]): Finding[] {
  const byHost = new Map<string, Finding[]>();
  for (const finding of findings.filter(isActive)) {
    for (const host of finding.hosts)
      byHost.set(host, [...(byHost.get(host) ?? []), finding].slice(0, maxRelated + 1));
  }
  return findings.map((finding) => {
    const beside = finding.hosts.flatMap((host) => byHost.get(host) ?? []);
    const others = beside.includes(finding) ? [...new Set(beside)].filter((other) => other !== finding) : [];
    return { ...finding, related: others.slice(0, maxRelated).map(({ id, subject }) => ({ id, subject })) };
  });
}

/** Counters go on showing a fault in the round in which it ends. That is no new fault without a cause. */
function justEnded(situation: Situation, findings: Finding[], types: Declarations): Finding | undefined {
  if (findings.some((it) => isActive(it) && namesCause(it))) return undefined;
  const bad = situation.health.outcomes.filter(isBad);
  const causes = findings.filter((it) => isClearing(it) && it.severity !== 'info' && namesCause(it));
  return causes.find((it) => bad.length > 0 && bad.every((one) => accountsFor(situation, types, it, one)));
}

function speaksOfHarm({ id, severity, proof }: Detection, types: Declarations): boolean {
  return severity !== 'info' && proof !== 'no-effect' && !types[id]?.area;
}

/** Runs the rules, and keeps each earlier finding until enough rounds have shown its end. */
export function findingsOf(
  situation: Situation,
  previous: readonly Finding[],
  types: Declarations,
): Finding[] {
  const { health, now, past } = situation;
  const known = new Map(previous.map((finding) => [keyOf(finding), finding]));
  const firstSeen = new Map(previous.map((finding) => [keyOf(finding), Date.parse(finding.since)]));
  const place = (it: Detection): Candidate =>
    candidateOf(situation, it, types, firstSeen.get(keyOf(it)) ?? now);
  const earlier = (seen: Candidate[]): Finding[] => {
    const keys = new Set(seen.map(keyOf));
    const absent = previous.filter((finding) => !keys.has(keyOf(finding)));
    return clearing(situation, absent, seen, types);
  };

  const named = detect(situation, types).map(place);
  const detected = types['fault-located'] ? withLocated(situation, named, types, place) : named;
  const bad = health.outcomes.filter(isBad);
  const isExplained =
    detected.some((it) => speaksOfHarm(it, types)) || justEnded(situation, earlier(detected), types);
  const all = [...detected, ...causeNotFound(situation, isExplained ? [] : bad).map(place)];

  const seen = all.map((it) =>
    withRelapses(situation, findingOf(situation, it, all, types), known.get(keyOf(it))),
  );
  const findings = [...seen, ...earlier(all)];
  const sizes = new Map(all.map((it) => [keyOf(it), it.size ?? 0]));
  const inOrder = ranked(findings, types, {
    sizeOf: (finding) => sizes.get(keyOf(finding)) ?? 0,
    // An outage that only a log tells of has no outcome, and must not rank below slowness that has one.
    hurts: (finding) =>
      (past && types[finding.id]?.impact === 'outage') ||
      bad.some((outcome) => accountsFor(situation, types, finding, outcome)),
  });
  const ended = justEnded(situation, inOrder, types);
  return tied(ended ? [ended, ...inOrder.filter((it) => it !== ended)] : inOrder);
}
