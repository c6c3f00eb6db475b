apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: codeword

resources:
  - ../../base

configMapGenerator:
  - name: codeword-settings
    behavior: merge
    literals:
      - CODEWORD_DEVICE=cuda
      - CODEWORD_CONSUMERS=6

patches:
  - path: worker.yaml
  # KEDA assumes one partition per pod, but each pod consumes six. Raise this with the partition count.
  - target:
      kind: ScaledObject
    patch: |
      - { op: replace, path: /spec/maxReplicaCount, value: 1 }
