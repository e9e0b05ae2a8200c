# Every node's config. config/orbitd.yaml explains the keys.
node:
  ae_title: ORBITD
  listen: 0.0.0.0:11112
  data_dir: /var/lib/orbitd/data
  http: 0.0.0.0:8112
  # The router has waited for the study to come to rest already.
  quiet_seconds: 5
sources:
  # The router calls under the sender's title, from an address in the cluster's range for pods.
  - ae_title: PACS
    address: 10.0.0.0/8
    reply_to: [pacs]
destinations:
  pacs: {ae_title: PACS, host: pacs.example, port: 104}
analysis:
  # As many as nodes.yaml requests: a pod sees all of its machine's cores.
  threads: 2
