# For Grafana's sidecar, which loads each ConfigMap that has the label grafana_dashboard.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [dashboard.yaml]
