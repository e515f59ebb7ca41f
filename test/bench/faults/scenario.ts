import type { Component, Resource } from '../../../src/core/graph.ts';
import type { SuspectId } from '../../../src/core/rule.ts';
import type { Balancer, HostLab, LabOptions, NodeLab, Undo } from '../../lab/index.ts';
import type { Dice } from './dice.ts';
import type { Habits } from './user.ts';

export type Place = `${Component}/${Resource}`;

export interface Location {
  /** Addresses. Empty for a fault that is on no one master. */
  hosts: string[];
  /** Each is equally true. */
  places: Place[];
}

/** One injected fault, as a report should give it. */
export interface Cause {
  /** The findings that name it. Empty if it has no finding of its own. */
  ids: string[];
  /** A pattern that the finding's summary or evidence must match. */
  says?: string;
  /** Addresses, all of which the finding must concern. Empty for a fault that is on no one master. */
  hosts: string[];
  /** With no `hosts`: masters of which any may be blamed. */
  among?: string[];
  /** The finding's subject, where that is no host. */
  subject?: string;
  suspect?: SuspectId;
  /** It does no harm yet, so its finding may lead as a note. */
  early?: true;
  /** In place of `hosts` with the scenario's `places`. Each is equally true. */
  locations?: Location[];
}

export interface Injected {
  what: string;
  causes: Cause[];
  undo?: Undo;
}

export interface Scenario {
  name: string;
  /** Whether `serve` has 30 s or 60 s to find it, or must find nothing. */
  kind: 'outage' | 'statistical' | 'none';
  /** The right component and resource. Each is equally true. */
  places?: Place[];
  /** Findings that are true of the faulty host too, so no error there, but not the answer. */
  alsoTrue?: string[];
  /** Symptoms that must stand beside the cause for it to count as named. */
  shows?: string[];
  kubelets?: true;
  /** It needs no hosts of its own, and runs in this lab on loopback. */
  loopback?: LabOptions;
  /** Default 3. */
  masters?: number;
  /** The kubeconfig names haproxy. */
  balancer?: true;
  /** No writes beyond the API servers' own. */
  idle?: true;
  /** How long to watch at least, for a fault that comes and goes. */
  watchSeconds?: number;
  thresholds?: Record<string, number>;
  prepare?: (lab: HostLab, dice: Dice) => Promise<unknown>;
  /** An ordinary user works through the balancer, and shows the harm. Called after `prepare`. */
  user?: () => Habits;
  inject: (lab: NodeLab, dice: Dice, balancer?: Balancer) => Promise<Injected>;
}

/** A cause that has no finding of its own, unless `answer` gives one. */
export function blame(answer: Partial<Cause>, ...hosts: { address: string }[]): Cause[] {
  return [{ ids: [], hosts: hosts.map(({ address }) => address), ...answer }];
}

interface Stage {
  user?: Habits;
  inject: (balancer: Balancer) => Promise<Injected>;
}

type Description = Omit<Scenario, 'kind' | 'prepare' | 'user' | 'inject'> & { hosts?: true };

/** Three masters behind haproxy with a user at work, on loopback unless it needs `hosts`. With no `places` it is harmless. */
export function withUser(
  { hosts, ...description }: Description,
  setUp: (lab: HostLab, dice: Dice) => Promise<Stage>,
): Scenario {
  let stage: Stage;
  return {
    kind: description.places ? 'statistical' : 'none',
    loopback: hosts ? undefined : { apiservers: 3, ssh: true },
    balancer: true,
    idle: true,
    ...description,
    prepare: async (lab, dice) => (stage = await setUp(lab, dice)),
    user: () => stage.user ?? {},
    inject: (_lab, _dice, balancer) => stage.inject(balancer!),
  };
}
