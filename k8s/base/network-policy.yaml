apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codeword
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: metrics
  egress:
    - ports: # DNS
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    - ports: # Kafka and Redis, at any destination address
        - { port: 9092, endPort: 9096 }
        - { port: 6379, endPort: 6380 }
