import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../package.json' with { type: 'json' };

/** A package and all that it needs, as far as installed: npm has left out the builds for other platforms. */
function withDependencies(name) {
  if (!existsSync(`node_modules/${name}`) || name.endsWith('-musl')) return [];
  const { dependencies, optionalDependencies } = JSON.parse(
    readFileSync(`node_modules/${name}/package.json`),
  );
  return [name, ...Object.keys({ ...dependencies, ...optionalDependencies }).flatMap(withDependencies)];
}

/** Copies the packages that are not bundled into `root`. */
export function copyDependencies(root) {
  for (const name of Object.keys(manifest.dependencies).flatMap(withDependencies))
    cpSync(`node_modules/${name}`, join(root, 'node_modules', name), { recursive: true, dereference: true });
}
