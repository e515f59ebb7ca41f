import { list } from '../../../core/format.ts';
import type { Detection } from '../../../core/rule.ts';

const created = String.raw`(?:\w+ )?(?:Machine|InfraMachine|KubeadmConfig|bootstrap|control plane)`;
const creating = new RegExp(
  `CloningFailed|MachineCreationFailed|failed to (?:clone|generate bootstrap|create ${created})`,
  'i',
);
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

/** Such as " at spec.a and spec.b", or nothing if the message names no field. */
function atFields(words: string): string {
  const named = words.matchAll(
    /(?<=[ [])(?:spec|metadata)\b[\w.[\]/-]*(?=: (?:Invalid|Required|Forbidden|Unsupported|Duplicate|Too))/g,
  );
  const fields = [...new Set([...named].map(([path]) => path))];
  return fields.length > 0 ? ` at ${list(fields.slice(0, 3))}` : '';
}

function templateOf(words: string): string {
  const named = / from (?<name>\w+Template \S+) while creating/.exec(words)?.groups?.name;
  if (named) return named;
  if (/Infra|infrastructure/.test(words)) return 'its infrastructure template';
  return /Bootstrap|bootstrap|KubeadmConfig/.test(words) ? 'its bootstrap template' : 'its template';
}

function finding(subject: string, evidence: string[], summary: string, next: string): Detection {
  return {
    id: 'capi-template-invalid',
    subject,
    hosts: [],
    severity: 'warning',
    proof: 'confirmed',
    summary,
    evidence,
    next,
  };
}

const fillNodeRegistration =
  'Set any field of nodeRegistration, such as criSocket, or remove it: ' +
  "v1beta1's empty kubeletExtraArgs: {} converts to an empty nodeRegistration, which v1beta2 refuses.";

export function templateFinding(subject: string, words: string, evidence: string[]): Detection {
  if (!isRefusal(words)) {
    const summary = `${subject} cannot create Machines: its ${absent.exec(words)?.groups?.kind ?? 'template'} does not exist.`;
    return finding(
      subject,
      evidence,
      summary,
      'Create the template, or correct the kind and name in the reference to it.',
    );
  }
  const fields = atFields(words);
  const summary = `${subject} cannot create Machines: the copy of ${templateOf(words)} is refused${fields}.`;
  if (words.includes('nodeRegistration in body should have at least 1 properties'))
    return finding(subject, evidence, summary, fillNodeRegistration);
  const wrong = fields ? 'that field' : 'what the message names';
  const next = `Correct ${wrong} in a copy of the template, and point the reference at the copy. Retrying will not help.`;
  return finding(subject, evidence, summary, next);
}

/** An object that the API server did not take from kubectl. */
export function refusedFinding(subject: string, words: string, evidence: string[]): Detection {
  const refusal = `${subject} was refused${atFields(words)}`;
  if (!words.includes('should have at least 1 properties'))
    return finding(
      subject,
      evidence,
      `${refusal}.`,
      'Correct what the message names, and apply the manifest again.',
    );
  const next = 'Remove the empty object (`{}`), or set one of its fields, and apply the manifest again.';
  return finding(subject, evidence, `${refusal}: v1beta2 allows no empty object there.`, next);
}
