apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: planeprobe
labels:
  - { pairs: { app.kubernetes.io/name: planeprobe }, includeSelectors: true }
resources: [deployment.yaml, service.yaml]
