apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: planeprobe-cluster-api }
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinesets, machines]
    verbs: [list]
  # Each provider has kinds of its own. Name yours in place of the *.
  - { apiGroups: [controlplane.cluster.x-k8s.io], resources: ['*'], verbs: [list] }
  - {
      apiGroups: [infrastructure.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io],
      resources: ['*'],
      verbs: [get],
    }
  # The warnings about a Machine that has stopped.
  - { apiGroups: [''], resources: [events], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: planeprobe-cluster-api }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: planeprobe-cluster-api }
subjects: [{ kind: ServiceAccount, name: planeprobe, namespace: planeprobe }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: planeprobe-cluster-api, namespace: capi-system }
rules:
  # Why no Machine is created, where the objects do not say.
  - { apiGroups: [''], resources: [pods], verbs: [list] }
  - { apiGroups: [''], resources: [pods/log], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: planeprobe-cluster-api, namespace: capi-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: planeprobe-cluster-api }
subjects: [{ kind: ServiceAccount, name: planeprobe, namespace: planeprobe }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: planeprobe-cluster-api, namespace: capi-kubeadm-control-plane-system }
rules:
  # Why no Machine is created, where the objects do not say.
  - { apiGroups: [''], resources: [pods], verbs: [list] }
  - { apiGroups: [''], resources: [pods/log], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: planeprobe-cluster-api, namespace: capi-kubeadm-control-plane-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: planeprobe-cluster-api }
subjects: [{ kind: ServiceAccount, name: planeprobe, namespace: planeprobe }]
