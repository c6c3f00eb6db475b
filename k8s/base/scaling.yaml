apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
spec:
  scaleTargetRef:
    name: worker
  minReplicaCount: 1
  maxReplicaCount: 48 # KEDA also caps replicas at the partition count
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each replica change triggers a rebalance, so scale down slowly.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - { type: Pods, value: 1, periodSeconds: 120 }
  triggers:
    - type: kafka
      metadata:
        bootstrapServersFromEnv: CODEWORD_BROKERS
        consumerGroupFromEnv: CODEWORD_GROUP
        topicFromEnv: CODEWORD_INPUT_TOPIC
        lagThreshold: "5000" # per worker: a few seconds of its throughput
        offsetResetPolicy: earliest
