import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { repeating } from '../../../lab/index.ts';
import { blame, withUser } from '../scenario.ts';

export const balancerFaults = [
  // coreos/coreos-kubernetes#609
  withUser(
    { name: 'balancer-ends-tls', places: ['balancer/config', 'balancer/certificate'] },
    async ({ operator, kube }) => ({
      async inject({ address, daemon }) {
        const tls = kube.ca.issue({ commonName: 'balancer', sans: [operator.address], usage: 'server' });
        const both = Buffer.concat([readFileSync(tls.cert), readFileSync(tls.key)]);
        const pem = operator.writeFile('/etc/haproxy/api.pem', both, 0o600);
        const file = '/etc/haproxy/haproxy.cfg';
        const config = operator
          .readFile(file)
          .replace(`bind ${address}`, `$& ssl crt ${pem}`)
          .replaceAll('6443 check', '$& ssl verify none');
        operator.writeFile(file, config);
        await daemon.restart();
        await daemon.until(() => operator.exec(['ss', '-Hltn', 'src', address]).then((it) => it.stdout));
        return { what: 'no client certificate reaches an API server', causes: blame({}) };
      },
    }),
  ),

  // kubernetes/kubernetes#40850, k0sproject/k0s#1042
  withUser({ name: 'balancer-check-wrong', places: ['balancer/config'] }, async () => ({
    async inject(balancer) {
      await balancer.restart({ backend: ['option httpchk GET /healthz'] });
      return { what: 'it checks in plain HTTP, and takes every master out', causes: blame({}) };
    },
  })),

  // kube-vip/helm-charts#29
  withUser(
    { name: 'balancer-comes-and-goes', places: ['balancer/process', 'balancer/network'], watchSeconds: 30 },
    async () => ({
      async inject(balancer) {
        const gap = async () => {
          await balancer.daemon.kill();
          await sleep(4000);
          await balancer.restart();
        };
        return { what: 'down for 4 s in 9', causes: blame({}), undo: repeating(gap, 5000) };
      },
    }),
  ),
];
