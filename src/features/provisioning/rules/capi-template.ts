import { list } from '../../../core/format.ts';
import type { Detection } from '../../../core/rule.ts';

const creating =
  /CloningFailed|MachineCreationFailed|failed to (?:clone|generate bootstrap|create (?:\w+ )?(?:Machine|InfraMachine|KubeadmConfig|bootstrap|control plane))/i;
const refused = / is invalid: |denied the request|strict decoding error|field not declared in schema/;
const absent = /(?<kind>\w+Template)\b[^:]{0,300}(?:not found|do(?:es)? not exist)/;

/** The API server will refuse this copy of the template on every try. A webhook that is down is another matter. */
export function isRefusal(words: string): boolean {
  return creating.test(words) && refused.test(words);
}

/** This is also ordinary for a moment, while a manifest is being applied. */
export function isAbsence(words: string): boolean {
  return absent.test(words);
}

function fieldsOf(words: string): string[] {
  const named = words.matchAll(
    /(?<=[ [])(?<path>(?:spec|metadata)\b[\w.[\]/-]*): (?:Invalid|Required|Forbidden|Unsupported|Duplicate|Too)/g,
  );
  return [...new Set([...named].map(({ groups }) => groups?.path ?? ''))];
}

function templateOf(words: string): string {
  const named = / from (?<name>\w+Template \S+) while creating/.exec(words)?.groups?.name;
  const part = /Infra|infrastructure/.test(words)
    ? 'infrastructure '
    : /Bootstrap|bootstrap|KubeadmConfig/.test(words)
      ? 'bootstrap '
      : '';
  return named ?? `its ${part}template`;
}

export function templateFinding(subject: string, words: string, evidence: string[]): Detection {
  const base: Omit<Detection, 'summary' | 'next'> = {
    id: 'capi-template-invalid',
    subject,
    hosts: [],
    severity: 'warning',
    proof: 'confirmed',
    evidence,
  };
  if (!isRefusal(words)) {
    return {
      ...base,
      summary: `${subject} cannot create Machines: its ${absent.exec(words)?.groups?.kind ?? 'template'} does not exist.`,
      next: 'Create the template, or correct the kind and name in the reference to it.',
    };
  }
  const fields = fieldsOf(words);
  const template = templateOf(words);
  const emptied = /nodeRegistration in body should have at least 1 properties/.test(words);
  return {
    ...base,
    summary: `${subject} cannot create Machines: the copy of ${template} is refused${fields.length > 0 ? ` at ${list(fields.slice(0, 3))}` : ''}.`,
    next: emptied
      ? "Set any field of nodeRegistration, such as criSocket, or remove it: v1beta1's empty kubeletExtraArgs: {} converts to an empty nodeRegistration, which v1beta2 refuses."
      : `Correct ${fields.length > 0 ? 'that field' : 'what the message names'} in a copy of the template, and point the reference at the copy. Retrying will not help.`,
  };
}

/** An object that the API server did not take from kubectl. */
export function refusedFinding(subject: string, words: string, evidence: string[]): Detection {
  const fields = fieldsOf(words);
  const empty = words.includes('should have at least 1 properties');
  return {
    id: 'capi-template-invalid',
    subject,
    hosts: [],
    severity: 'warning',
    proof: 'confirmed',
    summary: `${subject} was refused${fields.length > 0 ? ` at ${list(fields.slice(0, 3))}` : ''}${empty ? ': v1beta2 allows no empty object there' : ''}.`,
    evidence,
    next: `${empty ? 'Remove the empty object (`{}`), or set one of its fields,' : 'Correct what the message names,'} and apply the manifest again.`,
  };
}
