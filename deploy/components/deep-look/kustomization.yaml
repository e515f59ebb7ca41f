# Optional reads that help to find a cause. Without them, planeprobe does not count an access as failing.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [roles.yaml]
