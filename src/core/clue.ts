import type { Component, Resource } from './graph.ts';

/** What an engineer asks once somebody suffers, in that order. */
export const questions = {
  time: 'Time goes to',
  unusual: 'Unusual',
  changed: 'Changed',
  logged: 'New in logs',
} as const;

/** Something that helps to explain a fault at one place, and is no number to judge. */
export interface Clue {
  question: keyof typeof questions;
  component: Component;
  /** Undefined if it may bear on any. */
  resource?: Resource | undefined;
  /** Empty for the whole cluster. */
  hosts: string[];
  text: string;
  /** Healthy clusters have such settings too, as in an upgrade. */
  routine?: boolean | undefined;
  /** It points to its resource by itself, even where no figure is unusual. */
  isLead?: boolean | undefined;
  /** It shows that the trouble with this resource starts here. */
  decisive?: boolean | undefined;
}

/** The settings of one component. Values hold no secret, and nothing that is the host's own, such as its address. */
export interface Settings {
  component: Component;
  /** A host, or the cluster's name. */
  subject: string;
  /** Tells apart several sets of one component, such as those from two accesses or of two programs. */
  source: string;
  values: Record<string, string>;
}
