# Defaults for every pod that runs the Codeword image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: codeword
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables could collide with CODEWORD_* options
      # On shutdown, a worker finishes its in-flight batch (at most 1 MiB) and leaves the group.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: codeword
          envFrom:
            - configMapRef:
                name: codeword-settings
            # CODEWORD_REDIS, and optionally CODEWORD_KAFKA_USER and CODEWORD_KAFKA_PASSWORD.
            - secretRef:
                name: codeword-secrets
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 256Mi }
