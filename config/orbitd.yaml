# An orbitd node. A key that is commented out is optional, and shows its default.
# Relative paths start at the folder of this file.
# Try it with: orbitd check --config FILE

node:
  # The title that callers must ask for, and under which results are sent.
  ae_title: ORBITD

  # An IP address and a port. 0.0.0.0:11112 is every IPv4 interface; "[::]:11112" adds IPv6.
  # DICOM traffic is not encrypted, so listen on a trusted network only.
  listen: 127.0.0.1:11112

  # Received images, results and the database: a folder of its own, on a local disk.
  # It is created if need be, and holds patients' data.
  data_dir: ./data

  # Seconds without a new image after which a series counts as complete.
  #quiet_seconds: 20

  # Seconds of silence after which an open association is closed.
  #idle_seconds: 120

  # Associations served at once, each by a process. Further callers wait their turn.
  #max_associations: 32

  # /healthz, /metrics and a status page, with no password and no patients' data. Off by default.
  #http: 127.0.0.1:8112

# Who may send. Everyone else is refused. The first entry that fits a caller counts.
sources:
  - ae_title: PACS
    # An IPv4 or IPv6 address, or a range such as 10.1.2.0/24. Not a host name.
    address: 127.0.0.1
    # The destinations that get its results. Without this key its studies are analysed and
    # nothing is sent: a silent trial.
    reply_to: [pacs]

# Where results can go, each under a name of your choice.
destinations:
  pacs:
    ae_title: PACS
    # A host name or an IP address.
    host: 127.0.0.1
    port: 11113
    # Seconds before the first retry. The wait then doubles, up to 30 s.
    #retry_seconds: 1

# `orbitd run --config` reads this section too.
analysis:
  # auto (CUDA if there is one, else the CPU), cpu, cuda or cuda:N.
  #device: auto

  # Series analysed at once, each by a process that holds the models.
  #workers: 1

  # CPU threads of each worker. With 0, the workers share out all the cores.
  #threads: 0

  # Seconds after which a worker is stopped and its attempt counts as failed.
  #job_seconds: 600

  # Model folders to use in place of the shipped ones.
  #models:
  #  locator: ./models/our-locator
  #  globe: ./models/our-globe
  #  globe-mr: ./models/our-globe-mr
  #  orbit: ./models/our-orbit
  #  mass: ./models/our-mass
  #  classifier: ./models/our-classifier
