/** The programs that hold a lease. */
export const components = ['kube-controller-manager', 'kube-scheduler'] as const;

/** How far back changes of a lease's holder count. */
export const changesMs = 30 * 60_000;
