apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: codeword

resources:
  - namespace.yaml
  - worker.yaml
  - trends.yaml
  - disruption-budget.yaml
  - network-policy.yaml
  - scaling.yaml

configMapGenerator:
  # The name gets a content hash suffix, so that a change restarts the pods.
  - name: codeword-settings
    literals:
      - CODEWORD_BROKERS=kafka.kafka.svc:9092
      - CODEWORD_INPUT_TOPIC=posts
      - CODEWORD_GROUP=codeword
      - CODEWORD_CONNECT_TIMEOUT=60
  # The name is constant, so that running workers hot-reload a change.
  - name: codeword-lexicon
    files: [lexicon.csv, codeword.toml]
    options:
      disableNameSuffixHash: true

patches:
  - path: pod-defaults.yaml
    target:
      kind: Deployment
