import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from 'shlex';
import { Daemon } from '../daemon.ts';
import type { Host } from '../host.ts';
import { NamespaceHost } from '../hosts/namespace-host.ts';
import { run, type Result, type RunOptions } from '../run.ts';
import { waitFor } from '../wait.ts';

const script = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

/** Without these, root on a host cannot set the machine's clock, load modules or restart it. */
const droppedCapabilities = '-sys_time,-sys_module,-sys_boot,-sys_rawio';
const rootEnv = ['HOME=/root', 'LANG=C.UTF-8', 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin'];

export interface HostLayout {
  /** Read-only, by their path on the host. */
  mounts: Record<string, string>;
  /** Contents by path, written before the first boot. Only root may read those under /root. */
  files: Record<string, string>;
  /** Paths of the units that start at boot. */
  units: string[];
}

/** A host with a root of its own, and systemd as process 1. Its files outlast a reboot. */
export class SystemdHost extends NamespaceHost {
  /** Enters the namespaces that last from one boot to the next. */
  #outer: string[] = [];
  #init?: Daemon;

  get #root(): string {
    return join(this.dir, 'disk/root');
  }

  /** Builds the host and plugs it into the operator's bridge. It is still off. */
  async build(operator: Host, { mounts, files, units }: HostLayout): Promise<void> {
    const pairs = Object.entries(mounts).flatMap(([path, source]) => [source, path]);
    const holder = new Daemon(this.scope, ['bash', script('root.sh'), this.name, this.dir, ...pairs], {
      logFile: join(this.dir, 'root.log'),
      wrapper: [...this.cgroups.prefix, 'unshare', '--net', '--mount', '--uts', '--ipc'],
    });
    await holder.until(() => holder.log().includes('built'), { intervalMs: 20 });
    this.#outer = [
      ...this.cgroups.prefix,
      'nsenter',
      `--target=${holder.pid}`,
      '--net',
      '--mount',
      '--uts',
      '--ipc',
    ];

    const inRoot = [...this.#outer, 'chroot', this.#root];
    const write = 'mkdir -p "${1%/*}"; case $1 in /root/*) umask 077; esac; cat >"$1"';
    for (const [path, input] of Object.entries(files))
      await run([...inRoot, 'sh', '-ec', write, 'sh', path], { input });
    await run([...inRoot, 'ln', '-s', ...units, '/etc/systemd/system/multi-user.target.wants/']);

    await operator.exec(`ip link add ${this.link} type veth peer name eth0 netns ${holder.pid}
      ip link set ${this.link} master br0 up`);
    await run([...this.#outer, 'ip', 'address', 'add', `${this.address}/24`, 'dev', 'eth0']);
  }

  /** Resolves once systemd has started every unit. Does nothing if the host is on. */
  async powerOn(): Promise<void> {
    if (this.#init?.running) return;
    // kubeadm wants a default route. This one leads nowhere.
    await run([...this.#outer, 'sh', '-ec', 'ip link set eth0 up; ip route replace default dev eth0']);
    const groups = this.cgroups.hierarchies.flatMap(({ mountPoint, dir }) => [mountPoint, dir]);
    const init = new Daemon(
      this.scope,
      ['bash', script('boot.sh'), this.#root, droppedCapabilities, ...groups],
      {
        logFile: join(this.dir, `boot-${Date.now()}.log`),
        wrapper: [...this.#outer, 'unshare', '--mount', '--pid', '--cgroup', '--kill-child', '--mount-proc'],
        forks: true,
      },
    );
    this.#init = init;
    // Until then, a command would see the machine's own files.
    await init.until(() => init.log().includes('booting'), { intervalMs: 20 });
    this.pid = init.pid!;
    this.prefix = [
      ...this.cgroups.prefix,
      ...['nsenter', `--target=${this.pid}`, '--net', '--mount', '--uts', '--ipc', '--pid', '--cgroup'],
      ...['setpriv', '--bounding-set', droppedCapabilities, 'env', '-i', '--chdir=/root', ...rootEnv],
    ];
    await init.until(() => this.exec('systemctl is-active multi-user.target'), {
      timeoutMs: 120_000,
      intervalMs: 500,
    });
  }

  /** With `clean` false, as if the plug were pulled. Firewall rules are lost either way. */
  async powerOff({ clean = true } = {}): Promise<void> {
    if (clean) await this.exec('systemctl --no-block start poweroff.target');
    else await this.#unplug().then(() => this.#init?.kill());
    await waitFor(() => !this.#init?.running, { what: `${this.name} to shut down`, timeoutMs: 180_000 });
    // The number may soon be another process's.
    this.pid = 0;
    this.prefix = ['sh', '-c', `echo ${this.name} is off >&2; exit 255`];
    await this.#unplug();
    await run([...this.#outer, 'nft', 'flush', 'ruleset']);
  }

  async reboot({ offSeconds = 10 } = {}): Promise<void> {
    await this.powerOff();
    await sleep(offSeconds * 1000);
    await this.powerOn();
  }

  #unplug(): Promise<Result> {
    return run([...this.#outer, 'ip', 'link', 'set', 'eth0', 'down']);
  }

  /** Runs as root, in /root. A string is a bash script that stops at the first failure. */
  override exec(command: string | string[], { env = {}, ...options }: RunOptions = {}): Promise<Result> {
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const argv = typeof command === 'string' ? ['bash', '-ec', command] : command;
    return run([...this.prefix, ...variables, ...argv], options);
  }

  /** Copies a file or folder of the machine into a folder of the host, and returns its path there. */
  async copyIn(source: string, folder = '/root'): Promise<string> {
    await this.exec(['mkdir', '-p', folder]);
    const unpack = [...this.prefix, 'tar', '-xC', folder].map(quote).join(' ');
    await run([
      'bash',
      '-o',
      'pipefail',
      '-c',
      `tar -chC "$0" "$1" | ${unpack}`,
      dirname(source),
      basename(source),
    ]);
    return join(folder, basename(source));
  }
}
