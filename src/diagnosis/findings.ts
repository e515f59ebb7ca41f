import { explain, isActive, keyOf, ranked } from '../core/causes.ts';
import type { Candidate, Declarations } from '../core/causes.ts';
import { iso, list } from '../core/format.ts';
import { isBad } from '../core/health.ts';
import type { Outcome } from '../core/health.ts';
import { fromPhrase, sourcesOf } from '../core/phrases.ts';
import type { Finding } from '../core/report.ts';
import type { Detection, Situation } from '../core/rule.ts';
import { clearing } from './clearing.ts';
import { logDetections } from './log-findings.ts';

/** A node outage can make thousands of findings. */
const maxRelated = 8;

function detect(situation: Situation, types: Declarations): Detection[] {
  const rules = new Set(Object.values(types).flatMap((type) => type?.rule ?? []));
  const own = [...rules].flatMap((rule) => rule(situation).filter(({ id }) => types[id]?.rule === rule));
  const logged = logDetections(situation, own).filter(({ id }) => types[id]);
  // Where a rule has several readings of one subject, it gives the surest first. A log's trouble outweighs a note.
  const found = new Map<string, Detection>();
  for (const it of own) if (!found.has(keyOf(it))) found.set(keyOf(it), it);
  for (const it of logged) {
    const known = found.get(keyOf(it));
    if (!known || (known.severity === 'info' && it.severity !== 'info')) found.set(keyOf(it), it);
  }
  return [...found.values()];
}

/** Called with the bad outcomes when no other finding speaks of trouble. */
function causeNotFound(outcomes: Outcome[], subject: string): Detection[] {
  const worst = outcomes.find(({ state }) => state === 'failing') ?? outcomes[0];
  if (!worst) return [];
  return [
    {
      id: 'cause-not-found',
      subject,
      severity: 'warning',
      proof: 'indirect',
      hosts: [...new Set(outcomes.map((outcome) => outcome.subject))],
      summary: `The control plane is ${worst.state}: ${worst.detail}.`,
      evidence: outcomes.map(({ detail }) => detail),
      next: 'Start at the part that the evidence names, and measure the suspects that are not ruled out.',
    },
  ];
}

function findingOf(situation: Situation, found: Candidate, all: Candidate[], types: Declarations): Finding {
  const { id, subject, severity, hosts, began, ended } = found;
  const { area = 'control-plane', implicates = [], restsOn = [] } = types[id] ?? {};
  const { role, causes } = explain(found, all, types, 2 * situation.limits.windowSeconds * 1000);
  const explainedBy = causes
    .map((cause) => ({ id: cause.id, subject: cause.subject }))
    .sort((a, b) => keyOf(a).localeCompare(keyOf(b), 'en'));
  const { summary, next } = { ...found, ...(causes.length > 0 && found.ifExplained) };
  const lines = found.evidence.filter((line) => typeof line === 'string');
  const asked = sourcesOf(situation, restsOn, hosts);
  // It does not rest on what failed, unless the failure is the finding.
  const sources = asked.some(({ missing }) => !missing) ? asked.filter(({ missing }) => !missing) : asked;
  const cited = lines.some((line) => /:\d+\)/.test(line)) ? '' : fromPhrase(sources);
  const overruled = causes.length > 0 && ['confirmed', 'unconfirmed'].includes(found.proof);
  return {
    id,
    subject,
    area,
    severity,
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
    suspects: [...implicates],
    explainedBy,
    related: [],
    sources: [...new Set(sources.map(({ source }) => source))],
    since: iso(found.since),
    began: began ? iso(began) : null,
    ended: ended ? iso(ended) : null,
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

/** Runs the rules, and keeps each earlier finding until enough rounds have shown its end. */
export function findingsOf(
  situation: Situation,
  previous: readonly Finding[],
  types: Declarations,
): Finding[] {
  const { topology, health, now } = situation;
  const before = new Map(previous.map((finding) => [keyOf(finding), Date.parse(finding.since)]));
  const detected = detect(situation, types);
  // A bad outcome that no rule speaks of becomes a finding itself.
  const told = detected.some(
    ({ id, severity, proof }) => severity !== 'info' && proof !== 'no-effect' && !types[id]?.area,
  );
  const untold = told ? [] : health.outcomes.filter(isBad);
  const all = [...detected, ...causeNotFound(untold, topology.cluster)].map((it): Candidate => ({
    ...it,
    hosts: it.hosts ?? (it.subject === topology.cluster ? [] : [it.subject]),
    since: before.get(keyOf(it)) ?? now,
  }));
  const sizes = new Map(all.map((it) => [keyOf(it), it.size ?? 0]));
  const absent = previous.filter((finding) => !sizes.has(keyOf(finding)));
  const kept = clearing(situation, absent, detected, types);
  const found = all.map((it) => findingOf(situation, it, all, types));
  return tied(ranked([...found, ...kept], types, (finding) => sizes.get(keyOf(finding)) ?? 0));
}
