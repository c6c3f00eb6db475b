apiVersion: apps/v1
kind: Deployment
metadata:
  name: trends
spec:
  # One process must consume every partition.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/component: trends
  template:
    metadata:
      labels:
        app.kubernetes.io/component: trends
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9465"
    spec:
      containers:
        - name: codeword
          image: codeword:cpu
          args: [trends]
          ports:
            - { name: metrics, containerPort: 9465 }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          startupProbe:
            httpGet: { path: /metrics, port: metrics }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /metrics, port: metrics }
            periodSeconds: 20
            timeoutSeconds: 10
