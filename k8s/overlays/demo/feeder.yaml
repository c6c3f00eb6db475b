# Creates the topics, then produces sample posts. The workers restart until the topics exist.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: feeder
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: feeder
  template:
    metadata:
      labels:
        app.kubernetes.io/component: feeder
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 2
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: codeword
          image: codeword:cpu
          command:
            - sh
            - -c
            - codeword topics create && python -m codeword_streams.demo_producer | codeword send -
          envFrom:
            - configMapRef: { name: codeword-settings }
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 384Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
