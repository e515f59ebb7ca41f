import { blame, withUser } from '../scenario.ts';

export const balancerFaults = [
  // inlets/inlets-pro#23
  withUser({ name: 'balancer-speaks-http', places: ['balancer/config'] }, async () => ({
    async inject(balancer) {
      await balancer.restart({ frontend: ['mode http'], backend: ['mode http'] });
      return { what: 'it takes each TLS handshake for a bad request', causes: blame({}) };
    },
  })),
];
