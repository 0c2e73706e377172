# Used by deploy/components/dashboards: kustomize reads files only from below a kustomization.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: driftd
configMapGenerator:
  - name: driftd-dashboards
    files:
      - driftd-drift.json
      - driftd-health.json
generatorOptions:
  disableNameSuffixHash: true
  labels:
    app.kubernetes.io/name: driftd
    grafana_dashboard: "1"
  annotations:
    # Flux would otherwise substitute Grafana's ${variables}.
    kustomize.toolkit.fluxcd.io/substitute: disabled
