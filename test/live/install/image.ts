import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packagePath } from '../../../src/package-root.ts';
import { program, run, type Host } from '../../lab/index.ts';

/** Builds the Dockerfile on a lab host, which reaches no registry. Returns the podman command that has the image. */
export async function buildImage(host: Host): Promise<string[]> {
  const store = join(host.dir, 'containers');
  const storage = [`--root=${store}`, '--runroot=/run/containers', '--storage-driver=overlay'];
  const podman = [program('podman'), ...storage, '--cgroup-manager=cgroupfs', '--events-backend=none'];
  const npm = async (...args: string[]) => (await run(['npm', ...args])).stdout.trim();
  const npmRoot = dirname(dirname(realpathSync((await run(['sh', '-c', 'command -v npm'])).stdout.trim())));

  // The base is this machine's Node.js and npm, with busybox for a shell.
  const base = `root=$1 node=$2 npm=$3 busybox=$4; shift 4
    mkdir -p "$root/bin" "$root/usr/bin" "$root/usr/lib" "$root/root" "$root/tmp" "$root/etc"
    echo root:x:0:0::/root:/bin/sh >"$root/etc/passwd"
    cp "$busybox" "$root/bin/busybox"; chroot "$root" /bin/busybox --install -s /bin
    ln -s /bin/env "$root/usr/bin/env"
    cp "$node" "$root/usr/bin/node"; cp -r "$npm" "$root/usr/lib/npm"; ln -s ../lib/npm/bin/npm-cli.js "$root/usr/bin/npm"
    cp -L --parents $(ldd "$node" | grep -o '/[^ ]*') "$root"
    cp -L --parents $(ldd "$node" | grep -o '/[^ ]*/libc.so.6' | sed 's/libc.so.6/librt.so.1/') "$root"
    tar -cC "$root" . | "$@" import --change ENV=PATH=/usr/bin:/bin - localhost/base`;
  const options = { timeoutMs: 400_000 };
  const parts = [join(host.dir, 'base'), process.execPath, npmRoot, program('busybox')];
  await host.exec(['sh', '-ec', base, 'sh', ...parts, ...podman], options);

  // The packages come from npm's cache, where installing this checkout has left them.
  const npmrc = host.writeFile(
    '/run/npmrc',
    `offline=true\nregistry=${await npm('config', 'get', 'registry')}\n`,
  );
  const mounts = [
    `--volume=${npmrc}:/root/.npmrc`,
    `--volume=${await npm('config', 'get', 'cache')}:/root/.npm`,
  ];
  const flags = ['--isolation=chroot', '--format=docker', '--pull-never', '--build-arg=BASE=localhost/base'];
  await host.exec(
    [program('buildah'), ...storage, 'bud', ...flags, ...mounts, '--tag=planeprobe', packagePath('.')],
    options,
  );
  return podman;
}
