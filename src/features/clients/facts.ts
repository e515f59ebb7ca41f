/** One user on one API server. Seats and waiting requests are averages. */
export interface ClientFacts {
  user: string;
  /** The API server. */
  subject: string;
  /** What it mostly asks for. Empty where the source does not say. */
  verb: string;
  resource: string;
  level: string;
  /** Of all the seats that were held or waited for on that server. */
  sharePercent: number;
  seats: number;
  waiting: number;
  /** Of that verb and resource. From the server's counters it is an estimate, since they name no user. */
  perSecond: number | null;
  bytesPerSecond: number | null;
  runningMs: number | null;
  /** What runs under its ServiceAccount. */
  workloads: string[];
  /** Only from an audit log. */
  logged: {
    requests: number;
    seconds: number;
    rejected: number;
    agent: string;
    address: string;
    /** The seconds of its requests over 500 ms, by where they went. */
    spent: Record<string, number>;
  } | null;
}

/** A priority level of one API server in which requests waited or were rejected. */
export interface QueueFacts {
  /** Empty where the source does not give it. */
  level: string;
  subject: string;
  waiting: number;
  /** The mean, where every request was counted. */
  waitMs: number | null;
  rejected: number | null;
  /** Past the limits, and still so at the end. */
  throttled: boolean;
  /** Those seen to wait or be rejected, the heaviest first. */
  users: { user: string; longestWaitMs: number; rejected: number | null }[];
}

/** The load on one API server, as far as it is known without a name. */
export interface LoadFacts {
  subject: string;
  /** The verb and resource that take the most time, and how many such requests are open on average. */
  heaviest: {
    verb: string;
    resource: string;
    open: number;
    perSecond: number;
    bytesPerSecond: number | null;
  } | null;
  /** The resource with the most open watches. `limit` allows for the size of the cluster. */
  watches: { resource: string; count: number; limit: number; user: string | null } | null;
}

export interface Remedy {
  user: string;
  /** A priority level and a FlowSchema, for `kubectl apply`. */
  manifest: string;
  undo: string;
}

declare module '../../core/facts.ts' {
  interface Facts {
    /** Empty while nothing is wrong, since nothing is sampled then. */
    clients: ClientFacts[];
    queues: QueueFacts[];
    apiServerLoad: LoadFacts[];
  }
}

declare module '../../core/registry.ts' {
  interface Summaries {
    clientRemedies: Remedy[];
  }
}
