# Build the Dockerfile, push it, and name it here.
image: planeprobe:latest

# Laid over the `listen` and `web` of planeprobe.yaml. The default needs only the pod's ServiceAccount.
config:
  clusters:
    - name: default
      kubernetes: { inCluster: true }

# A Secret of yours, such as etcd's certificates or an SSH key. Its keys appear under /etc/planeprobe/secrets.
extraSecret: ''

# Added to the pod's securityContext, such as { runAsUser: 1000 }.
podSecurityContext: {}

# Lets it read the logs of pods in kube-system, for etcd's.
etcdLog: true
clusterApi: false
# Lets it read an API server's goroutines and recent policy changes while something is wrong.
deepLook: false
# Keeps history on a volume claim. `auto` does so if the cluster has a default StorageClass.
persistentHistory: auto

serviceMonitor: false
prometheusRule: false
# A ConfigMap that Grafana's sidecar loads.
dashboard: false
# kube-prometheus-stack ignores a ServiceMonitor or PrometheusRule that lacks the name of its Helm release.
monitoringLabels: { release: kube-prometheus-stack }
