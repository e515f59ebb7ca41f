apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: { name: planeprobe, namespace: planeprobe }
spec:
  # The job takes the Service's name, which is the one that the rules look for.
  selector:
    matchLabels: { app.kubernetes.io/name: planeprobe }
  endpoints:
    - port: http
      interval: 15s
      # So that a target label named cluster does not displace planeprobe's own.
      honorLabels: true
      authorization:
        credentials: { name: planeprobe, key: token }
