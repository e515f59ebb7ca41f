/** Kubernetes' deepest objects, such as a CRD's schema, stay under 100. */
export const maxJsonDepth = 200;

/** Asked before parsing, since `JSON.parse` needs hundreds of bytes for each bracket that is open. */
export function isTooDeep(text: string): boolean {
  // Most answers have too few brackets in all, and a search for them is far quicker than the walk below.
  const opening = /[[{]/g;
  for (let count = 0; count <= maxJsonDepth; count++) if (!opening.test(text)) return false;
  let depth = 0;
  let quoted = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') quoted = !quoted;
    else if (quoted) at += char === '\\' ? 1 : 0;
    else if (char === ']' || char === '}') depth--;
    else if ((char === '[' || char === '{') && ++depth > maxJsonDepth) return true;
  }
  return false;
}

/** Undefined for what is not JSON, such as a document that was cut off, and for what is nested too deeply. */
export function parseJson(text: string): unknown {
  try {
    return isTooDeep(text) ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}
