apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: planeprobe }
rules:
  # Each API server's readiness, start time, object counts and real traffic.
  - { nonResourceURLs: [/readyz, /readyz/etcd, /version, /metrics], verbs: [get] }
  # Who holds an API server's seats. The answer names the objects in flight; planeprobe keeps no such name.
  - { nonResourceURLs: [/debug/api_priority_and_fairness/dump_requests], verbs: [get] }
  # The small read that is timed through each API server, and one watch that shows whether watches last.
  - { apiGroups: [''], resources: [namespaces], resourceNames: [default], verbs: [get, watch] }
  # Which nodes are masters, and which are unhealthy.
  - { apiGroups: [''], resources: [nodes], verbs: [get, list] }
  # The control plane's restarts, the pods of a lost node or a heavy client, and the workload audit.
  - { apiGroups: [''], resources: [pods], verbs: [list] }
  # When a CronJob last backed up etcd. Optional.
  - { apiGroups: [batch], resources: [cronjobs], verbs: [list] }
  # Each webhook's Service, time-out and failure policy, and why an aggregated API is unavailable.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list]
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get] }
  - { apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [list] }
  # Whether a webhook that failed has pods.
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list] }
  - { apiGroups: [''], resources: [services], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: planeprobe }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: planeprobe }
subjects: [{ kind: ServiceAccount, name: planeprobe, namespace: planeprobe }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: planeprobe, namespace: default }
rules:
  # The API servers' own addresses.
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], resourceNames: [kubernetes], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: planeprobe, namespace: default }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: planeprobe }
subjects: [{ kind: ServiceAccount, name: planeprobe, namespace: planeprobe }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: planeprobe, namespace: kube-node-lease }
rules:
  # When a silent node was last heard from.
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: planeprobe, namespace: kube-node-lease }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: planeprobe }
subjects: [{ kind: ServiceAccount, name: planeprobe, namespace: planeprobe }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: planeprobe, namespace: kube-system }
rules:
  # The public client CA, against which a kubelet's certificate is checked.
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [extension-apiserver-authentication]
    verbs: [get]
  # Whether the controller manager and the scheduler are at work.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kube-controller-manager, kube-scheduler]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: planeprobe, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: planeprobe }
subjects: [{ kind: ServiceAccount, name: planeprobe, namespace: planeprobe }]
