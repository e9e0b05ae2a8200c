# An orbitd node. A key that is commented out is optional, and shows its default.
# Relative paths start at the folder of this file.
# Try it with: orbitd check --config FILE
# `orbitd reload` or SIGHUP applies sources, destinations, rules, retention and node.tls.
# The rest needs a restart.

node:
  # The title that callers must ask for, and under which results are sent.
  ae_title: ORBITD

  # A second title. Whatever a source sends to it counts as chosen by a person.
  #manual_ae_title: ORBITD_NOW

  # An IP address and a port. 0.0.0.0:11112 is every IPv4 interface; "[::]:11112" adds IPv6.
  # Without tls nothing is encrypted, so listen on a trusted network only.
  listen: 127.0.0.1:11112

  # Received images, results and the database: a folder of its own, on a local disk.
  # It is created if need be, and holds patients' data.
  data_dir: ./data

  # With fewer MB of free disk, images are refused as Out of Resources. On a disk under 10 GB,
  # the default is a tenth of its size.
  #min_free_mb: 1000

  # Seconds without a new image after which a series counts as complete.
  #quiet_seconds: 20

  # Seconds of silence after which an open association is closed.
  #idle_seconds: 120

  # Associations served at once, each by a process. Others wait 5 s, and are then told to retry.
  #max_associations: 32

  # Of those, the most from one address. By default, three quarters.
  #max_associations_per_address: 24

  # The largest CT or MR object that is accepted, in MiB.
  #max_object_mb: 4096

  # PEM files for TLS, which every source must then use; off by default. See docs/security.md.
  #tls:
  #  certificate: ./node.pem
  #  key: ./node.key
  #  # If set, a caller must have a certificate from one of these.
  #  client_ca: ./site-ca.pem

  # /healthz, /metrics and the status page. Off by default. On loopback, the page shows patients'
  # studies to every user of this machine. On any other address it does so only with a password.
  #http: 127.0.0.1:8112

  # A file with the page's password: one line of at least 12 characters. None by default.
  #http_password_file: ./password

  # Names by which browsers reach the page, besides localhost and IP addresses. Needs the password.
  #http_hosts: [orbitd.example.org]

# Who may send. Everyone else is refused. The first entry that fits a caller counts.
sources:
  - ae_title: PACS
    # An IPv4 or IPv6 address, or a range such as 10.1.2.0/24. Not a host name.
    address: 127.0.0.1
    # The destinations that get its results. Without this key its studies are analysed and
    # nothing is sent: a silent trial.
    reply_to: [pacs]
    # auto: it routes whole studies, and the best series of each is analysed.
    # manual: a person chose each series, and each gets an answer.
    #mode: auto
    # Of globes (always), orbits and masses.
    #analyses: [globes, orbits, masses]
    # With node.tls, false lets this source call without it.
    #tls: true

# Where results can go, each under a name of your choice.
destinations:
  pacs:
    ae_title: PACS
    # A host name or an IP address.
    host: 127.0.0.1
    port: 11113
    # The objects that it takes.
    #objects: [seg, sr, text, summary]
    # Seconds before the first retry. The wait then doubles, up to 30 s.
    #retry_seconds: 1
    # Off by default. Its certificate must chain to ca and bear name, which is host by default.
    #tls:
    #  ca: ./site-ca.pem
    #  name: pacs.example.org
    #  # Ours, if it asks for one.
    #  certificate: ./node.pem
    #  key: ./node.key
  # A DICOMweb service has a url instead of ae_title, host and port.
  #archive:
  #  url: https://archive.example.org/dicom-web
  #  # A bearer token, read anew for each connection.
  #  token_file: ./archive.token
  #  # By default the system's authorities count.
  #  tls: {ca: ./site-ca.pem}

# Exceptions to the sources' settings; none by default. The first rule that fits a series counts.
# docs/routing.md explains them.
#rules:
#  - name: priors
#    when: {source: PACS, study_age_days: {min: 30}}
#    skip: true
#  - name: orbit protocols
#    # All must fit. Each takes a value or a list, and fits everything when it is left out.
#    when:
#      called: ORBITD              # the title that was called
#      mode: auto
#      modality: CT
#      study_description: orbit    # contains this, in any case; * and ? are wildcards
#      description: [soft, thin]   # the same for the series
#      body_part: [HEAD, ORBIT]
#      thickness_mm: {max: 3}
#    analyses: [globes, orbits, masses]
#    reply_to: [pacs]

# Days, counted from a study's last arrival, job or delivery. Nothing goes while any of it waits,
# but an object that a destination refuses keeps only the records.
retention:
  # Then its images are deleted.
  #images_days: 7
  # Then its results and its rows in the database. Never less than images_days.
  #records_days: 90

# `orbitd run --config` reads this section too.
analysis:
  # auto (CUDA if there is one, else the CPU), cpu, cuda or cuda:N. With auto and cuda, the
  # workers take the cards in turn.
  #device: auto

  # Series analysed at once, each by a process that holds the models.
  #workers: 1

  # CPU threads of each worker, which uses at most 8. With 0, the workers share out all the cores.
  #threads: 0

  # Whether a free worker starts on a series as soon as its sender hangs up. Either way, the result
  # is sent only once the series has been quiet for node.quiet_seconds.
  #early: true

  # Seconds after which a worker is stopped and its attempt counts as failed.
  #job_seconds: 600

  # Seconds for which the workers use the CPU after a failure on CUDA, before they try it again.
  #fallback_seconds: 300

  # Flags that are never raised, by their codes in docs/flags.md. Each result lists them as not
  # looked for. Their measurements stay, but without mass_found there is no search for masses.
  #flags_off: [volume_out_of_range]

  # Model folders to use in place of the shipped ones.
  #models:
  #  locator: ./models/our-locator
  #  globe: ./models/our-globe
  #  globe-mr: ./models/our-globe-mr
  #  orbit: ./models/our-orbit
  #  mass: ./models/our-mass
  #  classifier: ./models/our-classifier
  #  others: [./models/our-anatomy]
