apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: { name: planeprobe, namespace: planeprobe }
spec:
  # The job takes the Service's name, which is the one that the rules look for.
  selector:
    matchLabels: { app.kubernetes.io/name: planeprobe }
  endpoints:
    # So that a target label named cluster does not displace planeprobe's own.
    - { port: http, interval: 15s, honorLabels: true }
