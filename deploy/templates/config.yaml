{{- $defaults := pick (.Files.Get "planeprobe.yaml" | fromYaml) "listen" "web" -}}
apiVersion: v1
kind: ConfigMap
metadata: { name: planeprobe, namespace: {{ .Release.Namespace | quote }} }
data:
  planeprobe.yaml: {{ mergeOverwrite $defaults .Values.config | toYaml | quote }}
---
{{- /* The login is made once, and kept through upgrades. */}}
{{- $known := dig "data" dict (lookup "v1" "Secret" .Release.Namespace "planeprobe") }}
apiVersion: v1
kind: Secret
metadata: { name: planeprobe, namespace: {{ .Release.Namespace | quote }} }
data:
  password: {{ $known.password | default (randAlphaNum 32 | b64enc) }}
  token: {{ $known.token | default (randAlphaNum 32 | b64enc) }}
