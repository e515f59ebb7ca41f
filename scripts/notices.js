import { readFile, readdir } from 'node:fs/promises';

async function noticeOf(folder) {
  const { name, version, license, licenses } = JSON.parse(await readFile(`${folder}/package.json`, 'utf8'));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = await Promise.all(files.map((file) => readFile(`${folder}/${file}`, 'utf8')));
  return [`== ${name}@${version} (${license ?? licenses?.[0]?.type}) ==`, ...texts].join('\n\n');
}

/** The version and licence of each package that went into a bundle, given esbuild's metafile. */
export async function noticesFor({ inputs }) {
  const folders = Object.keys(inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = await Promise.all([...new Set(folders)].sort().map(noticeOf));
  return `planeprobe's built files contain these packages.\n\n${notices.join('\n\n')}\n`;
}
