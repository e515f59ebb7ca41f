import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Daemon } from './daemon.ts';
import type { Credentials } from './pki.ts';
import { run, type Result, type RunOptions } from './run.ts';
import type { Scope } from './scope.ts';

/** Where servers run. This one is only an address and a folder; `NamespaceHost` is a machine of its own. */
export class Host {
  readonly scope: Scope;
  readonly name: string;
  readonly address: string;
  readonly dir: string;
  /** Put before a command line to run it on this host. */
  prefix: string[] = [];
  /** Whether it has its own loopback interface, ports and file system. */
  readonly isolated: boolean = false;
  /** A second address, where there is one. */
  address6?: string;

  constructor(scope: Scope, name: string, address: string) {
    this.scope = scope;
    this.name = name;
    this.address = address;
    this.dir = join(scope.dir, name);
    mkdirSync(join(this.dir, 'var/log'), { recursive: true });
  }

  /** What programs on this host call a path of the usual layout. */
  path(path: string): string {
    return join(this.dir, path);
  }

  /** Makes the folders too. Returns the path for programs on this host. */
  writeFile(path: string, content: string | Buffer, mode = 0o644): string {
    mkdirSync(dirname(this.path(path)), { recursive: true });
    writeFileSync(this.path(path), content, { mode });
    return this.path(path);
  }

  readFile(path: string): string {
    return readFileSync(this.path(path), 'utf8');
  }

  /** Copies credentials to `STEM.crt`, `STEM.key` and the `ca.crt` beside them, as kubeadm keeps them. */
  install(stem: string, { ca, cert, key }: Credentials): Credentials {
    return {
      ca: this.writeFile(join(dirname(stem), 'ca.crt'), readFileSync(ca)),
      cert: this.writeFile(`${stem}.crt`, readFileSync(cert)),
      key: this.writeFile(`${stem}.key`, readFileSync(key), 0o600),
    };
  }

  /** Runs a command to its end. A string is a shell script. */
  exec(command: string | string[], options?: RunOptions): Promise<Result> {
    return run(
      [...this.prefix, ...(typeof command === 'string' ? ['sh', '-ec', command] : command)],
      options,
    );
  }

  /** Starts a process that ends with the lab, and logs to the host's `/var/log/NAME.log`. */
  spawn(argv: string[], options: { name?: string; env?: NodeJS.ProcessEnv } = {}): Daemon {
    const logFile = join(this.dir, 'var/log', `${options.name ?? basename(argv[0]!)}.log`);
    return new Daemon(this.scope, argv, {
      logFile,
      env: options.env,
      wrapper: this.prefix,
      forks: this.isolated,
    });
  }
}

/** A network of hosts. The servers are the same on loopback and in namespaces; only this differs. */
export interface Site<H extends Host = Host> {
  scope: Scope;
  /** Where clients run. */
  operator: Host;
  sshPort: number;
  addHost(name: string): Promise<H>;
  /** An `ADDRESS:PORT` at which this process reaches that port of the site. */
  reach(address: string, port: number): Promise<string>;
}
