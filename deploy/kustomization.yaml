# The default install: it covers the whole cluster, and writes nothing but its own state.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: driftd
resources:
  - base
components:
  - components/whole-cluster
  - components/state
