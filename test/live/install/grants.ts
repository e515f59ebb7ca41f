import { parseAllDocuments } from 'yaml';

export const objectsIn = (text: string) => parseAllDocuments(text).map((document) => document.toJS());

/** Each thing that the roles allow, as `verb group/resource namespace name`, with * for any. */
export function grantsIn(objects: ReturnType<typeof objectsIn>): string[] {
  return objects.flatMap(({ metadata: { namespace = '*' }, rules = [] }) =>
    rules.flatMap(({ verbs, apiGroups = [], resources, resourceNames = ['*'], nonResourceURLs = [] }) =>
      verbs.flatMap((verb) => [
        ...nonResourceURLs.map((path) => `${verb} ${path}`),
        ...apiGroups.flatMap((group) =>
          resources.flatMap((resource) =>
            resourceNames.map((name) => `${verb} ${group}/${resource} ${namespace} ${name}`),
          ),
        ),
      ]),
    ),
  );
}

/** planeprobe's requests in an API server's log, in the same form, each with its status. */
export function requestsIn(log: string): { asked: string; status: number }[] {
  const lines = log.matchAll(/URI="([^"?]+)(\S*) .*userAgent="planeprobe".* resp=(\d+)/g);
  return [...lines].map(([, path, query, status]) => {
    const watched = /watch=1&fieldSelector=metadata.name%3D(\w+)/.exec(query!)?.[1];
    if (watched) return { asked: `watch /${path!.split('/').at(-1)} - ${watched}`, status: Number(status) };
    const pattern =
      /^\/(?:api|apis\/([^/]+))\/v\w+\/(?:namespaces\/([^/]+)\/)?([^/]+)(?:\/([^/]+))?(\/log)?$/;
    const [, group = '', namespace = '-', resource, name, log = ''] = pattern.exec(path!) ?? [];
    const asked = resource
      ? `${name ? 'get' : 'list'} ${group}/${resource}${log} ${namespace} ${name ?? '-'}`
      : `get ${path}`;
    return { asked, status: Number(status) };
  });
}

export const allows = (grant: string, asked: string): boolean =>
  new RegExp(`^${grant.replaceAll('*', '\\S+')}$`).test(asked);
