# Keeps history when the pod is replaced. Needs a default StorageClass.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [claim.yaml]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: planeprobe, namespace: planeprobe }
      spec:
        template:
          spec:
            # Makes the volume writable. On OpenShift, which sets its own, remove this line.
            securityContext: { fsGroup: 65532 }
            volumes:
              - { name: history, emptyDir: null, persistentVolumeClaim: { claimName: planeprobe } }
