# Needs the Prometheus Operator. deploy/kustomization.yaml sets the label that Prometheus selects by.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [prometheus-rule.yaml]
