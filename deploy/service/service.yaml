apiVersion: v1
kind: Service
metadata: { name: planeprobe }
spec:
  ports:
    - { name: http, port: 9847, targetPort: http }
