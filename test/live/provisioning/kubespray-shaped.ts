// A playbook with the plays, roles and task names of kubespray's cluster.yml, whose tasks do nothing.
// Every host is this machine, and the only files touched are under the folder given.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { program, run } from '../../lab/index.ts';

export const token = 'k7x2mq.9f3kd82hs6a1pz0w';
export const password = 'correct-horse-battery';

/** What goes wrong. `drift` succeeds, with one more changed task. */
type Fault = 'none' | 'drift' | 'usr-local' | 'download' | 'init' | 'no-cni' | 'no-home' | 'unreachable';

const fault = (name: Fault) => `fault == '${name}'`;
const ok = (name: string, more = {}) => ({ name, set_fact: { done: true }, ...more });
const changed = (name: string, when: string | boolean = true) => ok(name, { changed_when: when });
const sh = (name: string, script: string, more = {}) => ({ name, shell: script, ...more });
const exits = (stderr: string) => `printf '%s\\n' "${stderr}" >&2; exit 1`;

const notReady = [
  {
    message:
      'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized',
    reason: 'KubeletNotReady',
    status: 'False',
    type: 'Ready',
  },
];

const roles: Record<string, object[]> = {
  validate_inventory: [ok('Stop if kube_control_plane group is empty', { run_once: true })],
  bootstrap_os: [ok('Fetch /etc/os-release')],
  'network_plugin/calico_check': [ok('Stop if legacy encapsulation variables are detected (ipip)')],
  'kubernetes/preinstall': [
    changed('Create kubernetes directories', 'fresh'),
    changed('Enable ip forwarding', fault('drift')),
    { name: 'Run calico checks', include_role: { name: 'network_plugin/calico_check' } },
  ],
  download: [
    {
      name: 'Download_file | Download item',
      fail: { msg: `Request failed: https://mirror:${password}@192.0.2.7/{{ item.name }} gave 404` },
      loop: [
        { name: 'runc', password },
        { name: 'etcd', password },
      ],
      when: [fault('download'), "inventory_hostname == 'node2'"],
    },
  ],
  etcd: [
    {
      name: 'Gen_certs | add CA to trusted CA dir',
      copy: { content: 'CA', dest: '{{ playbook_dir }}/usr/local/share/ca-certificates/etcd-ca.crt' },
      when: fault('usr-local'),
    },
    {
      name: 'Get currently-deployed etcd version',
      command: '{{ playbook_dir }}/usr/local/bin/etcd --version',
      ignore_errors: true,
      when: 'fresh',
    },
    {
      name: 'Configure | Check if member is in etcd cluster',
      fail: { msg: 'not a member of {{ item }}' },
      loop: ['etcd', 'etcd-events'],
      ignore_errors: true,
      when: 'fresh',
    },
    ok('Install | Copy etcd binary from download dir', { changed_when: 'fresh', notify: 'Restart etcd' }),
  ],
  'kubernetes/node': [changed('Write kubelet config file')],
  'kubernetes/control-plane': [
    {
      when: ['fresh', "inventory_hostname == 'node1'"],
      block: [
        {
          name: 'Kubeadm | Initialize first control plane node (1st try)',
          fail: { msg: 'Port 6443 is in use' },
        },
      ],
      rescue: [
        sh(
          'Kubeadm | Initialize first control plane node (retry)',
          `echo ${password}; ${exits(`W1225 08:00:00.000000 1 utils.go:69] The recommended value for clusterDNS differs\nerror execution phase wait-control-plane: could not use token ${token}\nTo see the stack trace of this error execute with --v=5 or higher`)}`,
          { when: fault('init') },
        ),
        changed('Kubeadm | Initialize first control plane node (retry)'),
      ],
    },
    sh('Wait for new control plane nodes to be Ready', `echo '${JSON.stringify(notReady, null, 4)}'`, {
      register: 'ready',
      until: false,
      retries: 2,
      delay: 0,
      run_once: true,
      delegate_to: 'node2',
      when: fault('no-cni'),
    }),
  ],
  'kubernetes/kubeadm': [changed('Join to cluster if needed', 'fresh')],
  'network_plugin/calico': [changed('Start Calico resources')],
  'kubernetes-apps/metallb': [
    sh(
      'Kubernetes Apps | Wait for MetalLB controller to be running',
      exits(
        'The connection to the server localhost:8080 was refused - did you specify the right host or port?',
      ),
      { when: fault('no-home'), run_once: true },
    ),
    ok('Kubernetes Apps | Install and configure MetalLB [layer2]'),
  ],
};

const plays: [string, ...string[]][] = [
  ['Inventory setup and validation', 'validate_inventory'],
  ['Bootstrap hosts for Ansible', 'bootstrap_os'],
  ['Prepare for etcd install', 'kubernetes/preinstall', 'download'],
  ['Install etcd', 'etcd'],
  ['Install Kubernetes nodes', 'kubernetes/node'],
  ['Install the control plane', 'kubernetes/control-plane'],
  ['Invoke kubeadm and install a CNI', 'kubernetes/kubeadm', 'network_plugin/calico'],
  ['Install Kubernetes apps', 'kubernetes-apps/metallb'],
  ['Apply resolv.conf changes now that cluster DNS is up', 'kubernetes/preinstall'],
];

export function writePlaybook(dir: string): void {
  const write = (path: string, text: string, mode = 0o644) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text, { mode });
  };
  const yaml = (value: unknown) => stringify(value, { aliasDuplicateObjects: false });
  for (const [name, tasks] of Object.entries(roles)) write(`roles/${name}/tasks/main.yml`, yaml(tasks));
  write('roles/etcd/handlers/main.yml', yaml([changed('Restart etcd')]));
  const reach = {
    name: 'Gather minimal facts',
    raw: 'true',
    when: [fault('unreachable'), 'remote is defined'],
  };
  const book = plays.map(([name, ...used]) => ({
    name,
    hosts: 'all',
    gather_facts: false,
    any_errors_fatal: true,
    roles: used,
    tasks: used[0] === 'bootstrap_os' ? [{ ...reach, vars: { ansible_connection: 'ssh' } }] : [],
  }));
  write('cluster.yml', yaml(book));
  // Stands where ssh would, so that nothing is dialled.
  write(
    'ssh',
    '#!/bin/sh\necho "ssh: connect to host 192.0.2.12 port 22: No route to host" >&2\nexit 255\n',
    0o755,
  );
  const vars = { ansible_python_interpreter: '{{ ansible_playbook_python }}', ansible_connection: 'local' };
  write('inventory.yml', yaml({ all: { hosts: { node1: {}, node2: { remote: true } }, vars } }));
  write(
    'ansible.cfg',
    `[defaults]\ndisplay_skipped_hosts = no\nlocal_tmp = ${dir}/tmp\nremote_tmp = ${dir}/tmp\n` +
      `[ssh_connection]\npipelining = True\nssh_executable = ${dir}/ssh\ncontrol_path_dir = ${dir}/tmp\n`,
  );
}

export interface PlayOptions {
  fault?: Fault;
  /** A first install, as opposed to a rerun. */
  fresh?: boolean;
  args?: string[];
  env?: Record<string, string>;
}

/** What ansible-playbook printed. */
export async function play(dir: string, options: PlayOptions = {}): Promise<string> {
  const { fault = 'none', fresh = true, args = [], env = {} } = options;
  const vars = JSON.stringify({ fault, fresh });
  const argv = [program('ansible-playbook'), '-i', 'inventory.yml', '-e', vars, ...args, 'cluster.yml'];
  const { stdout, stderr } = await run(argv, {
    cwd: dir,
    timeoutMs: 140_000,
    check: false,
    env: { HOME: dir, LC_ALL: 'C.UTF-8', ANSIBLE_CONFIG: join(dir, 'ansible.cfg'), ...env },
  });
  if (!stdout.includes('PLAY RECAP')) throw new Error(`ansible-playbook did not finish: ${stderr}`);
  return stdout;
}
