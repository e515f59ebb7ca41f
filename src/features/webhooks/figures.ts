// The services that an API server calls: for sign-on, authorization, audit, admission or encryption.
import { readingsOf, shareOf } from '../../core/figure.ts';
import type { FigureTypes, Known } from '../../core/figure.ts';
import { seriesOf } from '../../core/series.ts';

const { mean, rate, share } = seriesOf('apiserver');

/** A server also calls itself, and only there does it read. */
const outside = {
  by: 'host',
  except: { series: 'rest_client_requests_total', by: 'host', where: { method: /^GET$/ } },
};

/** Those are judged by their names, with their failure policy. */
function isAdmission(address: string, { webhooks }: Known): boolean {
  const called = webhooks?.all.filter(({ calls }) => calls > 0).flatMap(({ settings }) => settings) ?? [];
  return /\.svc(?::\d+)?$/.test(address) || called.some(({ url }) => url?.endsWith(`//${address}`));
}

const ofWebhooks = readingsOf(
  ({ webhooks }) => (webhooks?.spanSeconds ? webhooks.all : []),
  ['webhook', 'type'],
  ({ name, type }) => ({ subject: name, hosts: [], labels: { webhook: name, type } }),
);

const oidcChecks = 'apiserver_authentication_jwt_authenticator_latency_seconds';

const at = ['service', 'calls'] as const;
const latency = { at, kind: 'latency', unit: 'ms' } as const;
const errors = { at, kind: 'errors', unit: 'percent' } as const;

export const serviceFigures: FigureTypes = {
  service_call_mean_seconds: {
    ...latency,
    title: 'Call to an outside service, mean',
    says: 'its calls to {part} take {value}',
    from: mean('rest_client_request_duration_seconds', outside),
    leavesOut: isAdmission,
    floor: 50,
    limit: 'slowWebhookMs',
  },
  service_calls_failed_ratio: {
    ...errors,
    title: 'Calls to an outside service that fail',
    says: '{value} of its calls to {part} fail',
    from: share(
      { series: 'rest_client_requests_total', ...outside, where: { code: /^(?!2)/ } },
      { series: 'rest_client_requests_total', ...outside },
    ),
    leavesOut: isAdmission,
    floor: 5,
    limit: 20,
  },
  service_kms_mean_seconds: {
    ...latency,
    title: 'Call to a KMS plugin, mean',
    says: 'its calls to the KMS plugin {part} take {value}',
    from: mean('apiserver_envelope_encryption_kms_operations_latency_seconds', { by: 'provider_name' }),
    floor: 50,
    limit: 'slowWebhookMs',
  },
  service_encryption_mean_seconds: {
    ...latency,
    title: 'Encryption of an object through a KMS plugin, mean',
    says: 'its KMS plugin takes {value} to encrypt or decrypt an object',
    from: mean('apiserver_storage_transformation_duration_seconds', {
      where: { transformer_prefix: /:kms:/ },
    }),
    floor: 50,
    limit: 'slowWebhookMs',
  },
  service_issuer_mean_seconds: {
    ...latency,
    title: 'Check of an OIDC token, mean',
    says: 'the check of a token with its OIDC issuer takes {value}',
    from: mean(oidcChecks),
    floor: 50,
    limit: 'slowWebhookMs',
  },
  service_issuer_failed_ratio: {
    ...errors,
    title: 'Checks of an OIDC token that fail',
    says: '{value} of the tokens of its OIDC issuer fail their check',
    from: share(
      { series: `${oidcChecks}_count`, where: { result: /^failure$/ } },
      { series: `${oidcChecks}_count` },
    ),
    mirrors: true,
    floor: 20,
    limit: 50,
  },
  service_egress_failures_per_second: {
    ...errors,
    unit: 'number',
    title: 'Failed connections through the egress proxy, a second',
    says: '{value} connections a second fail through the egress proxy',
    from: rate('apiserver_egress_dialer_dial_failure_count'),
    floor: 0.1,
  },
  webhook_call_mean_seconds: {
    ...latency,
    title: 'Webhook call',
    says: 'a call takes {value}',
    from: ofWebhooks(({ meanMs }) => meanMs),
    signal: 'webhookMs',
    uneven: true,
    floor: 500,
    limit: 'slowWebhookMs',
  },
  webhook_denying_ratio: {
    ...errors,
    title: 'Webhook calls that it answers with a denial',
    says: 'it denies {value} of the requests that it sees',
    from: ofWebhooks(({ denied, calls }) => shareOf(denied, calls)),
    uneven: true,
    mirrors: true,
    floor: 20,
    limit: 20,
  },
  webhook_skipped_ratio: {
    ...errors,
    title: 'Webhook calls that fail and let the request pass',
    says: '{value} of its calls fail, and those requests pass without it',
    from: ofWebhooks(
      ({ failedOpen, calls }) => shareOf(failedOpen, calls),
      ({ failedOpen }) => failedOpen,
    ),
    uneven: true,
    floor: 5,
    limit: 'webhookFailedPercent',
    warns: 'risk',
  },
  webhook_refusing_ratio: {
    ...errors,
    title: 'Webhook calls that fail and stop the request',
    says: '{value} of its calls fail',
    from: ofWebhooks(({ failed, failedOpen, calls }) => shareOf(failed - failedOpen, calls)),
    uneven: true,
    floor: 5,
    limit: 'webhookFailedPercent',
  },
};
