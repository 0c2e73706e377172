# Asks Argo CD's API what it deployed. List it after whole-cluster, flux or gitops.
# Create the Secret driftd-argocd, with the keys token and ca.crt. For an Argo CD in another
# cluster, patch the server's URL and add --argocd-destination.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: driftd}
    patch: |-
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--argocd-server=https://argocd-server.argocd.svc"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --argocd-token-file=/etc/driftd-argocd/token}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --argocd-ca-file=/etc/driftd-argocd/ca.crt}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: argocd, mountPath: /etc/driftd-argocd, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: argocd, secret: {secretName: driftd-argocd}}
