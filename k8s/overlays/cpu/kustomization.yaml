apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: codeword

resources:
  - ../../base

configMapGenerator:
  - name: codeword-settings
    behavior: merge
    literals:
      - CODEWORD_DEVICE=cpu
