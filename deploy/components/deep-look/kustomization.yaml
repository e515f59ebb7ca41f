# What planeprobe reads only while something is wrong. Without it, the status is the same, and a cause is found less often.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [roles.yaml]
