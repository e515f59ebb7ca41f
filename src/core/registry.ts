// Each feature adds its names to these with `declare module`. So a name is typed everywhere, and no feature has to
// import another.

/** Observation kinds, each with its schema. */
export interface Kinds {}
/** Finding IDs, each with its declaration. */
export interface Findings {}
export interface Suspects {}
/** Thresholds, each with its default and where that comes from. */
export interface Limits {}
/** Fields of the report that a feature works out once, from the facts. */
export interface Summaries {}
