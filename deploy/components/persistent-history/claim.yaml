apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: planeprobe, namespace: planeprobe }
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
