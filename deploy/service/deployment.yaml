apiVersion: apps/v1
kind: Deployment
metadata: { name: planeprobe }
spec:
  replicas: 1
  # History has one writer.
  strategy: { type: Recreate }
  template:
    spec:
      serviceAccountName: planeprobe
      enableServiceLinks: false
      securityContext:
        # The image names its user. OpenShift picks another, and refuses a pod that insists on one.
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: planeprobe
          image: planeprobe
          args: [serve, --config, /etc/planeprobe/config/planeprobe.yaml]
          ports:
            - { name: http, containerPort: 9847 }
          # Neither depends on the cluster's health, so an outage does not get planeprobe restarted.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            # No CPU limit: being throttled would read as the cluster's latency.
            requests: { cpu: 100m, memory: 192Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/planeprobe/config, readOnly: true }
            - { name: secrets, mountPath: /etc/planeprobe/secrets, readOnly: true }
            - { name: history, mountPath: /var/lib/planeprobe }
      volumes:
        - { name: config, configMap: { name: planeprobe } }
        # 292 is 0444, for whichever user it runs as. The pod has no other.
        - { name: secrets, secret: { secretName: planeprobe, defaultMode: 292 } }
        - { name: history, emptyDir: {} }
