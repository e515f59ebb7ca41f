{{- /* Every object of deploy/, moved to the release's namespace. */ -}}
{{- $namespace := .Release.Namespace }}
{{- $name := dict "app.kubernetes.io/name" "planeprobe" }}
{{- $persistent := include "planeprobe.persistent" . }}
{{- $wanted := dict
  "rbac/*.yaml" true
  "service/*.yaml" true
  "components/cluster-api/*.yaml" .Values.clusterApi
  "components/deep-look/*.yaml" .Values.deepLook
  "components/persistent-history/*.yaml" $persistent
  "components/service-monitor/*.yaml" .Values.serviceMonitor
  "components/prometheus-rule/*.yaml" .Values.prometheusRule
  "components/dashboard/*.yaml" .Values.dashboard }}
{{- range $pattern, $on := $wanted }}
{{- range $path, $_ := $.Files.Glob $pattern }}
{{- if and $on (ne (base $path) "kustomization.yaml") (or $.Values.etcdLog (ne $path "rbac/etcd-log.yaml")) }}
{{- range splitList "\n---\n" ($.Files.Get $path) }}
{{- $object := fromYaml . }}
{{- if ne $object.kind "Namespace" }}
  {{- if and (not (hasPrefix "Cluster" $object.kind)) (eq (default "planeprobe" $object.metadata.namespace) "planeprobe") }}
    {{- $_ := set $object.metadata "namespace" $namespace }}
  {{- end }}
  {{- /* Its account and roles have their own names, so that they can stand beside those of deploy/rbac. */}}
  {{- if regexMatch "^ServiceAccount$|Role" $object.kind }}
    {{- range concat (list $object.metadata) (compact (list $object.roleRef)) (default list $object.subjects) }}
      {{- $_ := set . "name" (replace "planeprobe" "planeprobe-chart" .name) }}
    {{- end }}
  {{- end }}
  {{- range $object.subjects }}{{ $_ := set . "namespace" $namespace }}{{ end }}
  {{- $labels := merge dict $name (default dict $object.metadata.labels) }}
  {{- if hasPrefix "monitoring." $object.apiVersion }}{{ $labels = merge $labels $.Values.monitoringLabels }}{{ end }}
  {{- $_ := set $object.metadata "labels" $labels }}
  {{- if eq $object.kind "Service" }}{{ $_ := set $object.spec "selector" $name }}{{ end }}
  {{- if eq $object.kind "Deployment" }}
    {{- $_ := set $object.spec "selector" (dict "matchLabels" $name) }}
    {{- $checksum := dict "checksum/config" (toYaml $.Values.config | sha256sum) }}
    {{- $_ := set $object.spec.template "metadata" (dict "labels" $name "annotations" $checksum) }}
    {{- $_ := set $object.spec.template.spec "serviceAccountName" "planeprobe-chart" }}
    {{- $security := $object.spec.template.spec.securityContext }}
    {{- /* A group makes the volume writable. OpenShift sets its own. */}}
    {{- if and $persistent (not ($.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
      {{- $_ := set $security "fsGroup" 65532 }}
    {{- end }}
    {{- $_ := mergeOverwrite $security $.Values.podSecurityContext }}
    {{- $_ := set (first $object.spec.template.spec.containers) "image" $.Values.image }}
    {{- range $object.spec.template.spec.volumes }}
      {{- if and (eq .name "history") $persistent }}
        {{- $_ := set (unset . "emptyDir") "persistentVolumeClaim" (dict "claimName" "planeprobe") }}
      {{- else if and (eq .name "secrets") $.Values.extraSecret }}
        {{- $sources := list (dict "secret" (dict "name" "planeprobe")) (dict "secret" (dict "name" $.Values.extraSecret)) }}
        {{- $_ := set . "projected" (dict "sources" $sources "defaultMode" .secret.defaultMode) }}
        {{- $_ := unset . "secret" }}
      {{- end }}
    {{- end }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
