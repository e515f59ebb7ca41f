# planeprobe inside the cluster. docs/install.md says why a host outside it is the better place.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rbac, service]

# Build the Dockerfile, push it, and name it here.
images:
  - { name: planeprobe, newName: planeprobe, newTag: latest }

# kube-prometheus-stack ignores a ServiceMonitor or PrometheusRule that lacks the name of its Helm release.
labels:
  - pairs: { release: kube-prometheus-stack }

configMapGenerator:
  - { name: planeprobe, namespace: planeprobe, files: [planeprobe.yaml] }

components:
# - components/persistent-history
# - components/cluster-api
# - components/deep-look
# - components/service-monitor
# - components/prometheus-rule
# - components/dashboard
