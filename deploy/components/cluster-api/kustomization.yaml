# For a management cluster, with Cluster API's controllers where clusterctl puts them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [roles.yaml]
