# Analyses an archive in 16 shards: kubectl apply -f archive-job.yaml. To resume, delete and apply.
# Both claims are yours to provide, and `results` must be writable by many pods at once.
apiVersion: v1
kind: ConfigMap
metadata:
  name: orbitd-archive
data:
  # As many threads as are requested below: a pod sees all of its machine's cores.
  orbitd.yaml: "analysis: {threads: 2}"
---
apiVersion: batch/v1
kind: Job
metadata:
  name: orbitd-archive
spec:
  completionMode: Indexed
  completions: 16
  parallelism: 16
  # A shard with a damaged series fails each time, and must not end the others.
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: orbitd
          image: registry.example/orbitd:0.1.0
          args: [run, /archive, --out, /results, --shard, $(SHARD)/16, --config, /etc/orbitd/orbitd.yaml]
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests: {cpu: 2, memory: 2Gi}
            limits: {memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: archive, mountPath: /archive, readOnly: true}
            - {name: results, mountPath: /results}
            - {name: config, mountPath: /etc/orbitd, readOnly: true}
      volumes:
        - name: config
          configMap: {name: orbitd-archive}
        - name: archive
          persistentVolumeClaim: {claimName: archive, readOnly: true}
        - name: results
          persistentVolumeClaim: {claimName: results}
