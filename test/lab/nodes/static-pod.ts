import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { stringify } from 'yaml';
import type { NamespaceHost } from '../hosts/namespace-host.ts';
import { signal } from '../run.ts';
import { Service } from '../service.ts';
import { waitFor } from '../wait.ts';
import { busyboxImage } from './image.ts';
import { paths } from './node-files.ts';

export interface PodSettings {
  annotations: Record<string, string>;
  /** Host folders to mount at the same place. */
  folders: string[];
  /** More keys for the container, such as probes and resources. */
  container: object;
}

/** A control-plane program run by the kubelet. With no registry, the host's own binary is mounted into busybox. */
export class StaticPod extends Service {
  readonly component: string;
  running = false;
  readonly #host: NamespaceHost;
  readonly #settings: PodSettings;

  constructor(host: NamespaceHost, argv: string[], settings: PodSettings) {
    super(argv);
    this.component = basename(argv[0]!);
    this.#host = host;
    this.#settings = settings;
    this.start();
  }

  get pid(): number | undefined {
    // Its PID namespace is the pod's, but with hostNetwork its network is the host's.
    const network = (pid: number | string) => readlinkSync(`/proc/${pid}/ns/net`);
    const named = spawnSync('pgrep', ['-x', this.component], { encoding: 'utf8' })
      .stdout.split('\n')
      .filter(Boolean);
    return named.map(Number).find((pid) => {
      try {
        return network(pid) === network(this.#host.pid);
      } catch {
        return false;
      }
    });
  }

  /** The newest container's log, in the CRI's format. */
  get logFile(): string {
    const pods = join(this.#host.dir, 'var/log/pods');
    const files = (existsSync(pods) ? readdirSync(pods, { recursive: true, encoding: 'utf8' }) : [])
      .filter((file) => file.includes(`/${this.component}/`) && file.endsWith('.log'))
      .map((file) => join(pods, file))
      .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
    // Until there is one, the kubelet's log says why.
    return files[0] ?? join(this.#host.dir, 'var/log/kubelet.log');
  }

  get #manifest(): string {
    return `${paths.manifests}/${this.component}.yaml`;
  }

  start(): void {
    const { component: name } = this;
    const { annotations, folders, container } = this.#settings;
    const libraries = ['/lib', '/lib64', '/usr/lib'].filter((folder) => existsSync(folder));
    const mounts = [
      ...[...libraries, ...folders].map((path) => ({ path, mountPath: path })),
      { path: this.argv[0]!, mountPath: `/usr/local/bin/${name}` },
    ];
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        name,
        namespace: 'kube-system',
        labels: { component: name, tier: 'control-plane' },
        annotations,
      },
      spec: {
        hostNetwork: true,
        priority: 2_000_001_000,
        priorityClassName: 'system-node-critical',
        volumes: mounts.map(({ path }, index) => ({ name: `host-${index}`, hostPath: { path } })),
        containers: [
          {
            name,
            image: busyboxImage,
            imagePullPolicy: 'Never',
            command: [name, ...this.argv.slice(1)],
            volumeMounts: mounts.map(({ mountPath }, index) => ({ name: `host-${index}`, mountPath })),
            ...container,
          },
        ],
      },
    };
    this.#host.writeFile(this.#manifest, stringify(pod), 0o600);
    this.running = true;
  }

  /** Takes the manifest away first, so that the kubelet does not bring it back. */
  async kill(name: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    await this.#host.exec(['rm', '-f', this.#manifest]);
    this.running = false;
    await this.crash(name);
  }

  /** Ends the process alone. The kubelet restarts it, and counts that. */
  async crash(name: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    const pid = this.pid;
    if (!pid) return;
    signal(pid, name);
    signal(pid, 'SIGCONT');
    await waitFor(() => this.pid !== pid, { what: `${this.component} to end` });
  }

  thaw(): void {
    const pid = this.pid;
    if (pid) signal(pid, 'SIGCONT');
  }
}
