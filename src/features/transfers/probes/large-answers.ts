// A narrow link, a size limit or a lost full-size packet lets every small answer through.
import type { KubeAccess } from '../../../access/access.ts';
import { explain } from '../../../access/failure.ts';
import { isTroubled } from '../../../access/optional.ts';
import { kubeProbe, measured } from '../../../access/probe.ts';
import { stopwatch } from '../../../access/stopwatch.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { enoughSpoiled } from '../observations.ts';
import { routesOf } from './routes.ts';
import type { Route } from './routes.ts';

/** About 400 kB that any user may read, and that every API server holds ready. */
const path = '/openapi/v3/apis/rbac.authorization.k8s.io/v1';
const timeoutMs = 1500;
/** Each route, when they do not take turns. */
const everyMs = 10_000;

interface Transfer {
  ms: number;
  cut: boolean;
}

/** From the answer's first byte, so that a slow server does not count. Null if it never began. */
async function transfer(kube: KubeAccess, { server }: Route): Promise<Transfer | null> {
  let elapsed: (() => number) | undefined;
  let attempts = 0;
  const sink = (): (() => void) => {
    elapsed ??= stopwatch();
    attempts += 1;
    return () => undefined;
  };
  const isCut = await kube.get(path, { server, sink, timeoutMs }).then(
    () => attempts > 1,
    (error: unknown) => explain(error).reason === 'unreachable',
  );
  return elapsed ? { ms: Math.round(elapsed()), cut: isCut } : null;
}

async function sample(
  kube: KubeAccess,
  route: Route,
  slowMs: number,
): Promise<Value<'large-answers'> | null> {
  const value: Value<'large-answers'> = { spoiled: [], cut: false };
  while (value.spoiled.length < enoughSpoiled) {
    const one = await transfer(kube, route);
    if (!one) return null;
    if (!one.cut && one.ms < slowMs) return { spoiled: [], cut: false, goodMs: one.ms };
    value.spoiled.push(one.ms);
    value.cut = one.cut;
  }
  return value;
}

export const largeAnswers = kubeProbe({
  name: 'large-answers',
  cadence: 'round',
  optional: true,
  start: () => {
    let [turn, allReadAt, wasSpoiled] = [0, -Infinity, false];
    return async (kube, context) => {
      const routes = routesOf(kube, context.topology);
      const read = async (route: Route): Promise<Observation[]> => {
        const value = await sample(kube, route, context.config.thresholds.slowLargeAnswerMs);
        wasSpoiled ||= Boolean(value?.spoiled.length);
        return value ? [measured('large-answers', { subject: route.subject }, value)] : [];
      };
      const readAll = async (some: Route[]): Promise<Observation[]> =>
        (await Promise.all(some.map(read))).flat();

      const isDue = (!context.calm || isTroubled(context)) && performance.now() - allReadAt >= everyMs;
      const first =
        isDue || wasSpoiled ? routes : routes.filter((_, index) => index === turn % routes.length);
      if (first === routes) allReadAt = performance.now();
      [turn, wasSpoiled] = [turn + 1, false];
      const found = await readAll(first);
      // The other routes tell whether it is this one, or the way from planeprobe to all.
      const others = routes.filter((route) => wasSpoiled && !first.includes(route));
      return [...found, ...(await readAll(others))];
    };
  },
});
