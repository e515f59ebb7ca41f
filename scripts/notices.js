// What a bundle holds of other packages, for people and for scanners.
import { readFile, readdir } from 'node:fs/promises';
import manifest from '../package.json' with { type: 'json' };

async function packageIn(folder) {
  const { name, version, license, licenses } = JSON.parse(await readFile(`${folder}/package.json`, 'utf8'));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = await Promise.all(files.map((file) => readFile(`${folder}/${file}`, 'utf8')));
  return { name, version, license: license ?? licenses?.[0]?.type, texts };
}

/** Each version of each package that went into a bundle, given esbuild's metafile. */
export async function bundledPackages({ inputs }) {
  const folders = Object.keys(inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const packages = await Promise.all([...new Set(folders)].sort().map(packageIn));
  return [...new Map(packages.map((one) => [`${one.name}@${one.version}`, one])).values()];
}

export function noticesFor(packages) {
  const notices = packages.map(({ name, version, license, texts }) =>
    [`== ${name}@${version} (${license}) ==`, ...texts].join('\n\n'),
  );
  return `planeprobe's built files contain these packages.\n\n${notices.join('\n\n')}\n`;
}

function componentOf({ name, version, license }, type) {
  const purl = `pkg:npm/${name.replace('@', '%40')}@${version}`;
  return { type, 'bom-ref': purl, name, version, purl, licenses: license && [{ expression: license }] };
}

/** A CycloneDX list. It has no time or serial number, so that the same source gives the same file. */
export function sbomFor(packages) {
  const sbom = {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    version: 1,
    metadata: { component: componentOf(manifest, 'application') },
    components: packages.map((one) => componentOf(one, 'library')),
  };
  return `${JSON.stringify(sbom, null, 2)}\n`;
}
