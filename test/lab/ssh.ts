import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import type { Daemon } from './daemon.ts';
import type { Host, Site } from './host.ts';
import { greets } from './http.ts';
import { program } from './programs/find.ts';

/** Writes a new key pair, and returns the public key's line. */
export function newSshKey(path: string, type = 'ed25519'): string {
  mkdirSync(dirname(path), { recursive: true });
  for (const old of [path, `${path}.pub`]) rmSync(old, { force: true });
  execFileSync(program('ssh-keygen'), ['-q', '-t', type, '-N', '', '-C', 'lab', '-f', path]);
  return readFileSync(`${path}.pub`, 'utf8');
}

/** One sshd for each host, all accepting one key for the current account. */
export class Ssh {
  readonly user = userInfo().username;
  readonly port: number;
  /** The private key's path. */
  readonly key: string;
  readonly knownHosts: string;
  readonly #site: Site;
  readonly #daemons = new Map<Host, Daemon>();

  constructor(site: Site) {
    this.#site = site;
    this.port = site.sshPort;
    this.key = join(site.scope.dir, 'ssh/id_ed25519');
    this.knownHosts = site.scope.write('ssh/known_hosts', '');
    newSshKey(this.key);
  }

  #hostKey(host: Host): string {
    return join(host.dir, 'ssh_host_ed25519_key');
  }

  async serve(host: Host): Promise<void> {
    const name = this.port === 22 ? host.address : `[${host.address}]:${this.port}`;
    const names = [name, host.isolated && host.name, host.address6].filter(Boolean).join(',');
    appendFileSync(this.knownHosts, `${names} ${newSshKey(this.#hostKey(host))}`);
    // As root, sshd refuses to start without this empty folder.
    if (process.getuid?.() === 0) await host.exec(['mkdir', '-p', '/run/sshd']);
    const keys = host.writeFile(`/etc/ssh/lab_keys/${this.user}`, readFileSync(`${this.key}.pub`));
    const settings = [
      // On a namespace host, what a playbook adds takes effect as on Debian.
      ...(host.isolated
        ? [
            'Include /etc/ssh/sshd_config.d/*.conf',
            'AuthorizedKeysFile /etc/ssh/lab_keys/%u .ssh/authorized_keys',
            'UsePAM yes',
            'PidFile /run/sshd.pid',
          ]
        : // Another HOME keeps the account's own shell start-up files out of every command.
          [
            `ListenAddress ${host.address}`,
            `AuthorizedKeysFile ${keys}`,
            `SetEnv HOME=${host.dir}`,
            'PidFile none',
          ]),
      `Port ${this.port}`,
      `HostKey ${this.#hostKey(host)}`,
      'StrictModes no',
      'PasswordAuthentication no',
      'KbdInteractiveAuthentication no',
      'Subsystem sftp internal-sftp',
    ];
    const config = host.writeFile('/etc/ssh/sshd_config', `${settings.join('\n')}\n`);
    this.#daemons.set(host, host.spawn([program('sshd'), '-D', '-e', '-f', config]));
    await this.#ready(host);
  }

  daemon(host: Host): Daemon {
    const daemon = this.#daemons.get(host);
    if (!daemon) throw new Error(`There is no sshd on ${host.name}`);
    return daemon;
  }

  #ready(host: Host): Promise<void> {
    return this.daemon(host).until(async () => greets(await this.#site.reach(host.address, this.port)));
  }

  /** Drops its connections too. With `newHostKey`, known_hosts no longer matches. */
  async restart(host: Host, { newHostKey = false } = {}): Promise<void> {
    if (newHostKey) newSshKey(this.#hostKey(host));
    await this.daemon(host).restart();
    await this.#ready(host);
  }

  /** The start of an OpenSSH command line for that host. Run it on the operator. */
  command(host: Host, { user = this.user, key = this.key } = {}): string[] {
    const options = ['BatchMode=yes', 'IdentitiesOnly=yes', `UserKnownHostsFile=${this.knownHosts}`];
    const flags = [
      '-F',
      'none',
      '-i',
      key,
      '-p',
      String(this.port),
      ...options.map((option) => `-o${option}`),
    ];
    return [program('ssh'), ...flags, `${user}@${host.address}`];
  }
}
