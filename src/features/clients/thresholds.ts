export const thresholds = {
  queueWaitMs: [
    100,
    'The mean wait in a priority level that is short of seats: a tenth of the 1 s objective',
  ],
  queuedRequests: [20, 'The mean length of its queue, however quickly that moves'],
  rejectedRequests: [10, 'Answers of 429 from one priority level'],
  stuckWriteMs: [3000, 'The mean age of writes that are still under way, which no counter shows yet'],
  clientSharePercent: [30, "One user's share of the seats that are held or waited for"],
  clientLists: [2, 'Lists that one user keeps open on average. An informer lists once, and then watches'],
  clientRequests: [10, 'Other requests that one user keeps open on average'],
  watches: [2000, 'Watches of one resource on one API server; in a large cluster, 20 for each node'],
} as const;
