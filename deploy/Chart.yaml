# This folder is also a Helm chart. Its templates read the same manifests that kustomize does.
apiVersion: v2
name: planeprobe
description: Says why a self-run Kubernetes control plane is slow, and what is ruled out
type: application
version: 0.3.0
