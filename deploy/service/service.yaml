apiVersion: v1
kind: Service
metadata: { name: planeprobe }
spec:
  ipFamilyPolicy: PreferDualStack
  ports:
    - { name: http, port: 9847, targetPort: http }
