import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { knownDistributions } from '../../../src/core/config/distributions.ts';
import { logPatterns } from '../../../src/features/patterns.ts';
import { matcherOf } from '../../../src/parse/log/match.ts';
import { reportOf } from '../../../src/core/report.ts';
import { processMapping } from '../../../src/features/apiserver/readers/metrics.ts';
import { onDistribution, ways } from '../../../src/outputs/playbooks/distributions.ts';
import { playbookGroups } from '../../../src/outputs/playbooks/groups.ts';
import { aboutOf, filled, placeholders, settingOf } from '../../../src/outputs/playbooks/placeholders.ts';
import { searchPlaybooks } from '../../../src/outputs/playbooks/search.ts';
import { readVocabulary } from '../../../src/outputs/playbooks/words.ts';
import { playbookListPage, playbookPage } from '../../../src/outputs/report/html/pages.ts';
import { playbook, playbookIds } from '../../../src/outputs/report/playbooks.ts';
import { renderReport } from '../../../src/outputs/report/render.ts';
import { address, server, writtenCluster } from '../../support/cluster.ts';
import { incident, markup } from './samples.ts';

const found = (query: string) => searchPlaybooks(query).map(({ book }) => book.id);
const blocksOf = (body: string) => [...body.matchAll(/```sh\n([^]*?)\n *```/g)].map((match) => match[1]!);
const on = (id: string, distribution) => onDistribution(playbook(id)!, distribution).body;

describe('search', () => {
  const match = matcherOf(logPatterns);
  const messages = logPatterns.flatMap(({ finding, says, and = [''] }) =>
    finding ? says.map((phrase) => ({ finding, text: `${phrase} ${and[0]}` })) : [],
  );

  test('puts first the finding that the diagnosis makes of each known message, and a mere hint among the first three', () => {
    const diagnosed = messages.filter(({ text }) => match(text)?.pattern.finding);
    expect(diagnosed.length).toBeGreaterThan(150);
    const misplaced = diagnosed.filter(({ text }) => {
      const { finding, weight } = match(text)!.pattern;
      return !found(text)
        .slice(0, weight === 'hint' ? 3 : 1)
        .includes(finding);
    });
    expect(misplaced).toEqual([]);
  });

  test('also finds a message without the figures that the diagnosis needs', () => {
    const partial = messages.filter(({ text }) => !match(text)?.pattern.finding && text.length > 20);
    expect(partial.length).toBeGreaterThan(3);
    expect(partial.filter(({ text, finding }) => !found(text).slice(0, 3).includes(finding))).toEqual([]);
  });

  test.each([
    ['Error from server: etcdserver: mvcc: database space exceeded', 'etcd-alarm'],
    ['rpc error: etcdserver: mvcc: database\r\n   space exceeded', 'etcd-alarm'],
    [
      'Internal error occurred: failed calling webhook \\"a.example\\": connection refused',
      'webhook-failing',
    ],
    ['The connection to the server 192.0.2.1:6443 was refused', 'apiserver-down'],
    ['apply request took too long', 'etcd-slow-requests'],
    ['NOSPACE', 'etcd-alarm'],
    ['etcd-slow-disk', 'etcd-slow-disk'],
    ['kubectl top fails', 'apiservice-unavailable'],
    ['node NotReady', 'node-not-ready'],
    ['pods stuck in Pending', 'controller-down'],
    ['namespace stuck terminating', 'apiservice-unavailable'],
    ['api server OOMKilled', 'apiserver-oom-killed'],
    ['how to take a snapshot', 'etcdctl'],
  ])('%j finds %s first', (query, id) => expect(found(query)[0]).toBe(id));

  test.each([
    ['kubectl is slow', 'apiserver-slow'],
    ['cert expired', 'certificate-expired'],
    ['etcd keeps restarting', 'etcd-restarting'],
    ['disk full', 'master-disk-full'],
    ['lost quorom', 'etcd-no-quorum'],
    ['429', 'apiserver-throttling'],
    ['unauthorized', 'certificate-expired'],
    ['kubectl logs hangs', 'node-kubelet-unreachable'],
    ['haproxy', 'balancer-down'],
    ['vip not responding', 'balancer-down'],
    ['etcd too big', 'etcd-filled-by'],
    ['our etcd DB is getting huge', 'etcd-quota-near'],
    ['kube-apiserver 1.31.2 eats all the RAM', 'apiserver-oom-killed'],
    ['the controller-manager is crashlooping', 'controller-restarting'],
    ['etcd db file keeps getting bigger', 'etcd-quota-near'],
    ['an operator is hammering the api', 'client-overload'],
    ['my certs ran out', 'certificate-expired'],
    ['need to go back to yesterday', 'etcdctl'],
    ["etcd won't come up", 'component-start-failed'],
  ])('%j finds %s among the first three', (query, id) => expect(found(query).slice(0, 3)).toContain(id));

  test('a message that many faults end in is not called known', () => {
    const hits = searchPlaybooks(
      'Unable to connect to the server: dial tcp: lookup api.example: no such host',
    );
    expect(hits[0].book.id).toBe('client-dns-or-proxy');
    expect(hits.filter(({ known, book }) => known && book.id === 'apiserver-down')).toEqual([]);
  });

  test('leads to the section of a playbook that holds several tasks', () => {
    expect(playbookListPage('move leadership')).toContain('href="etcdctl#move-leadership"');
    expect(playbookPage('etcdctl')).toContain('id="move-leadership"');
  });

  test.each([
    ['replace a dead master', 'Replace a member'],
    ['restore from backup', 'Restore etcd'],
  ])('%j leads to its task', (query, section) => {
    expect(searchPlaybooks(query)[0]).toMatchObject({ book: { id: 'etcdctl' }, section });
  });

  test('has words only for playbooks that exist', () => {
    const exists = ([id, heading = '']: string[]) => playbook(id)?.body.includes(`## ${heading}`);
    expect(Object.keys(readVocabulary().seenAs).filter((key) => !exists(key.split('#')))).toEqual([]);
  });

  test.each(['nope', 'the', '???', '__proto__', ''])('%j finds nothing', (query) => {
    expect(found(query)).toEqual([]);
  });

  test('shows the query as text', () => {
    expect(playbookListPage(markup, { cluster: markup })).not.toContain('<img');
  });

  test('the groups hold every playbook once, and only etcdctl is of no symptom', () => {
    const groups = playbookGroups();
    expect(groups.flatMap(({ ids }) => ids).sort()).toEqual(playbookIds().toSorted());
    expect(groups.filter(({ ids }) => ids.length === 0)).toEqual([]);
    expect(groups.at(-1)!.ids).toEqual(['etcdctl']);
  });
});

describe('placeholders', () => {
  const values = Object.fromEntries(Object.keys(placeholders).map((name) => [name, 'x']));

  test.each(playbookIds())('those of %s are all known, and all written one way', (id) => {
    for (const block of blocksOf(playbook(id)!.body)) {
      const left = filled(block, { distribution: null, host: null, values })
        .text.replace(/\$\{(\w+):\?\}/g, (whole, name) => (name in placeholders ? '' : whole))
        .replace(/'[^']*'/g, '');
      expect(left).not.toMatch(/\$\{?[A-Z]|(?<![\w-])[A-Z][A-Z_]{3,}(?![\w=])|192\.0\.2\.|example\.com/);
    }
  });

  test('any name reaches the program as one argument, or stays a placeholder', () => {
    const pieces = fc.constantFrom(...`'"\\$\`!;&|<>(){}*?~# -\n\u001bé`, '$(echo x)', '$&', '"$PEER"');
    const names = fc.sample(fc.string({ unit: pieces, minLength: 1 }), { seed: 18, numRuns: 400 });
    const commands = names.map(
      (NODE) =>
        filled(`printf '%s\\n' "etcd-$NODE"`, { distribution: null, host: null, values: { NODE } }).text,
    );
    const printed = execFileSync('bash', { input: ['NODE=unset', ...commands].join('\n'), encoding: 'utf8' });
    const refused = (name: string) => name.startsWith('-') || name.includes('\n') || name.includes('\u001b');
    expect(printed.split('\n').slice(0, -1)).toEqual(names.map((it) => `etcd-${refused(it) ? 'unset' : it}`));
  });

  test("are those of the finding's host", () => {
    const report = incident();
    const about = aboutOf(report, report.findings[0]!);
    expect(settingOf(report, about, 'k3s')).toMatchObject({
      host: 'master-02',
      values: { API_ADDRESS: `${address(2)}:6443`, NODE: 'master-02', NODE_UNIT: 'k3s', PEER: address(1) },
    });
  });

  test("a webhook's playbook names the webhook, its configuration and its Service, and shows the finding", () => {
    const settings = [{ type: 'validating', configuration: 'policies', service: 'policy/hook' }];
    const finding = { id: 'webhook-slow', subject: 'guard.example', hosts: [], summary: 'It takes 3 s.' };
    const report = {
      ...incident(),
      findings: [{ ...incident().findings[0], ...finding }],
      webhooks: { all: [{ name: 'guard.example', settings }] },
    };
    const page = playbookPage('webhook-slow', aboutOf(report, report.findings[0]), report)!;
    const [before, steps] = page.split('What to do');
    expect(before).toContain('It takes 3 s.');
    expect(before).toContain('grep -F guard.example');
    expect(steps).toContain('kubectl -n policy logs service/hook');
    expect(steps).toContain('kubectl edit validatingwebhookconfiguration/policies');
    expect(page).not.toContain('Set <code>');
  });

  test.each([
    [
      'client-overload',
      'sync',
      { clients: [{ user: 'sync', workloads: ['Deployment backup/sync'] }] },
      { NAMESPACE: 'backup', WORKLOAD: 'deployment/sync' },
    ],
    [
      'apiservice-unavailable',
      'v1.a',
      { apiServices: [{ name: 'v1.a', service: 'ops/a' }] },
      { API_SERVICE: 'v1.a', NAMESPACE: 'ops', SERVICE: 'a' },
    ],
    ['capi-template-invalid', 'MachineSet fleet/small', {}, { NAMESPACE: 'fleet', MACHINE_SET: 'small' }],
  ])('those of %s come from the report', (id, subject, facts, values) => {
    const report = { ...incident(), ...facts, findings: [{ id, subject, hosts: [] }] };
    expect(settingOf(report, { subject }).values).toMatchObject(values);
  });

  test('a host that the report does not have fills in nothing', () => {
    const page = playbookPage('apiserver-restarting', { host: 'evil', subject: 'evil' }, incident())!;
    expect(page.split('class="manual"')[1]).not.toContain('>evil');
    expect(page).toContain('kube-apiserver-$NODE');
    expect(page).toContain('Set <code>NODE</code> to');
  });

  test('a command that can do harm is never filled in', () => {
    expect(playbookPage('workload-slow-failover', { host: 'master-02' }, incident())).toContain('${NODE:?}');
  });

  test('the single file has a copy for each host', async () => {
    const slow = { ms: Array(10).fill(900) };
    const report = writtenCluster()
      .set('apiserver-reads', server(1), slow)
      .set('apiserver-reads', server(3), slow)
      .report();
    const page = await renderReport(reportOf([report]), 'html');
    for (const n of [1, 3]) {
      const link = new RegExp(
        `href="#([^"]+)">Playbook: API server slow</a> ·\\s+<code>[^<]+</code> · master-0${n}`,
      );
      const copy = page.split(` id="${link.exec(page)![1]}"`)[1]!.split('</details>')[0];
      expect(copy).toContain(`--server=https://${address(n)}:6443 `);
    }
  });
});

describe('distributions', () => {
  test.each([
    ['v1.31.4+k3s1', 'k3s'],
    ['v1.31.4+rke2r1', 'rke2'],
    ['v1.31.4+k0s', 'k0s'],
    ['v1.31.4', null],
  ])('the version %s is of %s', (git_version, distribution) => {
    const { 'apiserver-started': started } = processMapping.map([
      { name: 'process_start_time_seconds', labels: {}, value: 1.7e9 },
      { name: 'kubernetes_build_info', labels: { git_version }, value: 1 },
    ]);
    expect(writtenCluster().add('apiserver-started', server(1), started!).report().distribution).toBe(
      distribution,
    );
  });

  test.each([
    ['kubeadm', 'crictl logs', 'crictl stop', '/etc/kubernetes/pki/etcd'],
    ['kubespray', 'journalctl -u etcd', 'systemctl restart etcd', '/etc/ssl/etcd/ssl'],
    ['rke2', 'rke2/agent/etc/crictl.yaml logs', 'crictl.yaml stop', 'server-client.crt'],
    ['k3s', 'journalctl -u k3s', 'systemctl restart k3s', '/var/lib/rancher/k3s/server/tls/etcd'],
    ['k0s', '-g component=etcd', 'systemctl restart k0scontroller', '/var/lib/k0s/pki'],
  ])('%s has its own log, restart and etcdctl', (distribution, log, restart, tls) => {
    const blocks = blocksOf(on('etcdctl', distribution));
    expect(blocks.filter((block) => block.includes(log))).toHaveLength(1);
    expect(blocks.filter((block) => block.includes(restart))).toHaveLength(1);
    expect(on('etcdctl', distribution).match(/^### /gm)).toHaveLength(1);
    expect(blocksOf(on('etcd-alarm', distribution))[0]).toContain(tls);
  });

  test.each(knownDistributions)('every rewrite for %s is used', (distribution) => {
    const all = playbookIds().map((id) => playbook(id)!.body);
    const unused = ways[distribution].rewrites.filter(
      ([from]) => !all.some((body) => body.search(from) >= 0),
    );
    // kubespray's etcd is no container, and no playbook lists it as one.
    expect(unused.map(([from]) => from.source.slice(0, 12))).toEqual(
      distribution === 'kubespray' ? ['crictl ps -a'] : [],
    );
  });

  test.each(['k3s', 'k0s'])(
    "on %s no command looks for a control plane pod, or is kubeadm's unmarked",
    (distribution) => {
      const bodies = playbookIds().map((id) =>
        on(id, distribution).replace(/kubeadm's way.*\s+```sh[^]*?```/g, ''),
      );
      const foreign =
        /container\.name=|-l '?component|logs "(kube|etcd)|\/etc\/kubernetes|-u kubelet|restart kubelet|kubeadm /;
      expect(bodies.flatMap(blocksOf).filter((block) => foreign.test(block))).toEqual([]);
    },
  );
});
