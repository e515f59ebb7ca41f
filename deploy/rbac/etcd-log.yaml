# etcd's log where it runs as a pod, and the last log of an etcd or API server that is down. With SSH, this file can go.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: planeprobe-etcd-log, namespace: kube-system }
rules:
  # RBAC has no pattern for names. To keep out the other pods' logs, add: resourceNames: [etcd-NODE, ...]
  - { apiGroups: [''], resources: [pods, pods/log], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: planeprobe-etcd-log, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: planeprobe-etcd-log }
subjects: [{ kind: ServiceAccount, name: planeprobe, namespace: planeprobe }]
