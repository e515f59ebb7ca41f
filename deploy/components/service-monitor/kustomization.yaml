# Needs the Prometheus Operator. Add the label that your Prometheus selects by.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [service-monitor.yaml]
