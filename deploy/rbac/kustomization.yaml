# An account that can only read. On its own, this is all that a planeprobe outside the cluster needs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [account.yaml, roles.yaml, etcd-log.yaml]
