# The node of compose.yaml. config/orbitd.yaml explains the keys.
node:
  ae_title: ORBITD
  listen: 0.0.0.0:11112
  data_dir: /var/lib/orbitd/data
  http: 0.0.0.0:8112
  quiet_seconds: 5
sources:
  - ae_title: PACS
    address: 172.30.112.3
    reply_to: [pacs]
destinations:
  pacs: {ae_title: PACS, host: 172.30.112.3, port: 4242}
