# The Grafana dashboards, as ConfigMaps for Grafana's sidecar to find.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../../dashboards
