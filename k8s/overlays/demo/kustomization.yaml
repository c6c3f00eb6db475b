# Adds an ephemeral Kafka, Redis and sample producer. Requires no KEDA and no existing Secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: codeword

resources:
  - ../cpu
  - services.yaml
  - feeder.yaml

configMapGenerator:
  - name: codeword-settings
    behavior: merge
    literals:
      - CODEWORD_BROKERS=kafka:9092

secretGenerator:
  - name: codeword-secrets
    literals:
      - CODEWORD_REDIS=redis://redis:6379/0

patches:
  - patch: |
      $patch: delete
      apiVersion: keda.sh/v1alpha1
      kind: ScaledObject
      metadata: { name: worker }
