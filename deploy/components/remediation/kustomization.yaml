# Lets driftd undo people's edits to the common workload kinds. Read docs/guides/remediation.md first.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target: {kind: Deployment, name: driftd}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --remediate=edits}
