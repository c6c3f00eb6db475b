apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  # KEDA sets the replica count.
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      containers:
        - name: codeword
          image: codeword:cpu
          args: [run, --config, /etc/codeword/codeword.toml]
          ports:
            - { name: metrics, containerPort: 9464 }
          # Based on docs/speed.md. The CPU limit also sets the encoder's thread count.
          resources:
            requests: { cpu: "1", memory: 300Mi }
            limits: { cpu: "1", memory: 768Mi }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          volumeMounts:
            # Mount the directory, because a file mounted by subPath is never updated.
            - { name: lexicon, mountPath: /etc/codeword, readOnly: true }
      volumes:
        - name: lexicon
          configMap:
            name: codeword-lexicon
