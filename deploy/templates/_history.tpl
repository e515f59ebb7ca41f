{{- /* Not empty if history gets a volume claim. With no default StorageClass, a claim would keep the pod from starting. */}}
{{- define "planeprobe.persistent" }}
{{- if ne (toString .Values.persistentHistory) "auto" }}
  {{- if .Values.persistentHistory }}yes{{ end }}
{{- else if lookup "v1" "PersistentVolumeClaim" .Release.Namespace "planeprobe" }}yes
{{- else }}
  {{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
    {{- if eq (dig "metadata" "annotations" "storageclass.kubernetes.io/is-default-class" "" .) "true" }}yes{{ end }}
  {{- end }}
{{- end }}
{{- end }}
