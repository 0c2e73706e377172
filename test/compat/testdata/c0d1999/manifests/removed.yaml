apiVersion: v1
kind: ConfigMap
metadata: {name: removed}
data: {colour: blue, shape: round}
