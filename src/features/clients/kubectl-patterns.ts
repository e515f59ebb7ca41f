import { loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const notTheServer = 'Nothing here says that the API server is down.';
const cannotConnect = ['Unable to connect to the server', 'server API group list'];

/** Why kubectl's request never reached the cluster, or was not let in. */
export const kubectlPatterns: LogPattern[] = loggedBy(
  ['kubectl'],
  [
    {
      name: 'no-kubeconfig',
      untilAnswered: true,
      says: ['connection to the server localhost:8080', 'http://localhost:8080/api'],
      finding: 'client-access-wrong',
      weight: 'cause',
      summary: `kubectl found no kubeconfig or no current context, and fell back to localhost:8080. ${notTheServer}`,
      next: 'Set KUBECONFIG, or choose a context with `kubectl config use-context`. Under sudo, kubectl looks in the home of root.',
    },
    // Support collectors call kubectl with the kubelet's kubeconfig.
    {
      name: 'call-as-kubelet',
      says: ['is forbidden: User "system:node:'],
      and: ['Error from server (Forbidden)'],
      finding: 'client-access-wrong',
      weight: 'note',
      summary: "A call of kubectl is forbidden, since it was made with a kubelet's credentials.",
      next: "Use an administrator's kubeconfig to see the whole cluster.",
    },
    {
      name: 'call-forbidden',
      says: ['Error from server (Forbidden)'],
      and: [' cannot '],
      captures: [
        /User "(?<user>[^"]{1,200})" cannot (?<verb>\w+) (?:resource|path) "(?<resource>[^"]{1,100})"/,
      ],
      finding: 'client-access-wrong',
      weight: 'cause',
      summary: 'The API server answers, but the call is forbidden[: {user} may not {verb} {resource}].',
      next: 'Check who you are with `kubectl auth whoami`, and what you may do with `kubectl auth can-i --list`.',
    },
    {
      name: 'login-refused',
      untilAnswered: true,
      says: ['You must be logged in to the server'],
      finding: 'client-access-wrong',
      weight: 'suspect',
      summary: "The API server answers, but does not accept the kubeconfig's credentials.",
      next: "Log in again, or renew the client certificate. If everyone is refused, read the API server's log.",
    },
    {
      name: 'proxy-unusable',
      untilAnswered: true,
      says: ['proxyconnect tcp'],
      and: cannotConnect,
      captures: [/proxyconnect tcp: dial tcp:? (?:lookup )?(?<proxy>[^\s"]{1,260}?)(?::? |$)/],
      finding: 'client-dns-or-proxy',
      weight: 'cause',
      summary: `kubectl cannot use its proxy[ {proxy}], so the request never reached the cluster.`,
      next: "Check HTTPS_PROXY and the kubeconfig's proxy-url. Add the API's address to NO_PROXY if it needs no proxy.",
    },
    {
      name: 'name-unknown',
      untilAnswered: true,
      says: ['dial tcp: lookup '],
      and: cannotConnect,
      captures: [/lookup (?<name>[\w.-]{1,253})/],
      finding: 'client-dns-or-proxy',
      weight: 'cause',
      summary: `kubectl's machine cannot look up the API server's name[ {name}] in DNS. ${notTheServer}`,
      next: "Check the server's name in the kubeconfig, this machine's DNS servers, and its VPN.",
    },
  ],
);
