// The install page's own commands, on a kubeadm cluster.
import { expect, test } from 'vitest';
import type { KubeadmLab } from '../../lab/index.ts';
import { suspect } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { lastingGaps } from '../install/gaps.ts';
import { blockUnder, installService, serviceConfig, servicePage, serviceReport, typed } from './service.ts';

const slow = { timeoutMs: 600_000 };

/** The archive as an image that starts as the Dockerfile's does. The lab has no registry and no base image. */
const packImage = `mkdir -p /root/image/root/opt && cd /root/image
  cp -al /opt/planeprobe root/opt/
  cp -L --parents $(ldd /opt/planeprobe/runtime/node | grep -o '/[^ ]*') /lib/*/librt.so.1 root
  tar -cf layer.tar -C root .
  printf '{"architecture":"%s","os":"linux","rootfs":{"type":"layers","diff_ids":["sha256:%s"]},"config":%s}' \\
    "$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')" "$(sha256sum layer.tar | cut -c -64)" \\
    '{"User":"65532:65532","Env":["HOME=/var/lib/planeprobe","XDG_STATE_HOME=/var/lib"],"Entrypoint":["/opt/planeprobe/runtime/node","/opt/planeprobe/dist/planeprobe.js"]}' >config.json
  echo '[{"Config":"config.json","RepoTags":["localhost/planeprobe:lab"],"Layers":["layer.tar"]}]' >manifest.json
  tar -c manifest.json config.json layer.tar | ssh worker-1 ctr -n k8s.io images import -
  rm -r /root/image`;

/** What kube-proxy and a network plug-in would do for the worker's pods. */
const serviceRules = `table ip services {
  chain in { type nat hook prerouting priority -100; ip daddr 10.96.0.1 tcp dport 443 dnat to 192.0.2.11:6443; }
  chain out { type nat hook postrouting priority 100; ip saddr 10.244.0.0/16 oifname "eth0" masquerade; }
}\n`;

export function installPage(lab: () => KubeadmLab) {
  test(
    'its commands lead from the archive to a service with every access',
    { timeout: 900_000 },
    async () => {
      expect(await installService(lab())).toMatch(/RUNNING HANDLER .*Reload sshd/);
      await eventually(async () => {
        const { stdout } = await typed(
          lab(),
          `sudo -u planeprobe planeprobe check-config --config ${serviceConfig}`,
        );
        expect(stdout).toMatch(/every access that it names works[^]*workers/);
      });
      await eventually(async () => {
        const report = await serviceReport(lab());
        expect(report.members.map(({ state }) => state)).toEqual(['up', 'up', 'up']);
        expect(report.masters.filter(({ memory }) => memory)).toHaveLength(3);
        expect(lastingGaps(report)).toEqual([]);
        expect(await servicePage(lab(), '/metrics')).toMatch(
          /planeprobe_history_rounds_stored_total\S* [1-9]/,
        );
      });
    },
  );

  test('check-config names a worker that known_hosts lacks', { timeout: 900_000 }, async () => {
    await installService(lab());
    const { code, stdout } = await typed(
      lab(),
      `cp -r /etc/planeprobe without-worker; sed -i /worker-1/d without-worker/known_hosts
      planeprobe check-config --config without-worker/planeprobe.yaml`,
      { check: false },
    );
    expect(stdout).toMatch(/FAIL +workers on worker-1\n.*known_hosts/);
    expect(code).toBe(1);
  });

  test.for([
    ['IPv6 and IPv4', 'AF_INET6', ['[::1]', '127.0.0.1']],
    ['IPv4 where the kernel refuses IPv6', '', ['127.0.0.1']],
  ] as const)(
    "the pod's address serves %s",
    { timeout: 900_000 },
    async ([, family, hosts], { onTestFinished }) => {
      await installService(lab());
      const families = `--property=RestrictAddressFamilies=AF_INET AF_UNIX AF_NETLINK ${family}`;
      const serve = `planeprobe serve --config ${serviceConfig} --listen :9848 --allow-anonymous --data-dir /tmp/second`;
      await lab().ops.exec(['systemd-run', '--collect', '--unit=second', families, ...serve.split(' ')]);
      onTestFinished(async () => void (await lab().ops.exec('systemctl stop second')));
      for (const host of hosts)
        await eventually(() => lab().ops.exec(`curl -fsS 'http://${host}:9848/healthz'`));
    },
  );

  test(
    'the chart runs under a kubelet, beside that service',
    { timeout: 900_000 },
    async ({ onTestFinished }) => {
      await installService(lab());
      const [worker] = lab().workers;
      await typed(lab(), packImage);
      await worker!.exec(['nft', '-f', worker!.writeFile('/root/services.nft', serviceRules)]);
      onTestFinished(async () => void (await worker!.exec('nft delete table ip services')));
      await typed(lab(), blockUnder('With Helm').replace('IMAGE', 'localhost/planeprobe:lab'));
      try {
        const kubectl = (line: string) => lab().kubectl(['--namespace=planeprobe', ...line.split(' ')], slow);
        await kubectl('rollout status deployment/planeprobe --timeout=180s').catch(async () =>
          expect.fail(await kubectl('describe pods')),
        );
        const address = await kubectl('get pods -o jsonpath={.items[0].status.podIP}');
        const password = atob(await kubectl('get secret planeprobe -o jsonpath={.data.password}'));
        await eventually(async () => {
          const curl = ['curl', '-fsS', '-u', `planeprobe:${password}`, `http://${address}:9847/report.json`];
          const [report] = JSON.parse((await worker!.exec(curl)).stdout).clusters;
          expect(report.apiServers).toMatchObject(Array(3).fill({ state: 'up' }));
          expect(lastingGaps(report)).toEqual([]);
          expect(JSON.stringify(suspect(report, 'balancer'))).toMatch(/not-measured.*kubernetes Service/);
        });
      } finally {
        await typed(lab(), 'helm uninstall planeprobe --namespace planeprobe');
      }
      const asService = 'kubectl --kubeconfig /etc/planeprobe/planeprobe.kubeconfig get nodes';
      expect((await typed(lab(), asService)).stdout).toContain('worker-1');
    },
  );
}
