import { plural } from '../../core/format.ts';
import type { InputUse } from '../../core/report.ts';
import { readFile, type Listeners } from './read-file.ts';
import type { Source } from './sources.ts';
import { Unpacker } from './unpack.ts';

/** Reads every file, also those in archives, and says what became of each. */
export async function readSources(
  sources: readonly Source[],
  listeners: Listeners,
  clock: number,
): Promise<InputUse[]> {
  /** By what the user named. */
  const named = new Map<string, { uses: InputUse[]; passedOver: number }>();
  const podLogs = new Set<string>();
  for (const source of sources) {
    const name = source.folder ?? source.name;
    const group = named.get(name) ?? { uses: [], passedOver: 0 };
    named.set(name, group);
    const unpacker = new Unpacker(source, podLogs);
    for await (const file of unpacker.files()) group.uses.push(await readFile(file, listeners, clock));
    group.passedOver += unpacker.passedOver;
  }
  return [...named].flatMap(([name, { uses, passedOver }]) => {
    const file = name || '.';
    const note = `passed over in ${file}, as credentials, copies or not about the control plane: ${plural(passedOver, 'file')}`;
    if (uses.length === 0)
      return [
        { file, takenFor: [], lines: 0, linesUsed: 0, notes: [passedOver > 0 ? note : 'it holds no files'] },
      ];
    if (passedOver > 0) (uses.find(({ linesUsed }) => linesUsed > 0) ?? uses[0])?.notes.push(note);
    return uses;
  });
}
