apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: planeprobe-deep-look }
rules:
  # Where an API server's requests stand. The same grant allows a form of the dump that pauses the server; planeprobe never asks for it.
  - { nonResourceURLs: [/debug/pprof/goroutine], verbs: [get] }
  # What was changed just before a fault, and by which manager. planeprobe asks for the objects' metadata alone.
  - apiGroups: [flowcontrol.apiserver.k8s.io]
    resources: [flowschemas, prioritylevelconfigurations]
    verbs: [list]
  - { apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [list] }
  - { apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicies], verbs: [list] }
  # Whether the controller manager keeps up: one page of Deployments a minute, of which nothing is kept but a count.
  - { apiGroups: [apps], resources: [deployments], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: planeprobe-deep-look }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: planeprobe-deep-look }
subjects: [{ kind: ServiceAccount, name: planeprobe, namespace: planeprobe }]
