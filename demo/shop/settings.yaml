apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  CURRENCY: EUR
  CHECKOUT_TIMEOUT: 30s
---
apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  DATABASE_PASSWORD: only-a-demo
