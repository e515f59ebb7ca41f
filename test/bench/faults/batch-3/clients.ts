import { daysFromNow, faults, waitFor } from '../../../lab/index.ts';
import { patch, thereOrNowhere } from '../batch-2/parts.ts';
import { containers, defaultSpace } from '../batch-parts.ts';
import { blame, withUser, type Place } from '../scenario.ts';
import { userCertificate, userSpace, type Send } from '../user.ts';

const templates = `${defaultSpace}/podtemplates`;
const path = `${templates}/fleet`;

/** An object in which an operator keeps that many bytes of history. */
const fleet = (bytes: number) => ({
  metadata: { name: 'fleet' },
  template: { spec: { containers: [{ ...containers[0], args: ['x'.repeat(bytes)] }] } },
});

/** Adds a plan to the object, and takes it off again. */
async function propose(send: Send): Promise<void> {
  for (const plan of ['x'.repeat(20_000), null])
    await send(path, 'PATCH', { metadata: { annotations: { plan } } });
}

const outgrown: Place[] = ['client/data', 'client/load', 'apiserver/data', 'etcd/data'];

export const clientFaults = [
  // kubesphere/kubesphere#3620, kubernetes/kubernetes#65991
  withUser({ name: 'client-certificate-expired', places: ['client/certificate'] }, async ({ kube }) => {
    const issue = (days: number) => kube.ca.issue({ ...userCertificate, notAfter: daysFromNow(days) });
    let tls = issue(365);
    // The user's usual calls read their certificate only once, so these go beside them.
    const pipeline = () =>
      Promise.all(kube.apiservers.map((via) => kube.request(`${userSpace}/configmaps`, { via, tls })));
    const inject = async () => {
      tls = issue(-0.001);
      return { what: "in the kubeconfig of the user's pipeline", causes: blame({}) };
    };
    return { user: { calls: { pipeline } }, inject };
  }),

  // mogenius/renovate-operator#616, actions/actions-runner-controller#346
  withUser(
    { name: 'object-outgrows-etcd', places: outgrown, alsoTrue: ['datastore-refuses-writes'] },
    async (lab) => {
      await faults.create(lab, templates, fleet(1000));
      const account = await faults.serviceAccount(lab, 'fleet', 'operator');
      const inject = async () => {
        // etcd takes 1,572,864 bytes, so this fails while the user's plan is there.
        await waitFor(() => patch(lab, path, fleet(1_560_000)), { what: 'the object to grow' });
        const body = () => fleet(1_600_000);
        const { stop } = await faults.apiClient(lab, account, { path, method: 'PUT', body, pauseMs: 2000 });
        const causes = thereOrNowhere(lab.member(1).host, outgrown);
        return { what: "an operator's history leaves no room in one object", causes, undo: stop };
      };
      return { user: { calls: { propose } }, inject };
    },
  ),
];
