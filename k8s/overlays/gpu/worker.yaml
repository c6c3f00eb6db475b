apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  # No surge, because a new pod may need the old pod's GPU.
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  template:
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: codeword
          image: codeword:gpu
          # One core per consumer, and one for the scoring process. These values are estimates.
          resources:
            requests: { cpu: "7", memory: 4Gi }
            limits: { cpu: "7", memory: 6Gi, nvidia.com/gpu: 1 }
