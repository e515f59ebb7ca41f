// The image's health check. It cannot know whether the config turns TLS on, so it asks both ways.
import http from 'node:http';
import https from 'node:https';

// The certificate is for the name that people use, and nothing secret is sent.
const request = { host: '127.0.0.1', port: 9847, path: '/healthz', rejectUnauthorized: false };

process.exitCode = 1;
for (const { get } of [http, https]) {
  get(request, ({ statusCode }) => process.exit(statusCode === 200 ? 0 : 1)).on('error', () => {});
}
