apiVersion: builtin
kind: ReplacementTransformer
metadata:
  name: driftd-webhook-names
replacements:
  - source: {kind: Service, name: driftd-webhook}
    targets:
      - select: {kind: Certificate, name: driftd-webhook}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 0}
  - source: {kind: Issuer, name: driftd-webhook}
    targets:
      - select: {kind: Certificate, name: driftd-webhook}
        fieldPaths: [spec.issuerRef.name]
  - source: {kind: Certificate, name: driftd-webhook}
    targets:
      - select: {kind: ValidatingWebhookConfiguration, name: driftd}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 1}
  - source: {kind: Service, name: driftd-peers}
    targets:
      - select: {kind: Deployment, name: driftd}
        fieldPaths: ["spec.template.spec.containers.0.args.[=driftd-peers:8443]"]
        options: {delimiter: ":", index: 0}
