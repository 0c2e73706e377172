apiVersion: v1
kind: ConfigMap
metadata: {name: released}
data: {colour: blue, shape: round}
