# Prometheus alert rules. They expect the nodes' /metrics to be scraped as the job "orbitd".
groups:
  - name: orbitd
    rules:
      - alert: OrbitdDown
        expr: up{job="orbitd"} == 0
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: OrbitdUnhealthy
        expr: orbitd_healthy == 0
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot work. Its /healthz gives the cause."}
      - alert: OrbitdDestinationFailing
        expr: orbitd_destination_failing == 1
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Results do not reach {{ $labels.destination }}. Run orbitd why."}
      - alert: OrbitdDeliveriesHeld
        expr: orbitd_deliveries_held > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.destination }} refused objects. Run orbitd why."}
      - alert: OrbitdJobsFailed
        # A gauge: retention lowers it, and a retry does not.
        expr: delta(orbitd_jobs{state="failed"}[30m]) > 0
        labels: {severity: warning}
        annotations: {summary: "An analysis failed. Run orbitd jobs --state failed."}
      - alert: OrbitdBacklog
        expr: orbitd_jobs{state="queued"} > 20
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} jobs wait on {{ $labels.instance }}."}
      - alert: OrbitdCallersRefused
        expr: increase(orbitd_associations_refused_total[15m]) > 3
        labels: {severity: warning}
        annotations: {summary: "Callers are being refused. Run orbitd why."}
      - alert: OrbitdImagesDeclined
        expr: increase(orbitd_instances_declined_total[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: "Images were answered with a failure. Run orbitd why."}
      - alert: OrbitdDiskLow
        expr: orbitd_disk_free_bytes < 3 * orbitd_disk_floor_bytes
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} nears the floor of free disk."}
      - alert: OrbitdOnCpu
        expr: max_over_time(orbitd_cpu_fallback[10m]) == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The CPU stands in for a GPU that failed. Run orbitd status."}
      - alert: OrbitdReloadFailed
        expr: orbitd_config_reload_failed == 1
        labels: {severity: warning}
        annotations: {summary: "The config has a mistake, and a restart would fail. Run orbitd check."}
