# Any image with Node.js 20.19 or later, npm and a shell.
ARG BASE=node:26-slim

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY scripts/build.js scripts/notices.js scripts/
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund && mkdir /history

FROM ${BASE}
WORKDIR /opt/planeprobe
COPY --from=build /src/node_modules node_modules
COPY --from=build /src/dist dist
COPY --from=build --chown=65532:65532 /history /var/lib/planeprobe
COPY package.json config.schema.json deploy/healthcheck.js ./
COPY assets assets
COPY playbooks/*.md playbooks/

# Nothing but the volume is written, so the root file system can be read-only.
ENV HOME=/var/lib/planeprobe XDG_STATE_HOME=/var/lib NODE_ENV=production
USER 65532:65532
VOLUME /var/lib/planeprobe
EXPOSE 9847
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s CMD ["node", "/opt/planeprobe/healthcheck.js"]
ENTRYPOINT ["node", "/opt/planeprobe/dist/planeprobe.js"]
# On this address it starts only if the config has a login, or web.allowAnonymous.
CMD ["serve", "--config", "/etc/planeprobe/planeprobe.yaml", "--listen", ":9847"]
